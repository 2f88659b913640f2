// What a plan is asked to do.
#pragma once

#include <optional>
#include <vector>

#include "libraries/cufft/arrays.h"
#include "libraries/cufft/types.h"

namespace ferry::cufft {

struct Types {
  Form from, to;
  Precision precision;
  Storage storage = Storage::AsComputed;

  bool operator==(const Types&) const = default;
};

Types typesOf(cufftType type);
Types typesOf(cudaDataType input, cudaDataType output, cudaDataType execution);

// The manual's "advanced data layout", in elements. The first embedded extent means nothing.
struct Layout {
  std::vector<Size> embedded;
  Size stride, distance;
};

struct Problem {
  Types types;
  std::vector<Size> lengths;
  Size batches;
  std::optional<Layout> input = {}, output = {};  // Without one, the points have no gaps.

  void validate() const;

  // Its first dimension is the batch's, and its axis the last.
  Shape shapeOf(Form form) const;
  Size bytesOfElement(Form form) const;
  Array arrayOf(Form form, const std::optional<Layout>& layout, Address base, bool isInPlace) const;
};

}  // namespace ferry::cufft
