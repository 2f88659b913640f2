// What Level Zero has gained since API 1.4, whose headers are all that some distributions have.
#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>

namespace ferry::runtime::level_zero {

// ZE_COMMAND_QUEUE_FLAG_IN_ORDER, since API 1.6 in Intel's driver, and ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT, since
// API 1.14.
inline constexpr ze_command_queue_flags_t kInOrder = 1 << 1, kCopyOffloadHint = 1 << 2;

// These extend ze_device_properties_t. A driver leaves alone one that it does not know.
struct IpVersionProperties {  // ze_device_ip_version_ext_t
  uint32_t type = 0x1000f;
  void* next = nullptr;
  uint32_t version = 0;
};

struct UsableMemoryProperties {  // ze_device_usablemem_size_ext_properties_t
  static constexpr uint64_t kUnknown = ~uint64_t{0};
  uint32_t type = 0x20041;
  void* next = nullptr;
  uint64_t bytes = kUnknown;
};

struct PhysicalMemoryProperties {  // ze_physical_mem_properties_t
  uint32_t type = 0x20040;
  void* next = nullptr;
  uint64_t id = 0, bytes = 0;
};

// This makes a host allocation of whole pages that the application already has.
struct SystemMemoryDescription {  // ze_external_memmap_sysmem_ext_desc_t
  static constexpr char kExtension[] = "ZE_extension_external_memmap_sysmem";
  uint32_t type = 0x20037;
  const void* next = nullptr;
  const void* start;
  uint64_t bytes;
};

// What a ze_ipc_mem_handle_t of Intel's driver for Linux holds. The application has to carry the dma-buf across.
struct IntelIpcHandle {
  int file, unused;
  uint64_t offset;
  uint32_t process;  // In older handles the kind of memory, which is 0 for the device's.
  char rest[44];
};

}  // namespace ferry::runtime::level_zero
