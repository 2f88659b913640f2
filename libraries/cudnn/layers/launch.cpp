#include "libraries/cudnn/layers/launch.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <vector>

#include "support/format.h"
#include "support/numbers.h"

FERRY_KERNEL_SET(cudnnLayerKernels)

namespace ferry::cudnn::layers {
namespace {

static_assert(std::extent_v<decltype(IndexSpace::axes)> == kMostDimensions);

Divisor divisorOf(unsigned value) {
  const unsigned shift = std::bit_width(value - 1);
  return {value, static_cast<unsigned>((((uint64_t{1} << shift) - value) << 32) / value + 1), shift};
}

// Whether `outer` only continues `inner`, in every operand.
bool continues(const IndexSpace::Axis& inner, const IndexSpace::Axis& outer) {
  return std::ranges::equal(inner.strides, outer.strides,
                            [&](uint64_t near, uint64_t far) { return near * inner.size.value == far; });
}

IndexSpace spaceOver(const Operands& operands, unsigned dimensions) {
  const Tensor& shape = *operands[0];
  checkedCount(shape.elements());
  std::vector<IndexSpace::Axis> axes;
  for (int i = 0; i < shape.rank; ++i) {
    if (!(dimensions >> i & 1) || shape.sizes[i] == 1) continue;
    if (shape.sizes[i] == 0) return {};
    IndexSpace::Axis& axis = axes.emplace_back(divisorOf(shape.sizes[i]));
    std::ranges::transform(operands, axis.strides,
                           [&](const Tensor* it) { return it && it->sizes[i] > 1 ? it->strides[i] : 0; });
  }
  std::ranges::sort(axes, {}, [](const IndexSpace::Axis& axis) { return axis.strides[0]; });
  IndexSpace space{.count = 1};
  for (const IndexSpace::Axis& axis : axes) {
    space.count *= axis.size.value;
    if (space.rank > 0 && continues(space.axes[space.rank - 1], axis)) {
      Divisor& size = space.axes[space.rank - 1].size;
      size = divisorOf(size.value * axis.size.value);
    } else {
      space.axes[space.rank++] = axis;
    }
  }
  return space;
}

}  // namespace

std::string kernelName(std::string_view family, Type type) { return format("{}_{}", family, floatName(type)); }

void launchGrid(const Handle& handle, const std::string& kernel, abi::Dim3 grid, const void* argument) {
  CUkernel found = cudnnLayerKernels.find(kernel);
  if (!found) refuse(format("this mix of types in a cuDNN call ({})", kernel));
  launchKernel(found, {grid, {kBlockThreads}}, handle.stream, argument);
}

void launchThreads(const Handle& handle, const std::string& kernel, Size threads, const void* argument) {
  launchGrid(handle, kernel, {divideRoundingUp(checkedCount(threads), kBlockThreads)}, argument);
}

void upload(const Handle& handle, Address destination, std::span<const int> words) {
  for (size_t done = 0; done < words.size(); done += Upload::kMostWords) {
    Upload part{destination + done * sizeof(int), std::min(checkedCount(words.size() - done), Upload::kMostWords)};
    std::copy_n(&words[done], part.count, part.words);
    launchThreads(handle, "upload", part.count, &part);
  }
}

unsigned checkedCount(Size count) {
  if (count > INT_MAX) refuse("a cuDNN layer with 2^31 elements or more");
  return count;
}

IndexSpace indexSpace(const Operands& operands) { return spaceOver(operands, ~0u); }

Reduction reductionOf(const Operands& operands, unsigned reducedDimensions) {
  constexpr unsigned kCoalescedColumns = 32;
  const IndexSpace kept = spaceOver(operands, ~reducedDimensions), reduced = spaceOver(operands, reducedDimensions);
  // Neighbouring threads read neighbouring elements, and a short sum does not leave most of a block idle.
  const unsigned forLayout = kept.axes[0].strides[0] < reduced.axes[0].strides[0] ? kCoalescedColumns : 1;
  const unsigned forWork = kBlockThreads / std::bit_ceil(reduced.count);
  return {kept, reduced, std::min(std::max(forLayout, forWork), std::bit_ceil(kept.count))};
}

abi::Dim3 gridOf(const Reduction& reduction, unsigned slices) {
  return {divideRoundingUp(reduction.kept.count, reduction.columns), slices};
}

Tensor rowMajor(const Tensor& tensor, Type type) {
  Tensor packed{type, tensor.rank, tensor.sizes};
  Size stride = 1;
  for (int i = tensor.rank - 1; i >= 0; stride *= tensor.sizes[i--]) packed.strides[i] = stride;
  return packed;
}

const Tensor& describedLike(const Tensor& model, const Tensor* tensor) {
  require(described(tensor).hasShapeOf(model) && tensor->type == model.type);
  return *tensor;
}

Blend blendOf(const void* alpha, const void* beta, Type type) { return {factorAt(alpha, type), factorAt(beta, type)}; }

unsigned long long bitsAt(const void* value, Type type) {
  require(value != nullptr);
  unsigned long long bits = 0;
  std::memcpy(&bits, value, bytesOf(type));
  return bits;
}

Clamp clampOf(const Activation& activation) {
  const bool keepsNans = activation.nans == CUDNN_PROPAGATE_NAN;
  switch (activation.mode) {
    case CUDNN_ACTIVATION_IDENTITY: return {};
    case CUDNN_ACTIVATION_RELU: return {.low = 0, .keepsNans = keepsNans};
    case CUDNN_ACTIVATION_CLIPPED_RELU: return {0, activation.coefficient, keepsNans};
    default: refuse("fusing an activation other than ReLU into a normalisation");
  }
}

Address Arena::take(Size rows, Size columns, size_t elementBytes) {
  constexpr size_t kAlignment = 256;
  constexpr double kMostBytes = 0x1p56;
  if (1.0 * rows * columns * elementBytes + bytes_ > kMostBytes) refuse("a cuDNN workspace of over 2^56 bytes");
  const Address address = base_ + bytes_;
  bytes_ += alignUp<size_t>(rows * columns * elementBytes, kAlignment);
  return address;
}

void Arena::requireWithin(size_t bytes) const {
  require(bytes_ == 0 || (base_ != 0 && base_ % sizeof(double) == 0 && bytes_ <= bytes));
}

}  // namespace ferry::cudnn::layers
