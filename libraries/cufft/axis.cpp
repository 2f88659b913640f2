#include "libraries/cufft/axis.h"

#include "libraries/cufft/factors.h"
#include "libraries/cufft/roots.h"

namespace ferry::cufft {
namespace {

Size smoothLengthFor(Size length) { return isSmooth(length) ? length : quickLengthFrom(2 * length - 1); }

// Whether the passes can take the arrays as they are. If not, the lines are copied to the work area and back.
bool isDirect(Size length, bool isComplex, Precision precision) {
  return isSmooth(length) && (isComplex || length <= pointsInBlock(precision));
}

}  // namespace

AxisTransform::AxisTransform(Size length, Precision precision)
    : length_(length), smoothLength_(smoothLengthFor(length)), passes_(smoothLength_, precision) {
  if (smoothLength_ != length_) prepareChirp(precision);
}

// The chirp is e^(-pi i k^2 / length). The filter is the transform of its conjugate, and holds the inverse's scale too.
void AxisTransform::prepareChirp(Precision precision) {
  const Size bytes = smoothLength_ * bytesOfPoint(precision);
  filter_ = DeviceBuffer(bytes);
  Roots chirp(length_), conjugate(smoothLength_);
  for (Size k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
    chirp[k] = rootOfUnity(square, 2 * length_);
    conjugate[k] = conjugate[(smoothLength_ - k) % smoothLength_] = conj(chirp[k]) / static_cast<double>(smoothLength_);
  }
  const DeviceBuffer source = upload(conjugate, precision);
  const Array from{source.address(), {bytesOfPoint(precision)}}, to{filter_.address(), from.strides};
  passes_.run({precision, nullptr}, {{smoothLength_}, 0}, from, to, from);
  chirp_ = upload(chirp, precision);  // This waits for the filter.
}

Size AxisTransform::workBytes(const Shape& shape, bool isComplex, Precision precision) {
  const Size length = shape.length();
  const Size copies = !isDirect(length, isComplex, precision) ? 2 : length > pointsInBlock(precision);
  return copies * shape.withLength(smoothLengthFor(length)).points() * bytesOfPoint(precision);
}

void AxisTransform::run(const Launcher& launcher, const Shape& shape, const Array& from, const Array& to,
                        Address work) const {
  const Precision precision = launcher.precision;
  const Shape smooth = shape.withLength(smoothLength_);
  const Array first = denseLike(from, smooth, precision, work);
  if (isDirect(length_, from.form == Form::Complex, precision)) return passes_.run(launcher, shape, from, to, first);

  const Array second{work + smooth.points() * bytesOfPoint(precision), first.strides};
  const Shape stored = shape.withLength(to.form == Form::Hermitian ? length_ / 2 + 1 : length_);
  launcher.copy(smooth, from, first, length_, chirp_.address());
  passes_.run(launcher, smooth, first, second, first);
  if (smoothLength_ == length_) return launcher.copy(stored, second, to, length_);
  launcher.copy(smooth, second, second, smoothLength_, filter_.address());
  passes_.run(launcher, smooth, second.conjugatedIf(true), first.conjugatedIf(true), second);
  launcher.copy(stored, first, to, length_, chirp_.address());
}

}  // namespace ferry::cufft
