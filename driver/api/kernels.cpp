// Launching kernels, their attributes, and occupancy.
#include <cstring>

#include "driver/api/api.h"
#include "driver/images/reference.h"
#include "driver/kernel/library.h"
#include "driver/stream/command.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

void getParameter(const abi::KernelFacts& kernel, size_t index, size_t* offset, size_t* bytes) {
  require(index < kernel.parameters.size(), "the kernel has no such parameter");
  required(offset) = kernel.parameters[index].offset;
  setIfWanted(bytes, kernel.parameters[index].size);
}

void checkCachePreference(CUfunc_cache preference) {
  require(isWithin(preference, CU_FUNC_CACHE_PREFER_NONE, CU_FUNC_CACHE_PREFER_EQUAL), "the preference is unknown");
}

abi::Dim3 flatBlock(int threads) {
  require(threads > 0, "the block is empty");
  return {static_cast<uint32_t>(threads)};
}

void submitLaunch(Stream& stream, const CUlaunchConfig& c, CUfunction function, void** kernelParams, void** extra) {
  std::vector<std::byte>& storage = thisThread().parameterStorage;
  Launch launch =
      prepareLaunch(findFunction(function, &stream.context()), {c.gridDimX, c.gridDimY, c.gridDimZ},
                    {c.blockDimX, c.blockDimY, c.blockDimZ}, c.sharedMemBytes, kernelParams, extra, std::move(storage));
  // These events may fire as late as the kernel's end, and here they do.
  std::vector<std::shared_ptr<Event>> events;
  for (const CUlaunchAttribute& attribute : requiredArray(c.attrs, c.numAttrs)) {
    switch (attribute.id) {
      case CU_LAUNCH_ATTRIBUTE_IGNORE: break;
      case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
        events.push_back(find<Event>(attribute.value.programmaticEvent.event));
        break;
      case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
        events.push_back(find<Event>(attribute.value.launchCompletionEvent.event));
        break;
      default: setLaunchAttribute(launch, attribute.id, attribute.value);
    }
  }
  submit(stream, launch);
  storage = std::move(launch.parameters);
  for (const auto& event : events) api::eventRecord(event->handle(), c.hStream);
}

}  // namespace

void api::funcGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  required(value) = findFunction(function)->settings.get(which);
}

void api::funcSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  findFunction(function)->settings.set(which, value);
}

void api::funcSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  findFunction(function);
  checkCachePreference(preference);
}

void api::funcSetSharedMemConfig(CUfunction function, CUsharedconfig banks) {
  findFunction(function);
  ctxSetSharedMemConfig(banks);
}

void api::funcGetModule(CUmodule* module, CUfunction function) {
  required(module) = findFunction(function)->module->handle();
}

void api::funcGetName(const char** name, CUfunction function) {
  required(name) = findFunction(function)->facts.name.c_str();
}

void api::funcGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  getParameter(findFunction(function)->facts, index, offset, bytes);
}

void api::funcIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  required(state) =
      findFunction(function)->isBuilt() ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
}

void api::funcLoad(CUfunction handle) {
  auto function = findFunction(handle);
  if (!function->isBuilt()) function->build(function->facts.requiredThreads);
}

void api::kernelGetFunction(CUfunction* function, CUkernel kernel) {
  required(function) = find<LibraryKernel>(kernel)->functionIn(currentContext())->handle();
}

void api::kernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  required(library) = find<LibraryKernel>(kernel)->library->handle();
}

void api::kernelGetName(const char** name, CUkernel kernel) {
  required(name) = find<LibraryKernel>(kernel)->facts.name.c_str();
}

void api::kernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  getParameter(find<LibraryKernel>(kernel)->facts, index, offset, bytes);
}

void api::kernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel, CUdevice device) {
  required(value) = find<LibraryKernel>(kernel)->settingsOn(findDevice(device)).get(which);
}

void api::kernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel, CUdevice device) {
  find<LibraryKernel>(kernel)->settingsOn(findDevice(device)).set(which, value);
}

void api::kernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice device) {
  find<LibraryKernel>(kernel);
  findDevice(device);
  checkCachePreference(preference);
}

void api::launchKernelEx(const CUlaunchConfig* configuration, CUfunction function, void** kernelParams, void** extra) {
  const CUlaunchConfig& c = required(configuration);
  auto stream = findStream(c.hStream);
  try {
    submitLaunch(*stream, c, function, kernelParams, extra);
  } catch (...) {
    spoilCapture(*stream);
    throw;
  }
}

void api::launchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                       unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** kernelParams,
                       void** extra) {
  CUlaunchConfig configuration{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream};
  launchKernelEx(&configuration, function, kernelParams, extra);
}

void api::launchCooperativeKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                                  unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                                  void** kernelParams) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  CUlaunchConfig configuration{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, &cooperative, 1};
  launchKernelEx(&configuration, function, kernelParams, nullptr);
}

// The calls from before cuLaunchKernel, which build a launch up in the function itself.

