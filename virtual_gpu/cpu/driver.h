// A Level Zero driver whose one device is the CPU. Kernels run on Intel's CPU runtime for OpenCL; memory, events and
// command lists are its own. It follows the specification of API 1.4, and refuses what a GPU would get wrong.
//
// This header holds what all of its parts share. Each part fills its own tables of entry points.
#pragma once

#include <level_zero/ze_ddi.h>

#include <string>

namespace virtual_cpu {

// For tests, the device can be made less forgiving.
struct Options {
  bool reorder = false;     // FERRY_CPU_REORDER=1: of the commands that may run, the newest runs first.
  bool arcLimits = false;   // FERRY_CPU_ARC_LIMITS=1: the limits of an Arc A770.
  bool twoDevices = false;  // FERRY_CPU_TWO_DEVICES=1: the device is listed twice.
  uint32_t gpuId = 0;       // FERRY_CPU_GPU_ID=56a0: it gives this PCI id of an Intel GPU as its own.
};

const Options& options();

// Thrown inside an entry point, to return a result from it.
struct Refusal {
  ze_result_t result;
};

// Writes a line to standard error: a result code alone does not say which rule was broken.
void report(const std::string& message);
[[noreturn]] void refuse(ze_result_t result, const std::string& why);

inline void require(bool condition, ze_result_t otherwise) {
  if (!condition) throw Refusal{otherwise};
}

// Makes an entry point of a function that returns nothing and throws.
template <auto Function, class... Arguments>
ze_result_t entry(Arguments... arguments) noexcept {
  try {
    Function(arguments...);
    return ZE_RESULT_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::exception&) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
}

// Level Zero's way to return a list, for a list of one. Says whether the caller wants the item.
inline bool wantsOnlyItem(uint32_t* count, const void* items) {
  bool wanted = items && *count;
  *count = 1;
  return wanted;
}

}  // namespace virtual_cpu

// Opens the definition of the function through which the loader asks for one table. The loader names its own version,
// whose tables may be longer than ours; it treats the slots that stay empty as unsupported.
#define VIRTUAL_CPU_TABLE(Name, type)                                                                          \
  static void fill##Name##Table(ze_##type##_dditable_t& table, uint32_t version);                              \
  extern "C" ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t* table) { \
    fill##Name##Table(*table, version);                                                                        \
    return ZE_RESULT_SUCCESS;                                                                                  \
  }                                                                                                            \
  static void fill##Name##Table(ze_##type##_dditable_t& table, [[maybe_unused]] uint32_t version)
