// From the arguments of a launch call to the kernel ABI of abi/kernel.h.
#include "driver/kernel/launch.h"

#include <algorithm>
#include <cstring>

#include "driver/kernel/child_grids.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

void checkLaunchShape(const Launch& launch) {
  const Function& function = *launch.function;
  for (unsigned axis = 0; axis < 3; ++axis) {
    require(launch.grid[axis] > 0 && launch.grid[axis] <= kMaxGrid[axis], "the grid is empty or too large");
    require(launch.block[axis] > 0 && launch.block[axis] <= kMaxBlock[axis], "the block is empty or too large");
  }
  require(launch.block.volume() <= function.settings.maxThreads(), "the block has more threads than the kernel allows");
  require(launch.block == function.facts.requiredThreads.value_or(launch.block),
          "the block differs from the kernel's .reqntid");
  require(!launch.dynamicSharedBytes || launch.dynamicSharedBytes <= function.settings.maxDynamicSharedBytes(),
          "the dynamic shared memory exceeds CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES");
}

std::span<const std::byte> bufferIn(void** extra) {
  const std::byte* buffer = nullptr;
  const size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else {
      require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE, "a key in `extra` is unknown");
      size = static_cast<const size_t*>(extra[1]);
    }
  }
  return requiredArray(buffer, size ? *size : 0);
}

