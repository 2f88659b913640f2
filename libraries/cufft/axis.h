// Forward transforms of any length, along one axis.
#pragma once

#include "libraries/cufft/passes.h"

namespace ferry::cufft {

// A length that is not smooth becomes a convolution with a chirp (Bluestein's method), of a longer length that is.
class AxisTransform {
 public:
  AxisTransform(Size length, Precision precision);

  static Size workBytes(const Shape& shape, bool isComplex, Precision precision);

  // The shape has the whole length, whatever the arrays' forms.
  void run(const Launcher& launcher, const Shape& shape, const Array& from, const Array& to, Address work) const;

 private:
  void prepareChirp(Precision precision);

  Size length_, smoothLength_;
  Passes passes_;
  DeviceBuffer chirp_, filter_;
};

}  // namespace ferry::cufft
