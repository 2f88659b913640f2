#include "driver/api/api.h"
#include "driver/stream/event.h"
#include "driver/stream/stream.h"

namespace ferry::driver {
namespace {

unsigned checkedContextFlags(unsigned flags) {
  requireFlags(flags, CU_CTX_FLAGS_MASK);
  require(std::popcount(flags & CU_CTX_SCHED_MASK) <= 1, "the flags name two ways of scheduling");
  return flags;
}

// A primary context's handle is good, and may be current, while the context is not active.
Device& deviceOfContext(CUcontext handle) {
  for (const auto& device : devices()) {
    if (device->primaryHandle() == handle || (!handle && device->primaryHandle() == thisThread().currentContext()))
      return *device;
  }
  return findContextOrCurrent(handle)->device;
}

// Older Numba calls the _v2 of any name that has one, with the older parameters. So in the two calls that gained a
// context, a value that can never have been a context stands for the current one.
CUcontext nullIfNeverAContext(CUcontext handle) {
  auto number = std::bit_cast<uint64_t>(handle);
  return number >= std::bit_cast<uint64_t>(findDevice(0).primaryHandle()) && number < freshNumber() ? handle : nullptr;
}

}  // namespace

void api::devicePrimaryCtxRetain(CUcontext* handle, CUdevice ordinal) {
  Device& device = findDevice(ordinal);
  required(handle) = device.primaryHandle();
  device.retainPrimary();
}

void api::devicePrimaryCtxRelease(CUdevice device) { findDevice(device).releasePrimary(); }

void api::devicePrimaryCtxReset(CUdevice device) { findDevice(device).resetPrimary(); }

void api::devicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  findDevice(device).setPrimaryFlags(checkedContextFlags(flags));
}

void api::devicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  Device& device = findDevice(ordinal);
  required(flags) = device.primaryFlags();
  required(active) = tryFind<Context>(device.primaryHandle()) != nullptr;
}

