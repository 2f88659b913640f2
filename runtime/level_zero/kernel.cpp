#include "runtime/level_zero/kernel.h"

#include <algorithm>
#include <bit>

#include "support/error.h"
#include "support/numbers.h"

namespace ferry::runtime::level_zero {
namespace {

// PTX's div.rn and sqrt.rn are exact, and any pointer may lead into an allocation of more than 4 GB.
constexpr char kBuildOptions[] = "-ze-fp32-correctly-rounded-divide-sqrt -ze-opt-greater-than-4GB-buffer-required";
constexpr char kLarge[] = "-ze-opt-large-register-file", kLargeIfNeeded[] = "-ze-intel-enable-auto-large-GRF-mode";

// Of one hardware thread: four values for each lane. So few cost less than halving the resident threads would.
constexpr uint32_t kTolerableSpillBytes = 4 * abi::kWarpSize * sizeof(uint32_t);

// For a driver that cannot say. A core holds what its threads and its shared memory allow, which comes in powers of 2.
// This counts on only half of the threads, since a binary does not say whether it has the large register file.
uint32_t estimateResidentBlocks(const DeviceInfo& info, uint32_t threads, uint32_t sharedBytes) {
  constexpr uint32_t kBarriersOfCore = 32;
  const uint32_t byThreads = std::max(info.threadsPerMultiprocessor / 2 / alignUp(threads, abi::kWarpSize), 1U);
  const uint32_t byShared = info.sharedBytesPerBlock / std::bit_ceil(sharedBytes);
  return info.multiprocessors * std::min({byThreads, byShared, kBarriersOfCore});
}

std::string textOf(ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (!log || api.zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::string text(size, '\0');
  api.zeModuleBuildLogGetString(log, &size, text.data());
  return text.c_str();
}

}  // namespace

Kernel::Kernel(const Context& context, ze_module_format_t format, std::string_view code,
               const abi::KernelLayout& layout)
    : context_(context), layout_(layout) {
  const LargeRegisterFile large = context.properties().gpu.largeRegisterFile;
  // A matrix kernel holds its accumulators in registers, and nearly always needs the large file. Asking at once spares
  // a second build.
  const bool asksAtOnce = layout.usesMatrixUnit && large != LargeRegisterFile::NotByOption;
  const bool compilerChooses = large == LargeRegisterFile::IfCompilerChooses;
  ze_kernel_properties_t properties = build(format, code, asksAtOnce ? kLarge : compilerChooses ? kLargeIfNeeded : "");
  if (!asksAtOnce && large == LargeRegisterFile::OnRequest && format == ZE_MODULE_FORMAT_IL_SPIRV &&
      properties.spillMemSize > kTolerableSpillBytes)
    properties = build(format, code, kLarge);

  // Intel's compiler may fall back to narrower sub-groups without a word.
  if (properties.maxSubgroupSize != layout.subGroupSize) {
    fail(Failure::CompilerFailed, "the compiler of {} built the kernel for sub-groups of {}, but it needs {}",
         context.properties().info.name, properties.maxSubgroupSize, layout.subGroupSize);
  }

  requiredShape_ = {properties.requiredGroupSizeX, properties.requiredGroupSizeY, properties.requiredGroupSizeZ};

  // Addresses arrive as integers, so the driver cannot tell which allocations a launch needs.
  ZE_CALL(zeKernelSetIndirectAccess, handle(),
          ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
              ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
}

ze_kernel_properties_t Kernel::build(ze_module_format_t format, std::string_view code, const char* moreOptions) {
  kernel_.reset();
  module_.reset();
  const std::string options = ferry::format("{} {}", kBuildOptions, moreOptions);
  ze_module_desc_t module{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                          .format = format,
                          .inputSize = code.size(),
                          .pInputModule = reinterpret_cast<const uint8_t*>(code.data()),
                          .pBuildFlags = options.c_str()};
  Owned<ze_module_build_log_handle_t, &Api::zeModuleBuildLogDestroy> log;
  ze_result_t result = api.zeModuleCreate(context_.handle(), context_.device(), &module, Into(module_), Into(log));
  if (result != ZE_RESULT_SUCCESS) failCall(result, "zeModuleCreate", textOf(log.get()));

  // A build can succeed and yet drop the kernel, or leave it unlinked; only the log says why.
  ze_kernel_desc_t kernel{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = abi::kEntryPoint};
  result = api.zeKernelCreate(module_.get(), &kernel, Into(kernel_));
  if (result != ZE_RESULT_SUCCESS) failCall(result, "zeKernelCreate", textOf(log.get()));
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  ZE_CALL(zeKernelGetProperties, handle(), &properties);
  return properties;
}

std::string Kernel::nativeBinary() {
  size_t size = 0;
  ZE_CALL(zeModuleGetNativeBinary, module_.get(), &size, nullptr);
  std::string binary(size, '\0');
  ZE_CALL(zeModuleGetNativeBinary, module_.get(), &size, reinterpret_cast<uint8_t*>(binary.data()));
  return binary;
}

uint32_t Kernel::residentBlocks(uint32_t threads, uint32_t dynamicSharedBytes) {
  const DeviceInfo& info = context_.properties().info;
  if (!context_.properties().gpu.knowsOccupancy)
    return estimateResidentBlocks(info, threads, sharedBytesOfLaunch(info, layout_, dynamicSharedBytes));
  std::scoped_lock lock(mutex_);
  setShape(threads, dynamicSharedBytes);
  uint32_t blocks = 0;
  ZE_CALL(zeKernelSuggestMaxCooperativeGroupCount, handle(), &blocks);
  return blocks;
}

std::unique_lock<std::mutex> Kernel::prepare(const Launch& launch, std::span<const std::byte> firstArgument) {
  std::unique_lock lock(mutex_);
  setShape(launch.threads, launch.dynamicSharedBytes);
  ZE_CALL(zeKernelSetArgumentValue, handle(), 0, firstArgument.size(), firstArgument.data());
  return lock;
}

void Kernel::setShape(uint32_t threads, uint32_t dynamicSharedBytes) {
  if (threads != threads_) {
    // A block is flat, unless the kernel asks for another shape of the same threads.
    abi::Dim3 shape = requiredShape_.volume() == threads ? requiredShape_ : abi::Dim3{threads};
    ZE_CALL(zeKernelSetGroupSize, handle(), shape.x, shape.y, shape.z);
    threads_ = threads;
  }
  // A work-group argument cannot be empty.
  uint32_t sharedBytes = std::max(sharedBytesOfLaunch(context_.properties().info, layout_, dynamicSharedBytes), 1U);
  if (layout_.sharedArgument && sharedBytes != sharedBytes_) {
    ZE_CALL(zeKernelSetArgumentValue, handle(), 1, sharedBytes, nullptr);
    sharedBytes_ = sharedBytes;
  }
}

}  // namespace ferry::runtime::level_zero
