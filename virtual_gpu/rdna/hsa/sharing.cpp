// Allocations that other processes attach.
#include <fcntl.h>

#include <bit>

#include "support/format.h"
#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/hsa/api.h"

namespace rdna {
namespace {

// What a hsa_amd_ipc_memory_t holds.
struct SharedFile {
  int64_t process, descriptor;
  uint64_t inode, bytes;
};

uint64_t inodeOf(int file) {
  struct stat about{};
  return fstat(file, &about) == 0 ? about.st_ino : 0;
}

}  // namespace
}  // namespace rdna

using namespace rdna;

hsa_status_t hsa_amd_ipc_memory_create(void* start, size_t bytes, hsa_amd_ipc_memory_t* out) {
  const auto region = addressSpace().find(addressOf(start), bytes);
  if (!region || region->kind != Region::Kind::Device || region->start != addressOf(start)) return kInvalidArgument;
  return withResources([&] {
    const int file = static_cast<HiddenPages*>(region->owner.get())->contents.file();
    return answer(out, SharedFile{getpid(), file, inodeOf(file), region->size});
  });
}

hsa_status_t hsa_amd_ipc_memory_attach(const hsa_amd_ipc_memory_t* handle, size_t bytes, uint32_t, const hsa_agent_t*,
                                       void** out) {
  const auto shared = std::bit_cast<SharedFile>(*handle);
  const ferry::Descriptor file(
      open(ferry::format("/proc/{}/fd/{}", shared.process, shared.descriptor).c_str(), O_RDWR | O_CLOEXEC));
  if (!file || inodeOf(file.get()) != shared.inode || bytes > shared.bytes) return kInvalidArgument;
  return withResources([&] {
    const Region region = addressSpace().allocate(Region::Kind::Device, shared.bytes);
    virtual_gpu::mapFileAt(region.contents, region.size, file.get());
    return answer(out, region.start);
  });
}

hsa_status_t hsa_amd_ipc_memory_detach(void* start) {
  return addressSpace().remove(Region::Kind::Device, addressOf(start)) ? kSuccess : kInvalidArgument;
}
