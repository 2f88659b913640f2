#include "libraries/cudnn/convolution/images.h"

#include <algorithm>
#include <utility>

namespace ferry::cudnn::convolution {

std::optional<Size> Images::pixelStride() const {
  auto axes = pixels, same = pixels;
  mergeAxes(axes, same);
  if (axes[1].size > 1) return {};
  return axes[0].size > 1 ? axes[0].stride : channels.size;
}

bool Images::isCompact() const {
  double span = 1.0 * (channels.size - 1) * channels.stride;
  for (const auto [size, stride] : pixels) {
    if (size > 1 && stride < 0) return false;
    span += 1.0 * (size - 1) * stride;
  }
  return span <= UINT32_MAX;
}

bool Images::hasRuns(int length, int elementBytes) const {
  auto isAligned = [&](Axis axis) { return axis.size == 1 || axis.stride * elementBytes % kChunkBytes == 0; };
  return channels.stride == 1 && channels.size % length == 0 && (base + offset * elementBytes) % kChunkBytes == 0 &&
         isAligned(groups) && std::ranges::all_of(pixels, isAligned);
}

Images Images::slice(int dimension, Size first, Size count, Size step) const {
  Images part = *this;
  part.offset += first * pixels[dimension].stride;
  part.pixels[dimension] = {count, count > 1 ? step * pixels[dimension].stride : 0};
  return part;
}

Images Images::depthwise() const { return {base, offset, {1, 0}, groups, pixels}; }

Images Images::transposed() const {
  Images other = *this;
  std::swap(other.channels, other.pixels[3]);
  return other;
}

Images imagesOf(const Tensor& tensor, Address base, Size groups) {
  auto axis = [&](int i) { return Axis{tensor.sizes[i], tensor.sizes[i] > 1 ? tensor.strides[i] : 0}; };
  const Size channels = tensor.sizes[1] / groups;
  Images images{base, 0, {groups, channels * axis(1).stride}, {channels, axis(1).stride}};
  for (int i = 0; i < 3; ++i) images.pixels[i] = i < tensor.rank - 2 ? axis(tensor.rank - 1 - i) : Axis{1, 0};
  images.pixels[3] = axis(0);
  return images;
}

Images filterOf(const Tensor& tensor, Address base, Size groups, bool isFlipped) {
  Images filter = imagesOf(tensor, base, 1);
  Axis& outputs = filter.pixels[3];
  outputs.size /= groups;
  filter.groups = {groups, outputs.size * outputs.stride};
  for (int i = 0; i < 3 && isFlipped; ++i)
    filter = filter.slice(i, filter.pixels[i].size - 1, filter.pixels[i].size, -1);
  return filter;
}

Radix radixOf(const std::array<Axis, 4>& axes) {
  auto divisor = [&](int i) { return Divisor(std::clamp<Size>(axes[i].size, 1, INT32_MAX)); };
  return {{divisor(0), divisor(1), divisor(2)}};
}

Nest nestOf(const std::array<Axis, 4>& axes) {
  Nest nest{radixOf(axes)};
  for (int i = 0; i < 4; ++i) nest.strides[i] = static_cast<unsigned>(axes[i].stride);
  return nest;
}

void mergeAxes(std::array<Axis, 4>& first, std::array<Axis, 4>& second) {
  int last = 0;
  for (int i = 1; i < 4; ++i) {
    const Axis a = std::exchange(first[i], {1, 0}), b = std::exchange(second[i], {1, 0});
    auto continues = [](Axis inner, Axis outer) { return outer.stride == inner.size * inner.stride; };
    if (a.size == 1) continue;
    if (first[last].size > 1 && continues(first[last], a) && continues(second[last], b)) {
      second[last].size = first[last].size *= a.size;
    } else {
      last += first[last].size > 1;
      first[last] = a, second[last] = b;
    }
  }
}

}  // namespace ferry::cudnn::convolution
