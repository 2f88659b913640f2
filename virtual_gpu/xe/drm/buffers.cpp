#include "virtual_gpu/xe/drm/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/drm/refusal.h"
#include "virtual_gpu/xe/model.h"

namespace xe::drm {
namespace {

constexpr uint64_t kFileBytes = uint64_t{1} << 56;  // So that no offset need be used twice.
constexpr uint64_t kLargestPageBytes = 64 << 10;

std::atomic<uint64_t> usedFileBytes = kLargestPageBytes, deviceBytes = 0;

struct SharedBuffers {
  std::mutex mutex;
  std::map<uint64_t, int> files;  // By the buffer's offset.
};

SharedBuffers& sharedBuffers() {
  static auto& all = *new SharedBuffers;
  return all;
}

void noteOwnFile(uint64_t offset, int file) {
  std::scoped_lock lock(sharedBuffers().mutex);
  sharedBuffers().files[offset] = file;
}

int duplicate(int file) {
  const int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
  require(copy >= 0, errno);
  return copy;
}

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

Buffer::Buffer(int file) : Buffer(virtual_gpu::sizeOfFile(file), 1U << kSystemRegion) {
  std::call_once(isShared_, [&] { ownFile_ = ferry::Descriptor(duplicate(file)); });
  virtual_gpu::mapFileAt(pages_, bytes_, file);
  noteOwnFile(offset_, ownFile_.get());
}

Buffer::~Buffer() {
  if (ownFile_) {
    std::scoped_lock lock(sharedBuffers().mutex);
    sharedBuffers().files.erase(offset_);
  } else {
    madvise(pages_, bytes_, MADV_REMOVE);
  }
  munmap(pages_, bytes_);
  if (onDevice_) deviceBytes -= bytes_;
}

int Buffer::exportFile() {
  std::call_once(isShared_, [&] {
    ownFile_ = virtual_gpu::moveToFile(pages_, bytes_);
    noteOwnFile(offset_, ownFile_.get());
    fallocate(backingFile(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset_),
              static_cast<off_t>(bytes_));
  });
  return duplicate(ownFile_.get());
}

void* mapFile(void* hint, size_t bytes, int access, int flags, int file, off_t offset) {
  std::scoped_lock lock(sharedBuffers().mutex);
  const auto own = sharedBuffers().files.find(offset);
  const bool isShared = own != sharedBuffers().files.end() && virtual_gpu::sizeOfFile(file) == kFileBytes;
  return isShared ? mmap(hint, bytes, access, flags, own->second, 0) : mmap(hint, bytes, access, flags, file, offset);
}

}  // namespace xe::drm
