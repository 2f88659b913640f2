#include "driver/core/result.h"

#include <algorithm>

namespace ferry::driver {
namespace {

#define FERRY_RESULT(code, description) {code, #code, description}
constexpr ResultText kResultTexts[] = {
    FERRY_RESULT(CUDA_SUCCESS, "no error"),
    FERRY_RESULT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    FERRY_RESULT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    FERRY_RESULT(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded"),
    FERRY_RESULT(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    FERRY_RESULT(CUDA_ERROR_PROFILER_DISABLED, "profiling is turned off"),
    FERRY_RESULT(CUDA_ERROR_PROFILER_NOT_INITIALIZED, "the profiler has not been set up"),
    FERRY_RESULT(CUDA_ERROR_PROFILER_ALREADY_STARTED, "the profiler is already running"),
    FERRY_RESULT(CUDA_ERROR_PROFILER_ALREADY_STOPPED, "the profiler is not running"),
    FERRY_RESULT(CUDA_ERROR_STUB_LIBRARY, "the loaded driver is only a stub"),
    FERRY_RESULT(CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, "the call needs a newer driver"),
    FERRY_RESULT(CUDA_ERROR_DEVICE_UNAVAILABLE, "the device is busy"),
    FERRY_RESULT(CUDA_ERROR_NO_DEVICE, "no usable device was found"),
    FERRY_RESULT(CUDA_ERROR_INVALID_DEVICE, "there is no such device"),
    FERRY_RESULT(CUDA_ERROR_DEVICE_NOT_LICENSED, "the device has no licence for this"),
    FERRY_RESULT(CUDA_ERROR_INVALID_IMAGE, "the image is not a valid module"),
    FERRY_RESULT(CUDA_ERROR_INVALID_CONTEXT, "there is no valid context"),
    FERRY_RESULT(CUDA_ERROR_CONTEXT_ALREADY_CURRENT, "the context is current already"),
    FERRY_RESULT(CUDA_ERROR_MAP_FAILED, "mapping failed"),
    FERRY_RESULT(CUDA_ERROR_UNMAP_FAILED, "unmapping failed"),
    FERRY_RESULT(CUDA_ERROR_ARRAY_IS_MAPPED, "the array is still mapped"),
    FERRY_RESULT(CUDA_ERROR_ALREADY_MAPPED, "the resource is mapped already"),
    FERRY_RESULT(CUDA_ERROR_NO_BINARY_FOR_GPU, "the module holds no code that this device can run"),
    FERRY_RESULT(CUDA_ERROR_ALREADY_ACQUIRED, "the resource is acquired already"),
    FERRY_RESULT(CUDA_ERROR_NOT_MAPPED, "the resource is not mapped"),
    FERRY_RESULT(CUDA_ERROR_NOT_MAPPED_AS_ARRAY, "the resource is not mapped as an array"),
    FERRY_RESULT(CUDA_ERROR_NOT_MAPPED_AS_POINTER, "the resource is not mapped as a pointer"),
    FERRY_RESULT(CUDA_ERROR_ECC_UNCORRECTABLE, "a memory error could not be corrected"),
    FERRY_RESULT(CUDA_ERROR_UNSUPPORTED_LIMIT, "the device has no such limit"),
    FERRY_RESULT(CUDA_ERROR_CONTEXT_ALREADY_IN_USE, "another thread is using the context"),
    FERRY_RESULT(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "these devices cannot reach each other's memory"),
    FERRY_RESULT(CUDA_ERROR_INVALID_PTX, "the PTX could not be compiled"),
    FERRY_RESULT(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT, "the graphics context is not valid"),
    FERRY_RESULT(CUDA_ERROR_NVLINK_UNCORRECTABLE, "a link error could not be corrected"),
    FERRY_RESULT(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "the PTX compiler was not found"),
    FERRY_RESULT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is of a version that this driver does not know"),
    FERRY_RESULT(CUDA_ERROR_JIT_COMPILATION_DISABLED, "compiling PTX is turned off"),
    FERRY_RESULT(CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY, "the device does not offer this execution affinity"),
    FERRY_RESULT(CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC, "a kernel may not synchronise the device"),
    FERRY_RESULT(CUDA_ERROR_CONTAINED, "the device contained a fault, and the process must restart"),
    FERRY_RESULT(CUDA_ERROR_INVALID_SOURCE, "the kernel's source is not valid"),
    FERRY_RESULT(CUDA_ERROR_FILE_NOT_FOUND, "the file was not found"),
    FERRY_RESULT(CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND, "a shared object lacks a symbol"),
    FERRY_RESULT(CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, "a shared object failed to start"),
    FERRY_RESULT(CUDA_ERROR_OPERATING_SYSTEM, "a call to the system failed"),
    FERRY_RESULT(CUDA_ERROR_INVALID_HANDLE, "the handle is not valid"),
    FERRY_RESULT(CUDA_ERROR_ILLEGAL_STATE, "the object's state does not allow this"),
    FERRY_RESULT(CUDA_ERROR_LOSSY_QUERY, "the answer would leave something out"),
    FERRY_RESULT(CUDA_ERROR_NOT_FOUND, "nothing of that name or address was found"),
    FERRY_RESULT(CUDA_ERROR_NOT_READY, "the work has not finished"),
    FERRY_RESULT(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel made an illegal memory access"),
    FERRY_RESULT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch asks for too many resources"),
    FERRY_RESULT(CUDA_ERROR_LAUNCH_TIMEOUT, "a kernel ran for too long"),
    FERRY_RESULT(CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING, "the launch mixes texturing modes"),
    FERRY_RESULT(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is on already"),
    FERRY_RESULT(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "peer access is not on"),
    FERRY_RESULT(CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE, "the primary context is active already"),
    FERRY_RESULT(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been destroyed"),
    FERRY_RESULT(CUDA_ERROR_ASSERT, "a device-side assert failed"),
    FERRY_RESULT(CUDA_ERROR_TOO_MANY_PEERS, "there are too many peers"),
    FERRY_RESULT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is registered already"),
    FERRY_RESULT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    FERRY_RESULT(CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel overran its stack"),
    FERRY_RESULT(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"),
    FERRY_RESULT(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    FERRY_RESULT(CUDA_ERROR_INVALID_ADDRESS_SPACE, "a kernel used an address of the wrong space"),
    FERRY_RESULT(CUDA_ERROR_INVALID_PC, "a kernel jumped to a bad address"),
    FERRY_RESULT(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    FERRY_RESULT(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                 "the blocks of the cooperative launch cannot all run at once"),
    FERRY_RESULT(CUDA_ERROR_TENSOR_MEMORY_LEAK, "a kernel did not free its tensor memory"),
    FERRY_RESULT(CUDA_ERROR_NOT_PERMITTED, "the call is not permitted here"),
    FERRY_RESULT(CUDA_ERROR_NOT_SUPPORTED, "the call is not supported"),
    FERRY_RESULT(CUDA_ERROR_SYSTEM_NOT_READY, "the system is not ready"),
    FERRY_RESULT(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "the parts of the driver do not match"),
    FERRY_RESULT(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, "the device does not offer forward compatibility"),
    FERRY_RESULT(CUDA_ERROR_MPS_CONNECTION_FAILED, "the MPS server could not be reached"),
    FERRY_RESULT(CUDA_ERROR_MPS_RPC_FAILURE, "a call to the MPS server failed"),
    FERRY_RESULT(CUDA_ERROR_MPS_SERVER_NOT_READY, "the MPS server is not ready"),
    FERRY_RESULT(CUDA_ERROR_MPS_MAX_CLIENTS_REACHED, "the MPS server has too many clients"),
    FERRY_RESULT(CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED, "the MPS server has too many connections"),
    FERRY_RESULT(CUDA_ERROR_MPS_CLIENT_TERMINATED, "the MPS server ended this client"),
    FERRY_RESULT(CUDA_ERROR_CDP_NOT_SUPPORTED, "kernels cannot launch kernels here"),
    FERRY_RESULT(CUDA_ERROR_CDP_VERSION_MISMATCH, "the module mixes versions of dynamic parallelism"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the call is not allowed during stream capture"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_MERGE, "the call would merge two captures"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture did not begin in this stream"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream forked from the capture was not joined"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "the dependency would cross the capture's boundary"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capturing stream"),
    FERRY_RESULT(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture"),
    FERRY_RESULT(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began in another thread"),
    FERRY_RESULT(CUDA_ERROR_TIMEOUT, "the wait ran out of time"),
    FERRY_RESULT(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "the graph differs too much for an update"),
    FERRY_RESULT(CUDA_ERROR_EXTERNAL_DEVICE, "an external device failed"),
    FERRY_RESULT(CUDA_ERROR_INVALID_CLUSTER_SIZE, "the cluster size is not valid"),
    FERRY_RESULT(CUDA_ERROR_FUNCTION_NOT_LOADED, "the function is not loaded"),
    FERRY_RESULT(CUDA_ERROR_INVALID_RESOURCE_TYPE, "a resource is of the wrong type"),
    FERRY_RESULT(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, "the resources do not suit the call"),
    FERRY_RESULT(CUDA_ERROR_KEY_ROTATION, "key rotation failed"),
    FERRY_RESULT(CUDA_ERROR_UNKNOWN, "unknown error"),
};
#undef FERRY_RESULT

CUresult resultOf(Failure failure) {
  switch (failure) {
    case Failure::InvalidValue: return CUDA_ERROR_INVALID_VALUE;
    case Failure::FileNotFound: return CUDA_ERROR_FILE_NOT_FOUND;
    case Failure::InvalidImage: return CUDA_ERROR_INVALID_IMAGE;
    case Failure::NoPtx: return CUDA_ERROR_NO_BINARY_FOR_GPU;
    case Failure::InvalidPtx: return CUDA_ERROR_INVALID_PTX;
    case Failure::UnsupportedPtxVersion: return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    case Failure::Unsupported: return CUDA_ERROR_NOT_SUPPORTED;
    case Failure::CompilerMissing: return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    case Failure::CompilerFailed: return CUDA_ERROR_INVALID_PTX;
    case Failure::NoDevice: return CUDA_ERROR_NO_DEVICE;
    case Failure::OutOfMemory: return CUDA_ERROR_OUT_OF_MEMORY;
    case Failure::OutOfResources: return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    case Failure::DeviceFault: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case Failure::System: return CUDA_ERROR_OPERATING_SYSTEM;
    case Failure::Internal: break;
  }
  return CUDA_ERROR_UNKNOWN;
}

Outcome classifyFailure() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return {refusal.result(), refusal.what(), refusal.loud()};
  } catch (const Error& error) {
    // Allocators find out how much memory there is by running out of it.
    return {resultOf(error.failure()), error.what(), error.failure() != Failure::OutOfMemory};
  } catch (const std::bad_alloc&) {
    return {CUDA_ERROR_OUT_OF_MEMORY};
  } catch (const std::exception& exception) {
    return {CUDA_ERROR_UNKNOWN, exception.what(), true};
  }
}

}  // namespace

void refuse(CUresult result, std::string_view message) { throw Refusal(result, std::string(message)); }

Outcome currentFailure() noexcept {
  try {
    return classifyFailure();
  } catch (...) {
    return {CUDA_ERROR_UNKNOWN};
  }
}

const ResultText* describe(CUresult result) {
  const auto* found = std::ranges::find(kResultTexts, result, &ResultText::result);
  return found == std::end(kResultTexts) ? nullptr : found;
}

}  // namespace ferry::driver
