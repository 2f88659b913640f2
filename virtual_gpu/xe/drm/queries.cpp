#include "virtual_gpu/xe/drm/queries.h"

#include <unistd.h>

#include <cstring>
#include <ctime>
#include <string>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/drm/buffers.h"
#include "virtual_gpu/xe/drm/refusal.h"
#include "virtual_gpu/xe/model.h"

namespace xe::drm {
namespace {

constexpr uint32_t kSystemPageBytes = 4 << 10, kDevicePageBytes = 64 << 10;

// An answer is a count and a list, or a run of records.
template <class... Parts>
std::string bytesOf(const Parts&... parts) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  return bytes;
}

template <class... Items>
std::string listOf(const Items&... items) {
  return bytesOf(uint64_t{sizeof...(items)}, items...);
}

std::string engines() {
  return listOf(drm_xe_engine{{DRM_XE_ENGINE_CLASS_RENDER}}, drm_xe_engine{{DRM_XE_ENGINE_CLASS_COPY}},
                drm_xe_engine{{DRM_XE_ENGINE_CLASS_COMPUTE}});
}

std::string memoryRegions() {
  const uint64_t systemBytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * kSystemPageBytes;
  return listOf(drm_xe_mem_region{DRM_XE_MEM_REGION_CLASS_SYSMEM, kSystemRegion, kSystemPageBytes, systemBytes},
                drm_xe_mem_region{.mem_class = DRM_XE_MEM_REGION_CLASS_VRAM,
                                  .instance = kDeviceRegion,
                                  .min_page_size = kDevicePageBytes,
                                  .total_size = model().memoryBytes,
                                  .used = usedDeviceBytes(),
                                  .cpu_visible_size = model().memoryBytes,
                                  .cpu_visible_used = usedDeviceBytes()});
}

std::string configuration() {
  constexpr uint64_t kAddressBits = 48, kHighestPriority = 1;
  return listOf(uint64_t{model().pciId} | uint64_t{model().revision} << 16, uint64_t{DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM},
                uint64_t{kDevicePageBytes}, kAddressBits, kHighestPriority);
}

std::string graphicsTiles() {
  drm_xe_gt tile{.type = DRM_XE_QUERY_GT_TYPE_MAIN,
                 .reference_clock = kTicksPerSecond,
                 .near_mem_regions = 1U << kDeviceRegion,
                 .far_mem_regions = 1U << kSystemRegion};
  // Linux 6.10 names these ip_ver_major, ip_ver_minor and ip_ver_rev; the toolchain's headers are older.
  std::memcpy(reinterpret_cast<char*>(&tile.far_mem_regions) + sizeof tile.far_mem_regions, model().ipVersion,
              sizeof model().ipVersion);
  return listOf(tile);
}

// The firmware's table. Its keys are INTEL_HWCONFIG_*, of compute-runtime's intel_hwconfig_types.h.
std::string hardwareTable() {
  enum Key : uint32_t {
    kSlices = 1,
    kCores = 2,
    kEusPerCore = 3,
    kMemoryChannels = 10,
    kMemoryType = 11,
    kThreads = 15,
    kRequestBytes = 62,
    kL3BankKibibytes = 64,
    kSharedKibibytes = 65,
  };
  constexpr uint32_t kGddr6 = 4;
  const auto entry = [](Key key, uint32_t value) { return bytesOf(key, uint32_t{1}, value); };
  return entry(kSlices, model().slices) + entry(kCores, model().cores) + entry(kEusPerCore, model().eusPerCore) +
         entry(kMemoryChannels, 8) + entry(kMemoryType, kGddr6) + entry(kThreads, kThreadsPerEu) +
         entry(kRequestBytes, 64) + entry(kL3BankKibibytes, 512) +
         entry(kSharedKibibytes, model().sharedBytesPerCore >> 10);
}

std::string topology() {
  const auto mask = [](uint16_t type, uint32_t count) {
    return bytesOf(uint16_t{0}, type, uint32_t{sizeof(uint64_t)}, lowBits(count));
  };
  constexpr uint16_t kGeometryCores = 1, kComputeCores = 2, kEusOfCore = 4;
  return mask(kGeometryCores, model().cores) + mask(kComputeCores, model().cores) +
         mask(kEusOfCore, model().eusPerCore);
}

std::string timestamps() {
  const uint32_t width = model().isXe2() ? 64 : 36;
  return bytesOf(drm_xe_query_engine_cycles{.clockid = CLOCK_MONOTONIC_RAW,
                                            .width = width,
                                            .engine_cycles = ticks() & lowBits(width),
                                            .cpu_timestamp = nanoseconds()});
}

std::string answerTo(uint32_t query) {
  switch (query) {
    case DRM_XE_DEVICE_QUERY_ENGINES: return engines();
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS: return memoryRegions();
    case DRM_XE_DEVICE_QUERY_CONFIG: return configuration();
    case DRM_XE_DEVICE_QUERY_GT_LIST: return graphicsTiles();
    case DRM_XE_DEVICE_QUERY_HWCONFIG: return hardwareTable();
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY: return topology();
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES: return timestamps();
    default: throw Refusal{EINVAL};
  }
}

}  // namespace

// A size of 0 asks for the size.
void answer(drm_xe_device_query& query) {
  const std::string bytes = answerTo(query.query);
  require(query.size == 0 || query.size == bytes.size());
  bytes.copy(reinterpret_cast<char*>(query.data), query.size);
  query.size = bytes.size();
}

}  // namespace xe::drm