void api::funcSetBlockShape(CUfunction handle, int x, int y, int z) {
  auto function = findFunction(handle);
  require(x > 0 && y > 0 && z > 0, "the block is empty");
  std::lock_guard lock(function->prepared.mutex);
  function->prepared.block = {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

void api::funcSetSharedSize(CUfunction handle, unsigned bytes) {
  auto function = findFunction(handle);
  std::lock_guard lock(function->prepared.mutex);
  function->prepared.dynamicSharedBytes = bytes;
}

void api::paramSetSize(CUfunction handle, unsigned bytes) {
  auto function = findFunction(handle);
  require(bytes <= abi::kMaxParameterBytes, "the size is too large");
  std::lock_guard lock(function->prepared.mutex);
  function->prepared.parameterBytes = bytes;
}

// A kernel sees all of its module's references anyway.
void api::paramSetTexRef(CUfunction function, int unit, CUtexref texture) {
  findFunction(function);
  find<TextureReference>(texture);
  require(unit == CU_PARAM_TR_DEFAULT, "the texture unit must be CU_PARAM_TR_DEFAULT");
}

void api::paramSetv(CUfunction handle, int offset, void* value, unsigned bytes) {
  auto function = findFunction(handle);
  require(offset >= 0 && uint64_t{bytes} + offset <= abi::kMaxParameterBytes, "the parameter lies outside the block");
  std::lock_guard lock(function->prepared.mutex);
  function->prepared.parameters.resize(abi::kMaxParameterBytes);
  std::ranges::copy(requiredArray(static_cast<std::byte*>(value), bytes),
                    function->prepared.parameters.begin() + offset);
}

void api::paramSeti(CUfunction function, int offset, unsigned value) {
  paramSetv(function, offset, &value, sizeof value);
}

void api::paramSetf(CUfunction function, int offset, float value) { paramSetv(function, offset, &value, sizeof value); }

void api::launchGridAsync(CUfunction handle, int width, int height, CUstream stream) {
  auto function = findFunction(handle);
  Function::Prepared& prepared = function->prepared;
  std::lock_guard lock(prepared.mutex);
  prepared.parameters.resize(abi::kMaxParameterBytes);
  size_t bytes = std::min<size_t>(prepared.parameterBytes, function->facts.parameterBytes);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, prepared.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  launchKernel(handle, width, height, 1, prepared.block.x, prepared.block.y, prepared.block.z,
               prepared.dynamicSharedBytes, stream, nullptr, extra);
}

void api::launchGrid(CUfunction function, int width, int height) { launchGridAsync(function, width, height, nullptr); }

void api::launch(CUfunction function) { launchGrid(function, 1, 1); }

void api::occupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                             size_t sharedBytes, unsigned flags) {
  requireFlags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  required(blocks) = static_cast<int>(findFunction(function)->blocksPerMultiprocessor(flatBlock(threads), sharedBytes));
}

void api::occupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t sharedBytes) {
  occupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, sharedBytes, CU_OCCUPANCY_DEFAULT);
}

void api::occupancyMaxPotentialBlockSizeWithFlags(int* minGrid, int* bestThreads, CUfunction handle,
                                                  CUoccupancyB2DSize sharedBytesFor, size_t sharedBytes, int limit,
                                                  unsigned flags) {
  requireFlags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  require(limit >= 0, "the limit is negative");
  auto function = findFunction(handle);
  required(minGrid) = required(bestThreads) = 0;
  uint32_t most = function->settings.maxThreads(), bestResident = 0;
  if (limit) most = std::min<uint32_t>(most, limit);
  size_t bestSharedBytes = 0;
  for (uint32_t warps = divideRoundingUp(most, abi::kWarpSize); warps > 0; --warps) {
    uint32_t threads = std::min(most, warps * abi::kWarpSize);
    size_t bytes = sharedBytesFor ? sharedBytesFor(static_cast<int>(threads)) : sharedBytes;
    uint32_t resident = threads * function->blocksThatFit(threads, bytes);
    if (resident <= bestResident) continue;
    bestResident = resident;
    bestSharedBytes = bytes;
    *bestThreads = static_cast<int>(threads);
  }
  if (!bestResident) return;
  *minGrid = static_cast<int>(function->blocksPerMultiprocessor(flatBlock(*bestThreads), bestSharedBytes) *
                              function->module->context->device.info().multiprocessors);
}

void api::occupancyMaxPotentialBlockSize(int* minGrid, int* bestThreads, CUfunction function,
                                         CUoccupancyB2DSize sharedBytesFor, size_t sharedBytes, int limit) {
  occupancyMaxPotentialBlockSizeWithFlags(minGrid, bestThreads, function, sharedBytesFor, sharedBytes, limit,
                                          CU_OCCUPANCY_DEFAULT);
}

void api::occupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction handle, int blocks, int threads) {
  auto function = findFunction(handle);
  require(blocks > 0 && static_cast<uint32_t>(blocks) <= function->blocksPerMultiprocessor(flatBlock(threads), 0),
          "that many blocks do not fit a multiprocessor");
  uint32_t share = function->module->context->device.info().sharedBytesPerBlock / blocks;
  required(bytes) = std::min(share - function->facts.sharedBytes, function->settings.maxDynamicSharedBytes());
}

}  // namespace ferry::driver
