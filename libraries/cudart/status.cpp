#include "libraries/cudart/status.h"

#include <algorithm>

#include "libraries/common/exports.h"
#include "libraries/cudart/shared/failed_launches.h"

namespace ferry::cudart {
namespace {

thread_local cudaError_t lastError = cudaSuccess;

struct ErrorText {
  cudaError_t code;
  const char* name;
  // Programs and scripts match the common descriptions, so those are part of the interface. The rest are null here, and
  // are the driver's.
  const char* description;
};

#define FERRY_ERROR(name, ...) {cudaError##name, "cudaError" #name, __VA_ARGS__}
// clang-format off
constexpr ErrorText kErrorTexts[] = {
    {cudaSuccess, "cudaSuccess"},
    FERRY_ERROR(InvalidConfiguration, "invalid configuration argument"),
    FERRY_ERROR(InvalidPitchValue, "invalid pitch argument"),
    FERRY_ERROR(InvalidSymbol, "invalid device symbol"),
    FERRY_ERROR(InvalidHostPointer, "invalid host pointer"),
    FERRY_ERROR(InvalidDevicePointer, "invalid device pointer"),
    FERRY_ERROR(InvalidTexture, "invalid texture reference"),
    FERRY_ERROR(InvalidChannelDescriptor, "invalid channel descriptor"),
    FERRY_ERROR(InvalidMemcpyDirection, "invalid copy direction for memcpy"),
    FERRY_ERROR(InvalidFilterSetting, "linear filtering not supported for non-float type"),
    FERRY_ERROR(InvalidNormSetting, "read as normalized float not supported for data type"),
    FERRY_ERROR(InsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
    FERRY_ERROR(MissingConfiguration, "__global__ function call is not configured"),
    FERRY_ERROR(InvalidDeviceFunction, "invalid device function"),
    FERRY_ERROR(InitializationError, "initialization error"),
    FERRY_ERROR(CudartUnloading, "driver shutting down"),
    FERRY_ERROR(NoDevice, "no CUDA-capable device is detected"),
    FERRY_ERROR(InvalidDevice, "invalid device ordinal"),
    FERRY_ERROR(InvalidKernelImage, "device kernel image is invalid"),
    FERRY_ERROR(DeviceUninitialized, "invalid device context"),
    FERRY_ERROR(NoKernelImageForDevice, "no kernel image is available for execution on the device"),
    FERRY_ERROR(UnsupportedLimit, "limit is not supported on this architecture"),
    FERRY_ERROR(PeerAccessUnsupported, "peer access is not supported between these two devices"),
    FERRY_ERROR(InvalidPtx, "a PTX JIT compilation failed"),
    FERRY_ERROR(InvalidResourceHandle, "invalid resource handle"),
    FERRY_ERROR(IllegalState, "the operation cannot be performed in the present state"),
    FERRY_ERROR(SymbolNotFound, "named symbol not found"),
    FERRY_ERROR(NotReady, "device not ready"),
    FERRY_ERROR(IllegalAddress, "an illegal memory access was encountered"),
    FERRY_ERROR(LaunchOutOfResources, "too many resources requested for launch"),
    FERRY_ERROR(LaunchTimeout, "the launch timed out and was terminated"),
    FERRY_ERROR(PeerAccessAlreadyEnabled, "peer access is already enabled"),
    FERRY_ERROR(PeerAccessNotEnabled, "peer access has not been enabled"),
    FERRY_ERROR(ContextIsDestroyed, "context is destroyed"),
    FERRY_ERROR(Assert, "device-side assert triggered"),
    FERRY_ERROR(HostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"),
    FERRY_ERROR(HostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    FERRY_ERROR(HardwareStackError, "hardware stack error"),
    FERRY_ERROR(IllegalInstruction, "an illegal instruction was encountered"),
    FERRY_ERROR(MisalignedAddress, "misaligned address"),
    FERRY_ERROR(LaunchFailure, "unspecified launch failure"),
    FERRY_ERROR(CooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    FERRY_ERROR(NotPermitted, "operation not permitted"),
    FERRY_ERROR(NotSupported, "operation not supported"),
    FERRY_ERROR(StreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    FERRY_ERROR(StreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    FERRY_ERROR(InvalidValue), FERRY_ERROR(MemoryAllocation), FERRY_ERROR(ProfilerDisabled),
    FERRY_ERROR(ProfilerNotInitialized), FERRY_ERROR(ProfilerAlreadyStarted), FERRY_ERROR(ProfilerAlreadyStopped),
    FERRY_ERROR(InvalidTextureBinding), FERRY_ERROR(AddressOfConstant), FERRY_ERROR(TextureFetchFailed),
    FERRY_ERROR(TextureNotBound), FERRY_ERROR(SynchronizationError), FERRY_ERROR(MixedDeviceExecution),
    FERRY_ERROR(NotYetImplemented), FERRY_ERROR(MemoryValueTooLarge), FERRY_ERROR(StubLibrary),
    FERRY_ERROR(CallRequiresNewerDriver), FERRY_ERROR(InvalidSurface), FERRY_ERROR(DuplicateVariableName),
    FERRY_ERROR(DuplicateTextureName), FERRY_ERROR(DuplicateSurfaceName), FERRY_ERROR(DevicesUnavailable),
    FERRY_ERROR(IncompatibleDriverContext), FERRY_ERROR(PriorLaunchFailure), FERRY_ERROR(LaunchMaxDepthExceeded),
    FERRY_ERROR(LaunchFileScopedTex), FERRY_ERROR(LaunchFileScopedSurf), FERRY_ERROR(SyncDepthExceeded),
    FERRY_ERROR(LaunchPendingCountExceeded), FERRY_ERROR(DeviceNotLicensed),
    FERRY_ERROR(SoftwareValidityNotEstablished), FERRY_ERROR(StartupFailure), FERRY_ERROR(MapBufferObjectFailed),
    FERRY_ERROR(UnmapBufferObjectFailed), FERRY_ERROR(ArrayIsMapped), FERRY_ERROR(AlreadyMapped),
    FERRY_ERROR(AlreadyAcquired), FERRY_ERROR(NotMapped), FERRY_ERROR(NotMappedAsArray),
    FERRY_ERROR(NotMappedAsPointer), FERRY_ERROR(ECCUncorrectable), FERRY_ERROR(DeviceAlreadyInUse),
    FERRY_ERROR(InvalidGraphicsContext), FERRY_ERROR(NvlinkUncorrectable), FERRY_ERROR(JitCompilerNotFound),
    FERRY_ERROR(UnsupportedPtxVersion), FERRY_ERROR(JitCompilationDisabled), FERRY_ERROR(UnsupportedExecAffinity),
    FERRY_ERROR(UnsupportedDevSideSync), FERRY_ERROR(Contained), FERRY_ERROR(InvalidSource), FERRY_ERROR(FileNotFound),
    FERRY_ERROR(SharedObjectSymbolNotFound), FERRY_ERROR(SharedObjectInitFailed), FERRY_ERROR(OperatingSystem),
    FERRY_ERROR(LossyQuery), FERRY_ERROR(LaunchIncompatibleTexturing), FERRY_ERROR(SetOnActiveProcess),
    FERRY_ERROR(TooManyPeers), FERRY_ERROR(InvalidAddressSpace), FERRY_ERROR(InvalidPc), FERRY_ERROR(TensorMemoryLeak),
    FERRY_ERROR(SystemNotReady), FERRY_ERROR(SystemDriverMismatch), FERRY_ERROR(CompatNotSupportedOnDevice),
    FERRY_ERROR(MpsConnectionFailed), FERRY_ERROR(MpsRpcFailure), FERRY_ERROR(MpsServerNotReady),
    FERRY_ERROR(MpsMaxClientsReached), FERRY_ERROR(MpsMaxConnectionsReached), FERRY_ERROR(MpsClientTerminated),
    FERRY_ERROR(CdpNotSupported), FERRY_ERROR(CdpVersionMismatch), FERRY_ERROR(StreamCaptureMerge),
    FERRY_ERROR(StreamCaptureUnmatched), FERRY_ERROR(StreamCaptureUnjoined), FERRY_ERROR(StreamCaptureIsolation),
    FERRY_ERROR(StreamCaptureImplicit), FERRY_ERROR(CapturedEvent), FERRY_ERROR(StreamCaptureWrongThread),
    FERRY_ERROR(Timeout), FERRY_ERROR(GraphExecUpdateFailure), FERRY_ERROR(ExternalDevice),
    FERRY_ERROR(InvalidClusterSize), FERRY_ERROR(FunctionNotLoaded), FERRY_ERROR(InvalidResourceType),
    FERRY_ERROR(InvalidResourceConfiguration), FERRY_ERROR(Unknown), FERRY_ERROR(ApiFailureBase),
};
// clang-format on

constexpr const char* kUnrecognized = "unrecognized error code";

const ErrorText* findText(cudaError_t code) {
  const ErrorText* found = std::ranges::find(kErrorTexts, code, &ErrorText::code);
  return found == std::end(kErrorTexts) ? nullptr : found;
}

const char* errorName(cudaError_t code) {
  const ErrorText* text = findText(code);
  return text ? text->name : kUnrecognized;
}

const char* errorDescription(cudaError_t code) {
  const ErrorText* text = findText(code);
  if (!text) return kUnrecognized;
  const char* description = text->description;
  if (!description) cuGetErrorString(static_cast<CUresult>(code), &description);
  return description ? description : text->name;
}

cudaError_t peekAtLastError() {
  if (lastError != cudaSuccess) ferryForgetFailedLaunch(lastError);
  return lastError;
}

cudaError_t takeLastError() {
  cudaError_t error = peekAtLastError();
  lastError = cudaSuccess;
  return error;
}

}  // namespace

cudaError_t remember(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) lastError = status;
  return status;
}

cudaError_t deferIfUntranslated(cudaError_t status) {
  // The other errors of a launch are the program's own, and NVIDIA's runtime would not repeat them.
  switch (status) {
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidKernelImage:
    case cudaErrorInvalidPtx:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorInvalidDeviceFunction:  // The module's PTX lacks the kernel.
    case cudaErrorSymbolNotFound:
    case cudaErrorNotSupported:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorMemoryAllocation:
    case cudaErrorOperatingSystem:
    case cudaErrorUnknown: ferryAddFailedLaunch(status); break;
    default: break;
  }
  return status;
}

cudaError_t orDeferredError(cudaError_t status) {
  return status != cudaSuccess ? status : remember(static_cast<cudaError_t>(ferryTakeFailedLaunch()));
}

cudaError_t orDeferredErrorOnce(cudaError_t status) {
  return status != cudaSuccess ? status : remember(static_cast<cudaError_t>(ferryShowFailedLaunch()));
}

FERRY_EXPORT(cudaGetErrorName, errorName)
FERRY_EXPORT(cudaGetErrorString, errorDescription)
FERRY_EXPORT(cudaGetLastError, takeLastError)
FERRY_EXPORT(cudaPeekAtLastError, peekAtLastError)

}  // namespace ferry::cudart
