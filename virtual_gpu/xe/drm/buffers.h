// Buffer objects, in the GPU's memory or the system's.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace xe::drm {

// Bits of a placement mask.
inline constexpr uint32_t kSystemRegion = 0, kDeviceRegion = 1;

// The sparse file that holds every buffer object. It is -1, with errno set, if it cannot be made.
int backingFile();

uint64_t usedDeviceBytes();

// A range of that file. Its pages go back to the system when the last handle and binding have gone.
class Buffer {
 public:
  Buffer(uint64_t bytes, uint32_t placement);
  Buffer(const Buffer&) = delete;
  ~Buffer();

  uint64_t bytes() const { return bytes_; }
  uint64_t fileOffset() const { return offset_; }
  std::byte* pages() const { return pages_; }

 private:
  uint64_t bytes_, offset_ = 0;
  std::byte* pages_ = nullptr;
  bool onDevice_;
};

}  // namespace xe::drm
