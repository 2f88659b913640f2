#include "libraries/cufft/problem.h"

#include <algorithm>

namespace ferry::cufft {
namespace {

// No device has such an array, and no size or stride that is derived from it overflows.
constexpr Size kMostElements = Size{1} << 48;

Size times(Size count, Size factor) {
  require(factor == 0 || count <= kMostElements / factor, CUFFT_INVALID_SIZE);
  return count * factor;
}

struct DataTypes {
  cudaDataType real, complex;
  Precision precision;
  Storage storage;
};

constexpr DataTypes kDataTypes[] = {{CUDA_R_16F, CUDA_C_16F, Precision::F32, Storage::F16},
                                    {CUDA_R_16BF, CUDA_C_16BF, Precision::F32, Storage::Bf16},
                                    {CUDA_R_32F, CUDA_C_32F, Precision::F32, Storage::AsComputed},
                                    {CUDA_R_64F, CUDA_C_64F, Precision::F64, Storage::AsComputed}};

void validateLayout(const Layout& layout, const Shape& shape) {
  require(layout.stride > 0 && layout.distance >= 0, CUFFT_INVALID_VALUE);
  times(shape.extents.front(), layout.distance);
  Size span = times(layout.stride, shape.extents[1]);
  for (size_t i = 1; i < layout.embedded.size(); ++i) {
    require(layout.embedded[i] > 0, CUFFT_INVALID_SIZE);
    span = times(span, std::max(layout.embedded[i], shape.extents[i + 1]));
  }
}

}  // namespace

Types typesOf(cufftType type) {
  switch (type) {
    case CUFFT_C2C: return {Form::Complex, Form::Complex, Precision::F32};
    case CUFFT_R2C: return {Form::Real, Form::Hermitian, Precision::F32};
    case CUFFT_C2R: return {Form::Hermitian, Form::Real, Precision::F32};
    case CUFFT_Z2Z: return {Form::Complex, Form::Complex, Precision::F64};
    case CUFFT_D2Z: return {Form::Real, Form::Hermitian, Precision::F64};
    case CUFFT_Z2D: return {Form::Hermitian, Form::Real, Precision::F64};
  }
  throw CUFFT_INVALID_TYPE;
}

Types typesOf(cudaDataType input, cudaDataType output, cudaDataType execution) {
  for (const auto& [real, complex, precision, storage] : kDataTypes) {
    if (execution != complex) continue;
    if (input == complex && output == complex) return {Form::Complex, Form::Complex, precision, storage};
    if (input == real && output == complex) return {Form::Real, Form::Hermitian, precision, storage};
    if (input == complex && output == real) return {Form::Hermitian, Form::Real, precision, storage};
  }
  throw CUFFT_INVALID_TYPE;
}

void Problem::validate() const {
  Size points = 1;
  for (Size extent : shapeOf(Form::Complex).extents) {
    require(extent > 0, CUFFT_INVALID_SIZE);
    points = times(points, extent);
  }
  if (input) validateLayout(*input, shapeOf(types.from));
  if (output) validateLayout(*output, shapeOf(types.to));
}

Shape Problem::shapeOf(Form form) const {
  Shape shape{lengths, lengths.size()};
  shape.extents.insert(shape.extents.begin(), batches);
  return form == Form::Hermitian ? shape.withLength(shape.length() / 2 + 1) : shape;
}

Size Problem::bytesOfElement(Form form) const {
  const Size complex = types.storage == Storage::AsComputed ? bytesOfPoint(types.precision) : 4;
  return form == Form::Real ? complex / 2 : complex;
}

Array Problem::arrayOf(Form form, const std::optional<Layout>& layout, Address base, bool isInPlace) const {
  Shape shape = shapeOf(form);
  // In place, a real line is padded to the size of its transform.
  if (form == Form::Real && isInPlace) shape = shape.withLength(2 * shapeOf(Form::Hermitian).length());
  Array array{base, shape.extents, form, types.storage};
  array.strides.back() = bytesOfElement(form) * (layout ? layout->stride : 1);
  for (size_t i = shape.axis; i > 0; --i)
    array.strides[i - 1] = array.strides[i] * (layout && i > 1 ? layout->embedded[i - 1] : shape.extents[i]);
  if (layout) array.strides.front() = bytesOfElement(form) * layout->distance;
  return array;
}

}  // namespace ferry::cufft
