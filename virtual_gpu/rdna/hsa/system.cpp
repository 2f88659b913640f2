// The system, its two agents, and the way in which a fault is made known.
#include <hsa/hsa_ven_amd_loader.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/hsa/signal.h"
#include "virtual_gpu/rdna/isa/statement.h"

namespace rdna {
namespace {

std::atomic<int> users;
const pid_t firstProcess = getpid();  // A forked child has no threads to stop.

struct FaultHandling {
  std::mutex mutex;
  std::vector<std::pair<hsa_amd_system_event_callback_t, void*>> handlers;
  std::atomic<bool> lost = false;
};

FaultHandling& faultHandling() {
  static auto& state = *new FaultHandling;
  return state;
}

hsa_amd_event_t eventOf(const Fault& fault) {
  if (!fault.address) {
    return {.event_type = HSA_AMD_GPU_HW_EXCEPTION_EVENT,
            .hw_exception = {kGpuAgent, HSA_AMD_HW_EXCEPTION_RESET_TYPE_OTHER, HSA_AMD_HW_EXCEPTION_CAUSE_GPU_HANG}};
  }
  return {.event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
          .memory_fault = {kGpuAgent, *fault.address, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT}};
}

std::string isaName() { return std::string(kTriple) + "--" + model().processor; }

hsa_status_t answerText(void* out, const std::string& text) {
  std::memcpy(out, text.c_str(), text.size() + 1);
  return kSuccess;
}

hsa_status_t hostAddressOfCode(const void* device, const void** host) {
  const auto region = addressSpace().find(addressOf(device), 1);
  return region ? answer(host, region->at(addressOf(device))) : kInvalidArgument;
}

}  // namespace

// The queue's own error callback is of no use: HIP's aborts the process.
void reportFault(const Fault& fault) {
  std::fprintf(stderr, "rdna: fault: %s\n", fault.message.c_str());
  FaultHandling& state = faultHandling();
  const std::lock_guard lock(state.mutex);
  const hsa_amd_event_t event = eventOf(fault);
  bool accepted = false;
  for (const auto& [handler, data] : state.handlers) accepted |= handler(&event, data) == kSuccess;
  if (!accepted) state.lost = true;
}

bool gpuIsLost() { return faultHandling().lost; }

}  // namespace rdna

using namespace rdna;

hsa_status_t hsa_init() {
  if (!__builtin_cpu_supports("x86-64-v3")) {
    std::fputs("rdna: the simulator needs a processor with AVX2\n", stderr);
    return HSA_STATUS_ERROR;
  }
  static const std::optional<std::string> mistake = readSettings();
  if (mistake) {
    std::fprintf(stderr, "rdna: %s\n", mistake->c_str());
    return HSA_STATUS_ERROR;
  }
  initializeDisassembler();
  ++users;
  return kSuccess;
}

// No handler runs afterwards. The queues' threads and memory last as long as the process.
hsa_status_t hsa_shut_down() {
  if (--users == 0 && getpid() == firstProcess) Watcher::ofHandlers().stop();
  return kSuccess;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char** text) {
  *text = status == kSuccess ? "success" : "the simulated HSA runtime refused the call";
  return kSuccess;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback, void* data) {
  if (callback == nullptr) return kInvalidArgument;
  const std::lock_guard lock(faultHandling().mutex);
  faultHandling().handlers.emplace_back(callback, data);
  return kSuccess;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void* out) {
  switch (static_cast<int>(attribute)) {
    case HSA_SYSTEM_INFO_TIMESTAMP: return answer(out, clockTicks());
    case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return answer(out, kClockHertz);
    case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED:
    case HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: return answer(out, true);
    case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT: return answer(out, false);
    default: return kInvalidArgument;
  }
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t, uint16_t, bool* result) {
  return answer(result, extension == HSA_EXTENSION_AMD_LOADER);
}

hsa_status_t hsa_agent_extension_supported(uint16_t, hsa_agent_t, uint16_t, uint16_t, bool* result) {
  return answer(result, false);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t, size_t size, void* table) {
  if (extension != HSA_EXTENSION_AMD_LOADER || size < sizeof(hsa_ven_amd_loader_1_00_pfn_t)) return kInvalidArgument;
  std::memset(table, 0, size);
  static_cast<hsa_ven_amd_loader_1_00_pfn_t*>(table)->hsa_ven_amd_loader_query_host_address = hostAddressOfCode;
  return kSuccess;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
  const hsa_status_t status = visit(kCpuAgent, data);
  return status == kSuccess ? visit(kGpuAgent, data) : status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* out) {
  constexpr uint32_t kMegahertz = kClockHertz / 1'000'000;
  static std::array<uint32_t, 2> flushRegisters;
  switch (static_cast<int>(attribute)) {
    case HSA_AGENT_INFO_DEVICE: return answer(out, isGpu(agent) ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_NAME: return answerText(out, model().processor);
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answerText(out, std::string("Simulated ") + model().processor);
    case HSA_AMD_AGENT_INFO_UUID:
      return answerText(out, std::string("GPU-000000000000") + (model().processor + std::strlen("gfx")));
    case HSA_AGENT_INFO_PROFILE: return answer(out, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR: return answer<uint16_t>(out, 1);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE: return answer<uint32_t>(out, kLanes);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return answer(out, kMaxGroupSize);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
      return answer(out, std::array<uint16_t, 3>{kMaxGroupSize, kMaxGroupSize, kMaxGroupSize});
    case HSA_AGENT_INFO_CACHE_SIZE: return answer(out, std::array<uint32_t, 4>{32 << 10, 6 << 20, 0, 0});
    case HSA_AGENT_INFO_EXTENSIONS: return answer(out, std::array<uint8_t, 128>{});
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return answer<uint32_t>(out, 4096);
    case HSA_AMD_AGENT_INFO_CHIP_ID: return answer(out, model().chipId);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: return answer(out, kComputeUnits);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return answer(out, kSimdsPerComputeUnit);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return answer(out, kWavesPerComputeUnit);
    case HSA_AMD_AGENT_INFO_CACHELINE_SIZE: return answer<uint32_t>(out, 64);
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: return answer(out, kMegahertz);
    case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: return answer(out, kRealTimeHertz);
    case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return answer<uint32_t>(out, 384);
    case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: return answer<uint32_t>(out, 2);
    case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
      return gpuIsLost() ? HSA_STATUS_ERROR_FATAL : answer(out, addressSpace().availableDeviceBytes());
    case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: return answer<uint64_t>(out, 0);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH: return answer(out, hsa_amd_hdp_flush_t{&flushRegisters[0], &flushRegisters[1]});
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: return answer(out, true);
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return answer(out, false);
    case HSA_AMD_AGENT_INFO_BDFID:
    case HSA_AMD_AGENT_INFO_DOMAIN:
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
    case HSA_AMD_AGENT_INFO_ASIC_REVISION: return answer<uint32_t>(out, 0);
    default: return kInvalidArgument;
  }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void*), void* data) {
  return isGpu(agent) ? visit(handleOf<hsa_isa_t>(&model()), data) : kSuccess;
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t attribute, void* out) {
  switch (attribute) {
    case HSA_ISA_INFO_NAME: return answerText(out, isaName());
    case HSA_ISA_INFO_NAME_LENGTH: return answer<uint32_t>(out, isaName().size() + 1);
    default: return kInvalidArgument;
  }
}

// Every dispatch starts with empty caches, and every packet is timed.
hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t, hsa_amd_coherency_type_t) { return kSuccess; }
hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t*, int) { return kSuccess; }
hsa_status_t hsa_amd_profiling_async_copy_enable(bool) { return kSuccess; }