void packParameters(std::vector<std::byte>& block, const abi::KernelFacts& kernel, void** kernelParams, void** extra) {
  require(!kernelParams || !extra, "parameters come from both `kernelParams` and `extra`");
  block.assign(kernel.parameterBytes, {});
  if (extra) {
    std::span<const std::byte> buffer = bufferIn(extra);
    require(buffer.size() <= block.size(), "the buffer is larger than the kernel's parameters",
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    require(!buffer.empty() || block.empty(), "`extra` holds no parameters");
    std::ranges::copy(buffer, block.begin());
    return;
  }
  for (const abi::Parameter& parameter : kernel.parameters) {
    require(kernelParams && *kernelParams, "a parameter is missing");
    std::memcpy(block.data() + parameter.offset, *kernelParams++, parameter.size);
  }
}

void checkCooperative(const Launch& launch, const BuiltKernel& kernel, const runtime::Launch& shape) {
  const runtime::DeviceInfo& info = launch.function->module->context->device.info();
  require(info.cooperativeLaunch, "the device has no cooperative launch", CUDA_ERROR_NOT_SUPPORTED);
  uint32_t offered =
      launch.function->blocksPerMultiprocessor(launch.block, launch.dynamicSharedBytes) * info.multiprocessors;
  uint32_t resident = kernel.native().residentBlocks(shape.threads, shape.dynamicSharedBytes);
  require(launch.grid.volume() <= std::min(offered, resident), "the blocks cannot all run at once",
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

// The hidden arguments that are chosen as a launch is queued.
struct LaunchValues {
  abi::Dim3 firstBlock{0, 0, 0};
  Address workspace = 0, timer = 0, overflow = 0, children = 0;
  uint64_t gridId = 0, overflowBytes = 0;
};

uint64_t hiddenValue(abi::Hidden which, const Launch& launch, const LaunchValues& values) {
  constexpr uint64_t kNanosecondsPerMillisecond = 1'000'000;
  const Module& module = *launch.function->module;
  Context& context = *module.context;
  switch (which) {
    case abi::Hidden::GridX: return launch.grid.x;
    case abi::Hidden::GridY: return launch.grid.y;
    case abi::Hidden::GridZ: return launch.grid.z;
    case abi::Hidden::BlockX: return launch.block.x;
    case abi::Hidden::BlockY: return launch.block.y;
    case abi::Hidden::BlockZ: return launch.block.z;
    case abi::Hidden::FirstBlockX: return values.firstBlock.x;
    case abi::Hidden::FirstBlockY: return values.firstBlock.y;
    case abi::Hidden::FirstBlockZ: return values.firstBlock.z;
    case abi::Hidden::SharedOverflow: return values.overflow;
    case abi::Hidden::SharedOverflowBytes: return values.overflowBytes;
    case abi::Hidden::DynamicSharedBytes: return launch.dynamicSharedBytes;
    case abi::Hidden::Variables: return module.variables();
    case abi::Hidden::Status: return context.statusAddress();
    case abi::Hidden::Output:
      context.systemCalls.flush();  // Makes room.
      return context.systemCalls.output(context.limit(CU_LIMIT_PRINTF_FIFO_SIZE));
    case abi::Hidden::Heap: return context.systemCalls.heap(context.limit(CU_LIMIT_MALLOC_HEAP_SIZE));
    case abi::Hidden::Children: return values.children;
    case abi::Hidden::GridWorkspace: return values.workspace;
    case abi::Hidden::GridId: return values.gridId;
    case abi::Hidden::Timer: return values.timer;
    case abi::Hidden::ClockRate:
      return (uint64_t{context.device.info().clockKilohertz} << abi::kClockRateFractionBits) /
             kNanosecondsPerMillisecond;
  }
  fail(Failure::Internal, "the kernel asks for an unknown hidden argument");
}

// The largest piece of so many blocks at most that is whole along each axis but its last.
abi::Dim3 largestPiece(abi::Dim3 grid, uint64_t blocks) {
  auto take = [&](uint32_t extent) {
    const auto taken = static_cast<uint32_t>(std::clamp<uint64_t>(blocks, 1, extent));
    blocks /= extent;
    return taken;
  };
  return {take(grid.x), take(grid.y), take(grid.z)};
}

// Calls `run(first, extent)` for each.
void forEachPiece(abi::Dim3 grid, abi::Dim3 piece, auto run) {
  for (uint32_t z = 0; z < grid.z; z += piece.z) {
    for (uint32_t y = 0; y < grid.y; y += piece.y) {
      for (uint32_t x = 0; x < grid.x; x += piece.x)
        run(abi::Dim3{x, y, z},
            abi::Dim3{std::min(piece.x, grid.x - x), std::min(piece.y, grid.y - y), std::min(piece.z, grid.z - z)});
    }
  }
}

// One launch on the device, as a stream's work.
struct Dispatch {
  std::shared_ptr<const BuiltKernel> kernel;
  std::vector<std::byte> arguments;
  runtime::Launch shape;

  void operator()(runtime::Queue& queue) {
    shape.arguments = arguments;
    queue.launch(kernel->native(), shape);
  }
};

// The largest piece of the grid that the device can launch at once.
abi::Dim3 widestPiece(const Launch& launch) {
  const uint64_t most = launch.function->module->context->device.info().maxThreadsAlongX / launch.block.volume();
  return {static_cast<uint32_t>(std::min<uint64_t>(launch.grid.x, most)), launch.grid.y, launch.grid.z};
}

// The stream waits for the end of its build.
std::shared_ptr<const BuiltKernel> kernelFor(Stream& stream, const Launch& launch) {
  auto kernel =
      launch.function->startBuilding(launch.block, launch.dynamicSharedBytes, widestPiece(launch) != launch.grid);
  if (std::shared_ptr<SyncPoint> built = kernel->pending()) {
    stream.await(std::move(built));
  } else {
    kernel->native();  // Throws if a build has failed in the background.
  }
  return kernel;
}

bool usesDeviceRuntime(const BuiltKernel& kernel) {
  return std::ranges::count(kernel.layout.hidden, abi::Hidden::Children);
}

void queueGrid(Stream& stream, const Launch& launch, std::shared_ptr<const BuiltKernel> kernel, Address children) {
  Context& context = stream.context();
  std::vector<std::byte>& storage = thisThread().argumentStorage;
  Dispatch dispatch{
      std::move(kernel),
      std::move(storage),
      {launch.grid, static_cast<uint32_t>(launch.block.volume()), launch.dynamicSharedBytes, {}, launch.cooperative}};
  const abi::KernelLayout& layout = dispatch.kernel->layout;
  abi::Dim3 piece = widestPiece(launch);

  LaunchValues values{.children = children};
  if (const uint32_t start = dispatch.kernel->variant.sharedOverflowStart; start && layout.sharedArgument) {
    const Buffer& overflow = stream.sharedOverflow();
    const uint64_t sharedBytes = uint64_t{layout.staticSharedBytes} + launch.dynamicSharedBytes;
    values.overflow = overflow.start;
    values.overflowBytes = alignUp<uint64_t>(std::max<uint64_t>(sharedBytes, start + 1) - start, kAllocationAlignment);
    piece = largestPiece(launch.grid, overflow.bytes / values.overflowBytes);
    dispatch.shape.dynamicSharedBytes = start - std::min(start, layout.staticSharedBytes);
  }
  if (launch.cooperative) {
    checkCooperative(launch, *dispatch.kernel, dispatch.shape);
    const Buffer& workspace = stream.gridWorkspace();
    values.workspace = workspace.start;
    stream.onDevice([&workspace](runtime::Queue& queue) { queue.fill(workspace.start, 0, 1, workspace.bytes); });
  }

  std::optional<Timer::Reader> timer;
  if (std::ranges::count(layout.hidden, abi::Hidden::Timer) && !context.device.info().target.has.steadyCounter)
    values.timer = timer.emplace(stream).word();

  launch.function->module->references.prepareLaunch(stream);
  values.gridId = ++context.launches;
  std::vector<std::byte>& arguments = dispatch.arguments;
  arguments.assign(launch.parameters.begin(), launch.parameters.end());
  arguments.resize(layout.argumentBytes());
  forEachPiece(launch.grid, piece, [&](abi::Dim3 first, abi::Dim3 extent) {
    values.firstBlock = first;
    std::byte* next = arguments.data() + layout.hiddenOffset;
    for (abi::Hidden which : layout.hidden) {
      uint64_t value = hiddenValue(which, launch, values);
      next = std::copy_n(reinterpret_cast<const std::byte*>(&value), sizeof value, next);
    }
    dispatch.shape.grid = extent;
    stream.onDevice(dispatch);
  });
  storage = std::move(arguments);
}

}  // namespace

Launch prepareLaunch(std::shared_ptr<Function> function, abi::Dim3 grid, abi::Dim3 block, uint32_t dynamicSharedBytes,
                     void** kernelParams, void** extra, std::vector<std::byte> storage) {
  Launch launch{std::move(function), grid, block, dynamicSharedBytes, std::move(storage)};
  checkLaunchShape(launch);
  packParameters(launch.parameters, launch.function->facts, kernelParams, extra);
  return launch;
}

void setLaunchAttribute(Launch& launch, CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: launch.cooperative = value.cooperative; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      require(std::max({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}) <= 1, "the device has no clusters",
              CUDA_ERROR_NOT_SUPPORTED);
      break;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
      require(!value.deviceUpdatableKernelNode.deviceUpdatable, "kernels cannot update graphs",
              CUDA_ERROR_NOT_SUPPORTED);
      break;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: break;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "a launch has no such attribute");
  }
  launch.hints[id] = value;
}

void queueWork(Stream& stream, const Launch& launch) {
  require(launch.function->module->context.get() == &stream.context(), "the function belongs to another context",
          CUDA_ERROR_INVALID_HANDLE);
  auto kernel = kernelFor(stream, launch);
  if (!usesDeviceRuntime(*kernel)) return queueGrid(stream, launch, std::move(kernel), 0);
  const auto children = ChildGrids::of(stream);
  children->queueParent(stream, launch.function->module,
                        [&] { queueGrid(stream, launch, kernel, children->address()); });
}

bool queueChild(Stream& stream, const Launch& launch, Address children) {
  const auto kernel = kernelFor(stream, launch);
  queueGrid(stream, launch, kernel, children);
  return usesDeviceRuntime(*kernel);
}

}  // namespace ferry::driver
