// Tensors as batches of images, whatever their rank and layout. A filter is one too, with an image for each output.
#pragma once

#include <optional>

#include "libraries/cudnn/convolution/arguments.h"
#include "libraries/cudnn/tensor.h"

namespace ferry::cudnn::convolution {

// One number for each spatial dimension, the fastest first.
using Point = std::array<Size, 3>;

struct Axis {
  Size size, stride;
};

struct Images {
  Address base;
  Size offset;
  Axis groups, channels;       // The channels of one group.
  std::array<Axis, 4> pixels;  // The spatial dimensions, the fastest first, and then the images.

  Point area() const { return {pixels[0].size, pixels[1].size, pixels[2].size}; }
  Size pixelsInImage() const { return pixels[0].size * pixels[1].size * pixels[2].size; }
  Size pixelCount() const { return pixelsInImage() * pixels[3].size; }
  // The stride from each pixel to the next, through all of the images, if there is just one.
  std::optional<Size> pixelStride() const;
  // Whether offsets within a group fit the kernels' 32 bits.
  bool isCompact() const;
  // Whether its channels are contiguous and aligned, `length` at a time.
  bool hasRuns(int length, int elementBytes) const;

  // `count` positions of one spatial dimension, `step` apart.
  Images slice(int dimension, Size first, Size count, Size step = 1) const;
  // With its groups as one group's channels. Each must have one channel.
  Images depthwise() const;
  // With its images as channels, and its channels as images.
  Images transposed() const;
};

Images imagesOf(const Tensor& tensor, Address base, Size groups);
Images filterOf(const Tensor& tensor, Address base, Size groups, bool isFlipped);

Radix radixOf(const std::array<Axis, 4>& axes);
Nest nestOf(const std::array<Axis, 4>& axes);

// Joins neighbouring axes that are contiguous in both.
void mergeAxes(std::array<Axis, 4>& first, std::array<Axis, 4>& second);

}  // namespace ferry::cudnn::convolution
