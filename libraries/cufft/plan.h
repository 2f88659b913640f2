// Plans, which programs know by their numbers.
#pragma once

#include <memory>

#include "libraries/cufft/entry.h"
#include "libraries/cufft/transform.h"

namespace ferry::cufft {

class Plan {
 public:
  // Makes the tables, and the work area unless the program will give one.
  void make(Problem problem);

  // These need a plan that is made.
  const Types& types() const { return transform().problem().types; }
  size_t workBytes() const { return Transform::workBytes(transform().problem()); }
  void setWorkArea(Address area);
  void execute(Address input, Address output, bool isInverse) const;

  CUstream stream = nullptr;
  bool allocatesWorkArea = true;
  long long patience = 0, hostThreads = 0;  // Hints for NVIDIA's planner, which are only stored.

 private:
  const Transform& transform() const;

  CUcontext context_ = nullptr;
  std::optional<Transform> transform_;
  DeviceBuffer ownWorkArea_;
  Address workArea_ = 0;
};

cufftHandle addPlan(std::shared_ptr<Plan> plan);
std::shared_ptr<Plan> findPlan(cufftHandle handle);
void removePlan(cufftHandle handle);

}  // namespace ferry::cufft
