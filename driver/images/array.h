// CUDA's arrays. Each is plain device memory: rows, then slices or layers, one after another.
#pragma once

#include <vector>

#include "driver/core/context.h"
#include "driver/images/texel_format.h"

namespace ferry::driver {

class Array final : public Handled<CUarray> {
 public:
  static std::shared_ptr<Array> create(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& shape);
  // `shape` has been checked.
  Array(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& shape, bool isLevel);

  runtime::PitchedAddress rows() const { return {memory_.start(), rowPitch_, rowPitch_ * extent.rows}; }
  // Where a copy starts. It refuses one that would leave the array.
  runtime::PitchedAddress window(size_t xBytes, size_t y, size_t z, runtime::Extent size) const;

  void destroy();

  Device& device;
  const CUDA_ARRAY3D_DESCRIPTOR shape;
  const TexelFormat format;
  const runtime::Extent extent;

 private:
  const bool isLevel_;
  const uint64_t rowPitch_;
  const OwnedMemory memory_;
};

class MipmappedArray final : public Handled<CUmipmappedArray> {
 public:
  // `levelCount` is clamped to what the shape allows.
  static std::shared_ptr<MipmappedArray> create(Context& context, CUDA_ARRAY3D_DESCRIPTOR shape, unsigned levelCount);
  void destroy();

  std::vector<std::shared_ptr<Array>> levels;  // Never empty.
};

// Whether the depth counts slices of one image, not layers or faces.
inline bool isVolume(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  return shape.Depth && !(shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
}

}  // namespace ferry::driver
