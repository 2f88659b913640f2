// The copy engines.
#include <algorithm>
#include <vector>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/hsa/signal.h"

namespace rdna {
namespace {

// An engine reaches only what a kernel could.
void copyOnGpu(MemoryView& memory, uint64_t to, uint64_t from, uint64_t bytes) {
  if (bytes == 0) return;
  const Region source = memory.reach(from, bytes, Access::Read);
  std::memmove(memory.translate(to, bytes, Access::Write), source.at(from), bytes);
}

hsa_status_t submitTransfer(uint32_t count, const hsa_signal_t* after, hsa_signal_t completion,
                            const std::function<void(MemoryView&)>& transfer) {
  return withResources([&] {
    Watcher::ofCopies().add([=, pending = std::vector(after, after + count)]() mutable {
      std::erase_if(pending, [](hsa_signal_t signal) { return Signal::of(signal).load() == 0; });
      if (!pending.empty()) return false;
      const uint64_t start = clockTicks();
      try {
        const std::shared_lock writing(virtual_gpu::pagesStayPut());
        MemoryView memory;
        transfer(memory);
      } catch (const Fault& fault) {
        reportFault({"a copy: " + fault.message, fault.address});
      }
      Signal::complete(completion, start);
      return true;
    });
    return kSuccess;
  });
}

uint64_t rowAddress(const hsa_pitched_ptr_t& memory, const hsa_dim3_t& origin, uint64_t row, uint64_t slice) {
  return addressOf(memory.base) + origin.x + (origin.y + row) * memory.pitch + (origin.z + slice) * memory.slice;
}

}  // namespace
}  // namespace rdna

using namespace rdna;

// This one takes pageable memory too.
hsa_status_t hsa_memory_copy(void* to, const void* from, size_t bytes) {
  const auto target = addressSpace().find(addressOf(to), 1), source = addressSpace().find(addressOf(from), 1);
  const auto overruns = [&](const std::optional<Region>& region, const void* start) {
    return region && addressOf(region->contents) != region->start && !addressSpace().find(addressOf(start), bytes);
  };
  if (to == nullptr || from == nullptr || overruns(target, to) || overruns(source, from)) return kInvalidArgument;
  const std::shared_lock writing(virtual_gpu::pagesStayPut());
  std::memmove(target ? target->at(addressOf(to)) : to, source ? source->at(addressOf(from)) : from, bytes);
  return kSuccess;
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, uint32_t* free) {
  return answer<uint32_t>(free, HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1);
}

hsa_status_t hsa_amd_memory_async_copy(void* to, hsa_agent_t, const void* from, hsa_agent_t, size_t bytes,
                                       uint32_t count, const hsa_signal_t* after, hsa_signal_t completion) {
  return submitTransfer(count, after, completion,
                        [=](MemoryView& memory) { copyOnGpu(memory, addressOf(to), addressOf(from), bytes); });
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void* to, hsa_agent_t toAgent, const void* from, hsa_agent_t fromAgent,
                                                 size_t bytes, uint32_t count, const hsa_signal_t* after,
                                                 hsa_signal_t completion, hsa_amd_sdma_engine_id_t, bool) {
  return hsa_amd_memory_async_copy(to, toAgent, from, fromAgent, bytes, count, after, completion);
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t* to, const hsa_dim3_t* toOrigin,
                                            const hsa_pitched_ptr_t* from, const hsa_dim3_t* fromOrigin,
                                            const hsa_dim3_t* range, hsa_agent_t, hsa_amd_copy_direction_t,
                                            uint32_t count, const hsa_signal_t* after, hsa_signal_t completion) {
  return submitTransfer(
      count, after, completion,
      [to = *to, toOrigin = *toOrigin, from = *from, fromOrigin = *fromOrigin, range = *range](MemoryView& memory) {
        for (uint32_t slice = 0; slice < range.z; ++slice) {
          for (uint32_t row = 0; row < range.y; ++row) {
            copyOnGpu(memory, rowAddress(to, toOrigin, row, slice), rowAddress(from, fromOrigin, row, slice), range.x);
          }
        }
      });
}

// Managed memory does not move, so this only keeps its place in the order of things.
hsa_status_t hsa_amd_svm_prefetch_async(void*, size_t, hsa_agent_t, uint32_t count, const hsa_signal_t* after,
                                        hsa_signal_t completion) {
  return submitTransfer(count, after, completion, [](MemoryView&) {});
}
