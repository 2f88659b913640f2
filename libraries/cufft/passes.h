// Transforms of a smooth length.
#pragma once

#include "libraries/common/device_buffer.h"
#include "libraries/cufft/arrays.h"

namespace ferry::cufft {

// One launch, with its tables.
class PreparedPass {
 public:
  // It is twisted by the roots of `whole` if that is more than its own length.
  PreparedPass(Size length, Size whole, Precision precision);

  Size length() const { return pass_.length; }
  void run(const Launcher& launcher, const Lines& lines, const Side& from, const Side& to) const;

 private:
  void prepareStages(Precision precision);
  void prepareTwist(Size whole, Precision precision);

  Pass pass_{};
  bool hasLargePrimes_ = false;
  DeviceBuffer butterflies_, twiddles_, roots_;
};

// A line that shared memory cannot hold takes several passes (Bailey's four-step method). It is seen as a matrix. A
// pass transforms the columns and twists them, and the next ones transform the rows and transpose the result.
class Passes {
 public:
  Passes(Size length, Precision precision);

  // Several passes need complex arrays, and a third to work in. That may be the source.
  void run(const Launcher& launcher, Shape shape, Array from, Array to, Array work) const;

 private:
  std::vector<PreparedPass> passes_;
};

}  // namespace ferry::cufft
