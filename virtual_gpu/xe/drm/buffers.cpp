#include "virtual_gpu/xe/drm/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/drm/refusal.h"
#include "virtual_gpu/xe/model.h"

namespace xe::drm {
namespace {

constexpr uint64_t kFileBytes = uint64_t{1} << 56;  // So that no offset need be used twice.
constexpr uint64_t kLargestPageBytes = 64 << 10;

std::atomic<uint64_t> usedFileBytes = kLargestPageBytes, deviceBytes = 0;

}  // namespace

int backingFile() {
  static const int file = [] {
    const int made = memfd_create("xe", MFD_CLOEXEC);
    return made < 0 || ftruncate(made, kFileBytes) ? -1 : made;
  }();
  return file;
}

uint64_t usedDeviceBytes() { return deviceBytes; }

Buffer::Buffer(uint64_t bytes, uint32_t placement) : bytes_(bytes), onDevice_(placement == 1U << kDeviceRegion) {
  require(bytes && placement && placement <= (1U << kSystemRegion | 1U << kDeviceRegion));
  require(bytes <= model().memoryBytes * 4, ENOMEM);
  require(!onDevice_ || deviceBytes + bytes <= model().memoryBytes, ENOMEM);
  offset_ = usedFileBytes.fetch_add(alignUp(bytes, kLargestPageBytes));
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, backingFile(), static_cast<off_t>(offset_));
  require(mapping != MAP_FAILED, ENOMEM);
  pages_ = static_cast<std::byte*>(mapping);
  if (onDevice_) deviceBytes += bytes;
}

Buffer::~Buffer() {
  madvise(pages_, bytes_, MADV_REMOVE);
  munmap(pages_, bytes_);
  if (onDevice_) deviceBytes -= bytes_;
}

}  // namespace xe::drm
