#include "driver/kernel/function.h"

#include <algorithm>

#include "driver/kernel/library.h"
#include "support/numbers.h"
#include "support/settings.h"

namespace ferry::driver {
namespace {

// Each shape costs a translation. A kernel that has been launched in this many gets the general variant for the rest.
constexpr size_t kMaxSpecializedShapes = 4;

// Host code chooses kernels by the device's capability, and `#if __CUDA_ARCH__` may leave that choice empty in PTX for
// a newer one. A kernel with no parameters is more likely to be empty on purpose.
void warnIfLeftEmpty(const abi::KernelFacts& kernel, const abi::ModuleFacts& module) {
  const uint32_t reported = settings().computeCapability;
  if (!kernel.isEmpty() || kernel.parameters.empty() || module.architecture <= reported) return;
  log(LogLevel::Warning,
      format("kernel {0} is empty in its PTX, which is for sm_{1}, so results may be wrong. Rebuild it "
             "with -gencode arch=compute_{2},code=compute_{2}",
             kernel.name, module.architecture, reported));
}

}  // namespace

int KernelSettings::get(CUfunction_attribute which) const {
  require(static_cast<unsigned>(which) < CU_FUNC_ATTRIBUTE_MAX, "the attribute is unknown");
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return static_cast<int>(maxThreads());
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(kernel_.sharedBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(kernel_.constBytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(kernel_.localBytes);
    // Programs work out block sizes from this, and registers never limit a block here: say what the largest may have.
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return kRegistersPerBlock / abi::kMaxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return static_cast<int>(module_.architecture);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return static_cast<int>(ferry::settings().computeCapability);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return static_cast<int>(maxDynamicSharedBytes());
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return lookUp(&KernelSettings::carveout_).value_or(CU_SHAREDMEM_CARVEOUT_DEFAULT);
    default: return 0;
  }
}

void KernelSettings::set(CUfunction_attribute which, int value) {
  std::lock_guard lock(mutex_);
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(value >= 0 && uint64_t{kernel_.sharedBytes} + value <= device_.maxSharedBytesPerBlock(),
            "the device has less shared memory than that");
    maxDynamicSharedBytes_ = value;
  } else if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED,
            "a carve-out is a percentage");
    carveout_ = value;
  } else {
    require(isWithin(which, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                     CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
            "the attribute is unknown or cannot be set");
    require(value == 0, "the device has no clusters", CUDA_ERROR_NOT_SUPPORTED);
  }
}

void KernelSettings::inherit(std::shared_ptr<const KernelSettings> fallback) {
  std::lock_guard lock(mutex_);
  fallback_ = std::move(fallback);
}

std::optional<int> KernelSettings::lookUp(Setting setting) const {
  std::lock_guard lock(mutex_);
  return this->*setting || !fallback_ ? this->*setting : fallback_->lookUp(setting);
}

uint32_t KernelSettings::maxThreads() const {
  auto bound = kernel_.requiredThreads ? kernel_.requiredThreads : kernel_.maxThreads;
  return static_cast<uint32_t>(std::min<uint64_t>(device_.maxThreadsPerBlock(), bound ? bound->volume() : UINT64_MAX));
}

uint32_t KernelSettings::maxDynamicSharedBytes() const {
  uint32_t plain = device_.sharedBytesPerBlock();
  return lookUp(&KernelSettings::maxDynamicSharedBytes_).value_or(plain - std::min(plain, kernel_.sharedBytes));
}

Function::Function(std::shared_ptr<Module> module, const abi::KernelFacts& facts)
    : module(std::move(module)), facts(facts), settings(this->module->context->device, this->module->facts(), facts) {}

std::shared_ptr<const BuiltKernel> Function::build(std::optional<abi::Dim3> block, uint32_t dynamicSharedBytes,
                                                   bool splitGrid) {
  Built built = select(block, dynamicSharedBytes, splitGrid, false);
  std::optional<CompileStalls::Scope> stall;
  if (built->pending()) stall.emplace();
  built->native();
  return built;
}

std::shared_ptr<const BuiltKernel> Function::startBuilding(abi::Dim3 block, uint32_t dynamicSharedBytes,
                                                           bool splitGrid) {
  // Events leave a compile out of their time only if their own thread waits for it.
  if (thisThread().timedStream) return build(block, dynamicSharedBytes, splitGrid);
  return select(block, dynamicSharedBytes, splitGrid, true);
}

