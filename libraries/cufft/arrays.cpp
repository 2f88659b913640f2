#include "libraries/cufft/arrays.h"

#include <algorithm>
#include <numeric>

#include "libraries/cufft/types.h"
#include "support/format.h"

FERRY_KERNEL_SET(cufftKernels)

namespace ferry::cufft {
namespace {

void append(Lines& lines, Size count, Line stride) {
  if (count == 1) return;
  require(lines.rank < kMostDimensions, CUFFT_INVALID_SIZE);
  lines.dimensions[lines.rank++] = {count, stride};
  lines.count *= count;
}

}  // namespace

Size Shape::points() const { return std::reduce(extents.begin(), extents.end(), Size{1}, std::multiplies()); }

Shape Shape::withLength(Size length) const {
  Shape result = *this;
  result.extents[axis] = length;
  return result;
}

Array Array::conjugatedIf(bool condition) const {
  Array result = *this;
  result.isConjugated = condition;
  return result;
}

std::vector<size_t> nearestFirst(const Array& one, const Array& other) {
  std::vector<size_t> order(one.strides.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return std::min(one.strides[i], other.strides[i]); });
  return order;
}

Array denseLike(const Array& model, const Shape& shape, Precision precision, Address base) {
  Array result{base, model.strides};
  Size stride = bytesOfPoint(precision);
  for (size_t i : nearestFirst(model, model)) {
    result.strides[i] = stride;
    stride *= shape.extents[i];
  }
  return result;
}

Lines linesOf(const Shape& shape, const Array& from, const Array& to, std::optional<size_t> marked) {
  Lines lines{.count = 1};
  for (size_t i : nearestFirst(from, to)) {
    if (i != shape.axis) append(lines, shape.extents[i], {from.strides[i], to.strides[i], i == marked});
  }
  return lines;
}

void Launcher::launch(const char* family, const char* suffix, Size blocks, Size sharedBytes,
                      const void* argument) const {
  require(blocks <= INT32_MAX, CUFFT_INVALID_SIZE);
  CUkernel kernel = cufftKernels.find(format("{}_{}{}", family, precision == Precision::F32 ? "f32" : "f64", suffix));
  launchKernel(kernel, {{static_cast<uint32_t>(blocks)}, {kBlockThreads}, static_cast<unsigned>(sharedBytes)}, stream,
               argument);
}

void Launcher::copy(const Shape& shape, const Array& from, const Array& to, Size sourceLength, Address factors) const {
  Copy copy{from.along(shape.axis), to.along(shape.axis), {.count = 1}, sourceLength, factors};
  for (size_t i : nearestFirst(from, to))
    append(copy.points, shape.extents[i], i == shape.axis ? Line{.mark = 1} : Line{from.strides[i], to.strides[i]});
  launch("copy", "", groupsOf(copy.points.count, kBlockThreads), 0, &copy);
}

}  // namespace ferry::cufft
