// Describes tensors to the layers' kernels, and runs those in the handle's stream.
#pragma once

#include <span>
#include <string>

#include "libraries/common/launch.h"
#include "libraries/cudnn/handle.h"
#include "libraries/cudnn/layers/arguments.h"
#include "libraries/cudnn/tensor.h"

namespace ferry::cudnn::layers {

using Type = cudnnDataType_t;

// FAMILY_TYPE, as in "softmax_f32".
std::string kernelName(std::string_view family, Type type);

void launchGrid(const Handle& handle, const std::string& kernel, abi::Dim3 grid, const void* argument);
// With at least `threads` of them.
void launchThreads(const Handle& handle, const std::string& kernel, Size threads, const void* argument);

void upload(const Handle& handle, Address destination, std::span<const int> words);

// Kernels number elements in 31 bits. This refuses a count that needs more.
unsigned checkedCount(Size count);

// Null for an operand that is absent. A dimension of size 1 is broadcast. The first gives the shape, and its layout
// decides the order of the elements.
using Operands = std::array<const Tensor*, kMostOperands>;

IndexSpace indexSpace(const Operands& operands);
// `reduced` has a bit for each dimension that is summed over.
Reduction reductionOf(const Operands& operands, unsigned reduced);
abi::Dim3 gridOf(const Reduction& reduction, unsigned slices = 1);

// Of the same shape.
Tensor rowMajor(const Tensor& tensor, Type type);

// Checks that a descriptor has the shape and the type of another.
const Tensor& describedLike(const Tensor& model, const Tensor* tensor);

Blend blendOf(const void* alpha, const void* beta, Type type);
// The element at `value`, on the host.
unsigned long long bitsAt(const void* value, Type type);
// Refuses an activation that is not the identity or a ReLU.
Clamp clampOf(const Activation& activation);

// Divides a workspace among arrays. With no base, it only measures them.
class Arena {
 public:
  explicit Arena(Address base = 0) : base_(base) {}

  Address take(Size rows, Size columns, size_t elementBytes);
  size_t bytes() const { return bytes_; }
  // Checks that the caller's memory holds what was taken.
  void requireWithin(size_t bytes) const;

 private:
  Address base_;
  size_t bytes_ = 0;
};

}  // namespace ferry::cudnn::layers