void api::ctxCreate(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
  CUcontext& created = required(handle);
  if (parameters) {
    require(!parameters->cigParams, "Ferry does not share contexts with graphics", CUDA_ERROR_NOT_SUPPORTED);
    require(!parameters->execAffinityParams || !parameters->numExecAffinityParams,
            "a context cannot be confined to part of a device", CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
  }
  created = findDevice(device).openContext(checkedContextFlags(flags))->handle();
  thisThread().contexts.push_back(created);
}

void api::ctxCreateV2(CUcontext* handle, unsigned flags, CUdevice device) { ctxCreate(handle, nullptr, flags, device); }

void api::ctxCreateV3(CUcontext* handle, CUexecAffinityParam* affinities, int count, unsigned flags, CUdevice device) {
  CUctxCreateParams parameters{affinities, count, nullptr};
  ctxCreate(handle, &parameters, flags, device);
}

void api::ctxDestroy(CUcontext handle) {
  require(handle, "the context is null");
  auto context = findContext(handle);
  require(handle != context->device.primaryHandle(), "a primary context is released, not destroyed",
          CUDA_ERROR_INVALID_CONTEXT);
  context->close();
  if (thisThread().currentContext() == handle) thisThread().contexts.pop_back();
}

void api::ctxAttach(CUcontext* handle, unsigned flags) {
  requireFlags(flags, 0);
  auto context = currentContextEvenIfFailed();
  required(handle) = context->handle();
  ++context->attachments;
}

void api::ctxDetach(CUcontext handle) {
  auto context = currentContextEvenIfFailed();
  require(context->handle() == handle, "the context is not current", CUDA_ERROR_INVALID_CONTEXT);
  if (context->attachments == 1) return ctxDestroy(handle);
  --context->attachments;
}

void api::ctxPushCurrent(CUcontext handle) {
  require(handle, "the context is null");
  deviceOfContext(handle);
  thisThread().contexts.push_back(handle);
}

void api::ctxPopCurrent(CUcontext* popped) {
  std::vector<CUcontext>& stack = thisThread().contexts;
  require(!stack.empty(), "the thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
  setIfWanted(popped, stack.back());
  stack.pop_back();
}

void api::ctxSetCurrent(CUcontext handle) {
  if (handle) deviceOfContext(handle);
  std::vector<CUcontext>& stack = thisThread().contexts;
  if (!stack.empty()) stack.pop_back();
  if (handle) stack.push_back(handle);
}

void api::ctxGetCurrent(CUcontext* handle) { required(handle) = thisThread().currentContext(); }

void api::ctxGetDevice(CUdevice* device, CUcontext context) {
  required(device) = deviceOfContext(nullIfNeverAContext(context)).ordinal();
}

void api::ctxGetDeviceV1(CUdevice* device) { ctxGetDevice(device, nullptr); }

void api::ctxGetFlags(unsigned* flags) { required(flags) = currentContextEvenIfFailed()->flags; }

void api::ctxSetFlags(unsigned flags) { currentContext()->flags = checkedContextFlags(flags); }

void api::ctxGetId(CUcontext context, unsigned long long* id) { required(id) = findContextOrCurrent(context)->id; }

void api::ctxGetApiVersion(CUcontext context, unsigned* version) {
  constexpr unsigned kWithWideAddresses = 3020;
  findContextOrCurrent(context);
  required(version) = kWithWideAddresses;
}

void api::ctxSynchronize(CUcontext handle) {
  auto context = findContextOrCurrent(nullIfNeverAContext(handle));
  refuseIfCapturing(*context);
  context->synchronize(context->endOfAllWork());
  context->device.native().releaseFreedMemory();
}

void api::ctxSynchronizeV1() { ctxSynchronize(nullptr); }

void api::ctxGetLimit(size_t* value, CUlimit which) { required(value) = currentContext()->limit(which); }

void api::ctxSetLimit(CUlimit which, size_t value) { currentContext()->setLimit(which, value); }

void api::ctxGetCacheConfig(CUfunc_cache* preference) { required(preference) = currentContext()->cachePreference; }

void api::ctxSetCacheConfig(CUfunc_cache preference) {
  require(isWithin(preference, CU_FUNC_CACHE_PREFER_NONE, CU_FUNC_CACHE_PREFER_EQUAL), "the preference is unknown");
  currentContext()->cachePreference = preference;
}

// On a device whose banks have one size, the manual makes setting it do nothing.
void api::ctxGetSharedMemConfig(CUsharedconfig* banks) {
  currentContext();
  required(banks) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
}

void api::ctxSetSharedMemConfig(CUsharedconfig banks) {
  currentContext();
  require(isWithin(banks, CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE),
          "the bank size is unknown");
}

void api::ctxResetPersistingL2Cache() { currentContext(); }

void api::ctxGetStreamPriorityRange(int* least, int* greatest) {
  currentContext();
  setIfWanted(least, kLeastPriority);
  setIfWanted(greatest, kGreatestPriority);
}

void api::ctxGetExecAffinity(CUexecAffinityParam* affinity, CUexecAffinityType type) {
  require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT, "the type is unknown", CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
  required(affinity) = {type, {{currentContext()->device.info().multiprocessors}}};
}

void api::ctxRecordEvent(CUcontext handle, CUevent eventHandle) {
  auto context = findContextOrCurrent(handle);
  auto event = find<Event>(eventHandle);
  require(event->context == context, "the event belongs to another context", CUDA_ERROR_INVALID_HANDLE);
  refuseIfCapturing(*context);
  SyncPoints points = context->endOfAllWork();
  auto joiner = context->createStream(CU_STREAM_NON_BLOCKING, kLeastPriority);
  for (auto& point : points) joiner->await(std::move(point));
  joiner->record(*event);
  context->retire(*joiner);
}

void api::ctxWaitEvent(CUcontext handle, CUevent eventHandle) {
  auto context = findContextOrCurrent(handle);
  auto event = find<Event>(eventHandle);
  refuseIfCapturing(*context);
  refuseIfCaptured(*event);
  if (auto point = event->syncPoint()) context->awaitInAllStreams(std::move(point));
}

}  // namespace ferry::driver
