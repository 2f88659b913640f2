#include "libraries/cufft/distribution.h"

#include <algorithm>
#include <bit>

#include "libraries/cufft/entry.h"
#include "support/format.h"

namespace ferry::cufft {
namespace {

bool isPowerOfTwo(Size number) { return std::has_single_bit(static_cast<size_t>(number)); }
int log2Of(Size power) { return std::countr_zero(static_cast<size_t>(power)); }

[[noreturn]] void refuseFormat(cufftXtSubFormat subFormat, const char* plan) {
  require(subFormat >= CUFFT_XT_FORMAT_INPUT && subFormat < CUFFT_FORMAT_UNDEFINED);
  refuse(format("cufftXtSubFormat {} for {}", static_cast<int>(subFormat), plan));
}

}  // namespace

Order::Range Order::rangeOf(Size device, Size devices) const {
  const Size each = columns / devices, rest = columns % devices;
  return {static_cast<size_t>((device * each + std::min(device, rest)) * cellBytes),
          static_cast<size_t>((each + (device < rest)) * cellBytes)};
}

Distribution::Distribution(Problem problem, Size devices) : problem_(std::move(problem)), devices_(devices) {
  const bool isComplex = problem_.types.from == Form::Complex;
  extents_ = problem_.shapeOf(isComplex ? Form::Complex : Form::Hermitian).extents;
  extents_.erase(extents_.begin());
  std::erase(extents_, 1);
  for (Size extent : extents_) points_ *= extent;

  if (!hasNoGaps(true) && !hasNoGaps(false)) refuse("a layout with gaps, over several devices,");
  const bool makesStrings = isComplex && isPowerOfTwo(points_) && isPowerOfTwo(devices) && points_ >= devices * devices;
  require(!isLine() || makesStrings, CUFFT_INVALID_SIZE);
}

// But for the padding of real lines in place.
bool Distribution::hasNoGaps(bool isInPlace) const {
  const auto isDefault = [&](Form form, const std::optional<Layout>& layout) {
    const Array asked = problem_.arrayOf(form, layout, 0, isInPlace), plain = problem_.arrayOf(form, {}, 0, isInPlace);
    const Size skipped = isBatched() ? 0 : 1;
    return std::equal(asked.strides.begin() + skipped, asked.strides.end(), plain.strides.begin() + skipped);
  };
  return isDefault(problem_.types.from, problem_.input) && isDefault(problem_.types.to, problem_.output);
}

Order Distribution::orderOfBatches(Form form, bool isInPlace) const {
  return {1, problem_.batches, problem_.arrayOf(form, {}, 0, isInPlace).strides.front()};
}

Order Distribution::orderOf(cufftXtSubFormat format) const {
  const Size point = problem_.bytesOfElement(Form::Complex);
  if (isBatched()) {
    if (format == CUFFT_XT_FORMAT_INPUT) return orderOfBatches(problem_.types.from, false);
    if (format == CUFFT_XT_FORMAT_OUTPUT) return orderOfBatches(problem_.types.to, false);
    if (format == CUFFT_XT_FORMAT_INPLACE) return orderOfBatches(problem_.types.from, true);
    refuseFormat(format, "a batch of transforms");
  }
  if (isLine()) {
    const cufftXt1dFactors line = factors();
    if (format == CUFFT_XT_FORMAT_INPLACE) return {1, points_, point};
    if (format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED) return {line.factor2, line.factor1, point};
    if (format == CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED) return {line.factor1, line.factor2, point};
    refuseFormat(format, "a single transform");
  }
  const Size x = extents_[0], y = extents_[1];
  if (format == CUFFT_XT_FORMAT_INPLACE) return {1, x, points_ / x * point};
  if (format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED) return {x, y, points_ / x / y * point};
  refuseFormat(format, "a single transform in several dimensions");
}

size_t Distribution::bytesOn(Size device, cufftXtSubFormat format) const {
  const auto bytesIn = [&](cufftXtSubFormat any) {
    const Order order = orderOf(any);
    return static_cast<size_t>(order.rows) * order.rangeOf(device, devices_).bytes;
  };
  if (isBatched()) return bytesIn(format);
  return std::max({bytesIn(format), bytesIn(CUFFT_XT_FORMAT_INPLACE), bytesIn(CUFFT_XT_FORMAT_INPLACE_SHUFFLED)});
}

// The factors are as near as can be, and each device has one string.
cufftXt1dFactors Distribution::factors() const {
  require(isLine(), CUFFT_INVALID_PLAN);
  const Size second = Size{1} << (log2Of(points_) / 2), first = points_ / second;
  const Size string = points_ / devices_, substring = first / devices_;
  return {.size = points_,
          .stringCount = devices_,
          .stringLength = string,
          .substringLength = substring,
          .factor1 = first,
          .factor2 = second,
          .stringMask = string - 1,
          .substringMask = substring - 1,
          .factor1Mask = first - 1,
          .factor2Mask = second - 1,
          .stringShift = log2Of(string),
          .substringShift = log2Of(substring),
          .factor1Shift = log2Of(first),
          .factor2Shift = log2Of(second)};
}

// Batches stay where they are. A single transform goes from the natural order to the permuted one, or in several
// dimensions back again.
Distribution::Step Distribution::stepOf(cufftXtSubFormat input, cufftXtSubFormat output, bool isInPlace) const {
  if (!hasNoGaps(isInPlace)) refuse("a layout with gaps, over several devices,");
  if (isBatched()) {
    const Step step{orderOfBatches(problem_.types.from, isInPlace), orderOfBatches(problem_.types.to, isInPlace),
                    output};
    if (orderOf(input).bytes() != step.from.bytes() || orderOf(output).bytes() != step.to.bytes())
      refuse("a real transform of a descriptor whose format is for the other side, or for another placement,");
    return step;
  }
  if (!isInPlace) refuse("a single transform out of place, over several devices,");
  const bool isPermuted = input == CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
  if (isPermuted && isLine()) refuse("a transform of a line in the permuted order");
  const cufftXtSubFormat result = isPermuted ? CUFFT_XT_FORMAT_INPLACE : CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
  return {orderOf(input), orderOf(result), result};
}

}  // namespace ferry::cufft
