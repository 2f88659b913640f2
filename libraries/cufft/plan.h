// Plans, which programs know by their numbers.
#pragma once

#include <memory>

#include "libraries/common/devices.h"
#include "libraries/cufft/distribution.h"
#include "libraries/cufft/entry.h"
#include "libraries/cufft/transform.h"

namespace ferry::cufft {

class Plan {
 public:
  // None, unless the plan is over several. They are set before it is made.
  const std::vector<Device>& devices() const { return devices_; }
  void setDevices(std::vector<Device> devices);
  // Writes a size for each device. Only the first has a work area.
  void reportWorkBytes(size_t bytes, size_t* sizes) const;

  // Makes the tables, and the work area unless the program will give one.
  void make(Problem problem);

  // These need a plan that is made.
  const Types& types() const { return transform().problem().types; }
  size_t workBytes() const { return Transform::workBytes(transform().problem()); }
  void setWorkArea(Address area);
  const Distribution& distribution() const;
  bool isInverse(int direction) const;
  void execute(Address input, Address output, int direction) const;
  void run(Address input, Address output, bool isInverse, CUstream on) const;

  CUstream stream = nullptr;
  bool allocatesWorkArea = true;
  long long patience = 0, hostThreads = 0;  // Hints for NVIDIA's planner, which are only stored.

 private:
  const Transform& transform() const;

  CUcontext context_ = nullptr;
  std::vector<Device> devices_;
  std::optional<Distribution> distribution_;
  std::optional<Transform> transform_;
  DeviceBuffer ownWorkArea_;
  Address workArea_ = 0;
};

cufftHandle addPlan(std::shared_ptr<Plan> plan);
std::shared_ptr<Plan> findPlan(cufftHandle handle);
void removePlan(cufftHandle handle);

}  // namespace ferry::cufft
