#include "runtime/level_zero/api.h"

#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

struct Meaning {
  ze_result_t result;
  Failure failure;
  const char* text;
};

constexpr Meaning kMeanings[] = {
    {ZE_RESULT_ERROR_DEVICE_LOST, Failure::DeviceFault, "the device was lost; a kernel may have used a bad address"},
    {ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, Failure::OutOfMemory, "out of host memory"},
    {ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, Failure::OutOfMemory, "out of device memory"},
    {ZE_RESULT_ERROR_UNSUPPORTED_SIZE, Failure::OutOfMemory, "the size is beyond the device"},
    {ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, Failure::CompilerFailed, "the device's compiler refused the kernel"},
    {ZE_RESULT_ERROR_MODULE_LINK_FAILURE, Failure::CompilerFailed, "the kernel did not link"},
    {ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, Failure::CompilerFailed, "the kernel has unresolved symbols"},
    {ZE_RESULT_ERROR_INVALID_KERNEL_NAME, Failure::CompilerFailed, "the built module lacks the kernel"},
    {ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, Failure::InvalidImage, "the binary is not for this device"},
    {ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, Failure::OutOfResources, "the block is too large for this kernel"},
    {ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, Failure::OutOfResources, "the grid is too large"},
    {ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, Failure::OutOfResources, "the arguments do not fit the kernel"},
    {ZE_RESULT_ERROR_UNINITIALIZED, Failure::NoDevice, "no driver is running"},
    {ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, Failure::NoDevice, "permission to use the device was denied"},
    {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, Failure::Unsupported, "the device's driver lacks this call"},
    {ZE_RESULT_ERROR_INVALID_ARGUMENT, Failure::InvalidValue, "an argument is invalid"},
    {ZE_RESULT_ERROR_INVALID_SIZE, Failure::InvalidValue, "a size is invalid"},
    {ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, Failure::InvalidValue, "an address or size is misaligned"},
    {ZE_RESULT_ERROR_OVERLAPPING_REGIONS, Failure::InvalidValue, "the source and the destination overlap"},
};

}  // namespace

Api api;

void resolve(const VendorLibrary& loader) {
#define FERRY_RESOLVE(name) loader.require(api.name, #name);
  FERRY_LEVEL_ZERO_CALLS(FERRY_RESOLVE)
#undef FERRY_RESOLVE
  loader.request(api.zeCommandListHostSynchronize, "zeCommandListHostSynchronize");
  loader.request(api.zePhysicalMemGetProperties, "zePhysicalMemGetProperties");
}

void failCall(ze_result_t result, const char* call, std::string_view detail) {
  Meaning meaning{result, Failure::System, "an unexpected error"};
  for (const Meaning& known : kMeanings) {
    if (known.result == result) meaning = known;
  }
  fail(meaning.failure, "Level Zero's {} failed: {} ({:#x}){}{}", call, meaning.text, static_cast<unsigned>(result),
       detail.empty() ? "" : "\n", detail);
}

}  // namespace ferry::runtime::level_zero
