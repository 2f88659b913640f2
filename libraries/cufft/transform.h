// A problem's transform, one axis after another.
#pragma once

#include "libraries/cufft/axis.h"
#include "libraries/cufft/problem.h"

namespace ferry::cufft {

class Transform {
 public:
  explicit Transform(Problem problem);

  static Size workBytes(const Problem& problem);

  const Problem& problem() const { return problem_; }
  void run(Address input, Address output, bool isInverse, CUstream stream, Address work) const;

 private:
  void runAxes(const Launcher& launcher, const Array& from, const Array& to, bool isInverse, Address work) const;

  Problem problem_;
  std::vector<AxisTransform> axes_;
};

}  // namespace ferry::cufft
