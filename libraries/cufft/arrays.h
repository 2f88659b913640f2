// Arrays of points on the device, and the copies between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libraries/common/launch.h"
#include "libraries/cufft/arguments.h"

namespace ferry::cufft {

// What the kernels compute in.
enum class Precision : uint8_t { F32, F64 };

constexpr Size bytesOfPoint(Precision precision) { return precision == Precision::F32 ? 8 : 16; }

// The extent of each dimension of an array, one of which is the axis of its lines.
struct Shape {
  std::vector<Size> extents;
  size_t axis;

  Size length() const { return extents[axis]; }
  Size points() const;
  Shape withLength(Size length) const;
};

struct Array {
  Address base;
  std::vector<Size> strides;
  Form form = Form::Complex;
  Storage storage = Storage::AsComputed;
  bool isConjugated = false;

  Side along(size_t axis) const { return {base, strides[axis], form, storage, isConjugated}; }
  Array conjugatedIf(bool condition) const;
};

// The dimensions, by their least stride in either array.
std::vector<size_t> nearestFirst(const Array& one, const Array& other);

// Complex points with no gaps. Its dimensions lie in the order of the model's, so accesses to both coalesce together.
Array denseLike(const Array& model, const Shape& shape, Precision precision, Address base);

// The lines along a shape's axis, nearest first.
Lines linesOf(const Shape& shape, const Array& from, const Array& to, std::optional<size_t> marked = {});

// Where the kernels of one transform run.
struct Launcher {
  Precision precision;
  CUstream stream;

  void launch(const char* family, const char* suffix, Size blocks, Size sharedBytes, const void* argument) const;

  // Fills lines of this shape from lines of `sourceLength` points, each times the factor of its index if there are any.
  void copy(const Shape& shape, const Array& from, const Array& to, Size sourceLength, Address factors = 0) const;
};

}  // namespace ferry::cufft
