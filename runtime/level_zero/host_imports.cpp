#include "runtime/level_zero/host_imports.h"

#include <unistd.h>

#include "runtime/level_zero/extensions.h"
#include "support/numbers.h"

namespace ferry::runtime::level_zero {

bool HostImports::add(Address start, uint64_t bytes) {
  if (!context_.properties().importsHostMemory) return false;
  const uint64_t pageBytes = getpagesize();
  const Address firstPage = start - start % pageBytes, end = alignUp(start + bytes, pageBytes);
  std::scoped_lock lock(mutex_);
  const auto next = imports_.lower_bound(start);
  if (next != imports_.end() && next->second.firstPage < end) return false;
  if (next != imports_.begin() && std::prev(next)->second.end > firstPage) return false;

  const SystemMemoryDescription pages{.start = pointer(firstPage), .bytes = end - firstPage};
  const ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, &pages};
  Context::Memory memory(nullptr, Context::Free{context_.handle()});
  const ze_result_t result = api.zeMemAllocHost(context_.handle(), &description, pages.bytes, pageBytes, Into(memory));
  if (result != ZE_RESULT_SUCCESS || addressOf(memory.get()) != firstPage) return false;
  imports_.emplace(start, Import{firstPage, end, std::move(memory)});
  return true;
}

void HostImports::remove(Address start) {
  std::unique_lock lock(mutex_);
  const auto removed = imports_.extract(start);
  lock.unlock();
}

}  // namespace ferry::runtime::level_zero
