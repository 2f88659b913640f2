#include "runtime/hip/api.h"

#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "runtime/hip/first_use.h"
#include "runtime/hip/shutdown.h"
#include "support/error.h"

namespace ferry::runtime::hip {
namespace {

constexpr std::pair<Result, Failure> kFailures[] = {
    {kInvalidValue, Failure::InvalidValue},
    {kOutOfMemory, Failure::OutOfMemory},
    {kInvalidConfiguration, Failure::OutOfResources},
    {kNoDevice, Failure::NoDevice},
    {kInvalidDevice, Failure::NoDevice},
    {kInvalidImage, Failure::InvalidImage},
    {kNoBinaryForGpu, Failure::InvalidImage},
    {kInvalidKernelFile, Failure::InvalidImage},
    {kSharedObjectInitFailed, Failure::InvalidImage},
    {kNotFound, Failure::CompilerFailed},
    {kIllegalAddress, Failure::DeviceFault},
    {kLaunchOutOfResources, Failure::OutOfResources},
    {kLaunchFailure, Failure::DeviceFault},
    {kCooperativeLaunchTooLarge, Failure::OutOfResources},
    {kNotSupported, Failure::Unsupported},
};

int devices = 0;
std::once_flag* firstUses;  // For each device.
std::atomic<bool> exiting;
std::atomic<bool> faultSeen;
std::atomic<bool> faultHasAddress;
std::atomic<uint64_t> faultAddress;

// Unless a handler accepts a fault, the HSA runtime beneath HIP aborts the process.
hsa_status_t acceptFault(const hsa_amd_event_t* event, void*) {
  if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT) {
    faultAddress = event->memory_fault.virtual_address;
    faultHasAddress = true;
  }
  faultSeen = true;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

Api api;

void start(const VendorLibrary& library) {
#define FERRY_REQUIRE(name, ...) library.require(api.name, #name);
#define FERRY_REQUEST(name, ...) library.request(api.name, #name);
  FERRY_HIP_CALLS(FERRY_REQUIRE)
  FERRY_REQUIRE(hipGetErrorName)
  FERRY_HIP_5_2_CALLS(FERRY_REQUEST)
  FERRY_HIP_NEWER_CALLS(FERRY_REQUEST)
  if (!api.hipGetDevicePropertiesR0600) FERRY_REQUIRE(hipGetDeviceProperties)
#undef FERRY_REQUIRE
#undef FERRY_REQUEST
  HIP_CALL(hipInit, 0);
  HIP_CALL(hipGetDeviceCount, &devices);
  firstUses = new std::once_flag[devices];
  std::atexit([] { exiting = true; });
  settleAtExit(library);

  decltype(&hsa_amd_register_system_event_handler) registerHandler = nullptr;
  library.request(registerHandler, "hsa_amd_register_system_event_handler");
  if (registerHandler) registerHandler(acceptFault, nullptr);
}

int deviceCount() { return devices; }

bool stopped() { return faultSeen || exiting; }

void requireRunning() {
  if (exiting) fail(Failure::NoDevice, "the process is exiting, and HIP has shut down");
  if (!faultSeen) return;
  if (!faultHasAddress) fail(Failure::DeviceFault, "the GPU stopped with a hardware exception");
  fail(Failure::DeviceFault, "the GPU stopped at an access to the bad address {:#x}", faultAddress.load());
}

void check(Result result, const char* call) {
  if (result == kSuccess) return;
  auto known = std::ranges::find(kFailures, result, &std::pair<Result, Failure>::first);
  fail(known == std::end(kFailures) ? Failure::System : known->second, "HIP's {} failed: {} ({})", call,
       api.hipGetErrorName(result), result);
}

bool isReady(Result result, const char* call) {
  requireRunning();
  if (result != kNotReady) check(result, call);
  return result == kSuccess;
}

void waitUntil(const std::function<bool()>& finished) {
  using namespace std::chrono;
  // Backs off: each sleep is 1/32 of the time already waited, which bounds the added latency.
  constexpr nanoseconds kShortestSleep = 20us, kLongestSleep = 1ms;
  constexpr int kWaitedPerSleep = 32;
  for (auto start = steady_clock::now(); !finished();) {
    nanoseconds sleep = (steady_clock::now() - start) / kWaitedPerSleep;
    if (sleep < kShortestSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min(sleep, kLongestSleep));
    }
  }
}

OnDevice::OnDevice(int ordinal) : ordinal_(ordinal) {
  if (devices > 1) HIP_CALL(hipGetDevice, &before_);
  if (before_ != ordinal_) HIP_CALL(hipSetDevice, ordinal_);
  std::call_once(firstUses[ordinal_], makeFirstStream);
}

OnDevice::~OnDevice() {
  if (before_ != ordinal_) api.hipSetDevice(before_);
}

}  // namespace ferry::runtime::hip