const Function::Built& Function::select(std::optional<abi::Dim3> block, uint32_t dynamicSharedBytes, bool splitGrid,
                                        bool mayFinishLater) {
  const uint32_t hardwareBytes = module->context->device.info().sharedBytesPerBlock;
  abi::Variant variant{block, splitGrid, static_cast<uint32_t>(module->context->limit(CU_LIMIT_STACK_SIZE))};
  auto fits = [&](uint32_t staticBytes) {
    return !dynamicSharedBytes || staticBytes + dynamicSharedBytes <= hardwareBytes;
  };
  // Only a build tells how much Ferry itself needs.
  if (fits(facts.sharedBytes)) {
    const Built& built = variantOf(variant, mayFinishLater);
    if (!built->layout.sharedArgument || fits(built->layout.staticSharedBytes)) return built;
  }
  variant.splitGrid = true;
  variant.sharedOverflowStart = hardwareBytes;
  return variantOf(variant, mayFinishLater);
}

const Function::Built& Function::variantOf(const abi::Variant& variant, bool mayFinishLater) {
  const Built* built = latest_;
  if (!built || (*built)->variant != variant) latest_ = built = &findOrBuild(variant, mayFinishLater);
  return *built;
}

const Function::Built& Function::findOrBuild(abi::Variant variant, bool mayFinishLater) {
  std::unique_lock lock(mutex_);
  if (!variants_.contains(variant) && variants_.size() >= kMaxSpecializedShapes && !facts.requiredThreads)
    variant.block.reset();
  std::optional<std::promise<Built>> promise;
  if (!variants_.contains(variant)) variants_.emplace(variant, promise.emplace().get_future());
  std::shared_future<Built> result = variants_.at(variant);
  lock.unlock();

  std::optional<CompileStalls::Scope> stall;
  if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) stall.emplace();
  if (!promise) return result.get();
  try {
    warnIfLeftEmpty(facts, module->code->facts());
    promise->set_value(BuiltKernel::make(module, facts, variant, mayFinishLater));
    return result.get();
  } catch (...) {
    // The user hears of a failure once. Later launches only get its result.
    Outcome outcome = currentFailure();
    promise->set_exception(std::make_exception_ptr(Refusal(outcome.result, outcome.message)));
    if (mayPass(outcome)) {
      lock.lock();
      variants_.erase(variant);
    }
    throw;
  }
}

uint32_t Function::blocksThatFit(uint64_t threads, uint64_t dynamicSharedBytes) const {
  if (threads > settings.maxThreads() || dynamicSharedBytes > settings.maxDynamicSharedBytes()) return 0;
  const runtime::DeviceInfo& info = module->context->device.info();
  uint64_t byThreads = info.threadsPerMultiprocessor / alignUp(threads, abi::kWarpSize);
  const uint64_t sharedBytes =
      std::clamp<uint64_t>(facts.sharedBytes + dynamicSharedBytes, 1, info.sharedBytesPerBlock);
  uint64_t byShared = info.sharedBytesPerBlock / sharedBytes;
  return static_cast<uint32_t>(std::min<uint64_t>({kMaxBlocksPerMultiprocessor, byThreads, byShared}));
}

uint32_t Function::blocksPerMultiprocessor(abi::Dim3 block, uint64_t dynamicSharedBytes) {
  uint32_t fit = blocksThatFit(block.volume(), dynamicSharedBytes);
  const runtime::DeviceInfo& info = module->context->device.info();
  // Answering here saves a build, in a shape that may never be launched.
  if (fit <= 1 || info.oneBlockPerMultiprocessor) return std::min(fit, 1U);
  uint32_t resident =
      build(facts.requiredThreads.value_or(block))
          ->native()
          .residentBlocks(static_cast<uint32_t>(block.volume()), static_cast<uint32_t>(dynamicSharedBytes));
  return std::clamp(resident / info.multiprocessors, 1u, fit);
}

std::shared_ptr<Function> findFunction(CUfunction handle, Context* context) {
  auto number = std::bit_cast<uint64_t>(handle);
  auto& recent = thisThread().functions;
  const std::weak_ptr<Function>* seen = recent.find(number);
  std::shared_ptr<Function> function = seen ? seen->lock() : nullptr;
  if (function && !function->withdrawn() && function->module->context.get() == context) return function;

  function = tryFind<Function>(handle);
  if (!function) {
    auto kernel = find<LibraryKernel>(reinterpret_cast<CUkernel>(handle));
    function = kernel->functionIn(context ? context->shared_from_this() : currentContext());
  }
  recent.add(number, 1, function);
  return function;
}

}  // namespace ferry::driver
