// Buffer objects, in the GPU's memory or the system's.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "support/descriptor.h"

namespace xe::drm {

// Bits of a placement mask.
inline constexpr uint32_t kSystemRegion = 0, kDeviceRegion = 1;

// The sparse file that holds every buffer object. It is -1, with errno set, if it cannot be made.
int backingFile();

uint64_t usedDeviceBytes();

// A range of that file, or a file of its own once it is shared. Its pages go back to the system when the last handle
// and binding have gone.
class Buffer {
 public:
  Buffer(uint64_t bytes, uint32_t placement);
  // From what another buffer exported.
  explicit Buffer(int file);
  Buffer(const Buffer&) = delete;
  ~Buffer();

  uint64_t bytes() const { return bytes_; }
  uint64_t fileOffset() const { return offset_; }
  std::byte* pages() const { return pages_; }
  // A new descriptor, which stands for a dma-buf.
  int exportFile();

 private:
  uint64_t bytes_, offset_ = 0;
  std::byte* pages_ = nullptr;
  bool onDevice_;
  std::once_flag isShared_;
  ferry::Descriptor ownFile_;
};

// As mmap. A shared buffer still goes by its offset in the backing file.
void* mapFile(void* hint, size_t bytes, int access, int flags, int file, off_t offset);

}  // namespace xe::drm
