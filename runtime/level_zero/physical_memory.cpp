#include "runtime/level_zero/physical_memory.h"

#include <fcntl.h>

#include "runtime/level_zero/extensions.h"
#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

constexpr auto kDmaBuffer = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;

}  // namespace

PhysicalMemory::PhysicalMemory(const Context& context, uint64_t bytes, bool exportable) : context_(context.handle()) {
  const ze_external_memory_export_desc_t exported{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, nullptr, kDmaBuffer};
  create(context, bytes, exportable ? &exported : nullptr);
}

// The driver closes the descriptor that it is given when the memory is destroyed.
PhysicalMemory::PhysicalMemory(const Context& context, uint64_t bytes, Descriptor imported)
    : context_(context.handle()), file_(fcntl(imported.get(), F_DUPFD_CLOEXEC, 0)) {
  if (!file_) fail(Failure::OutOfMemory, "the process has no file descriptor left");
  const ze_external_memory_import_fd_t import{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr, kDmaBuffer,
                                              imported.get()};
  create(context, bytes, &import);
  imported.release();
}

void PhysicalMemory::create(const Context& context, uint64_t bytes, const void* extension) {
  ze_physical_mem_desc_t description{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .pNext = extension, .size = bytes};
  ZE_CALL(zePhysicalMemCreate, context_, context.device(), &description, &handle_);
}

// The driver never closes an export's descriptor, but would give the same number again. So it is asked only once.
int PhysicalMemory::file() {
  if (file_) return file_.get();
  ze_external_memory_export_fd_t exported{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD, nullptr, kDmaBuffer, -1};
  PhysicalMemoryProperties properties{.next = &exported};
  ZE_CALL(zePhysicalMemGetProperties, context_, handle_, &properties);
  file_ = Descriptor(exported.fd);
  return exported.fd;
}

std::optional<bool> PhysicalMemory::isShareable(const Context& context) try {
  const uint64_t bytes = context.properties().info.virtualMemoryGranularity;
  if (!bytes || !api.zePhysicalMemGetProperties) return false;
  const PhysicalMemory trial(context, bytes, false);
  PhysicalMemoryProperties properties;
  return api.zePhysicalMemGetProperties(trial.context_, trial.handle_, &properties) == ZE_RESULT_SUCCESS;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace ferry::runtime::level_zero
