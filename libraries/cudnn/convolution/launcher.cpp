#include "libraries/cudnn/convolution/launcher.h"

#include <algorithm>

#include "support/format.h"
#include "support/numbers.h"

FERRY_KERNEL_SET(convolutionKernels)

namespace ferry::cudnn::convolution {
namespace {

constexpr size_t kWorkspaceAlignment = 256;

CUkernel convolutionKernel(const std::string& name) {
  CUkernel kernel = convolutionKernels.find(name);
  require(kernel, Cause::Internal);
  return kernel;
}

}  // namespace

Launcher::Launcher(Arithmetic arithmetic, std::optional<Workplace> workplace)
    : arithmetic_(arithmetic), workplace_(workplace) {}

Address Launcher::take(size_t bytes) {
  if (bytes == 0) return 0;
  const size_t offset = usedBytes_;
  usedBytes_ += alignUp(bytes, kWorkspaceAlignment);
  mostBytes_ = std::max(mostBytes_, usedBytes_ + kWorkspaceAlignment);  // The workspace may need aligning too.
  if (!workplace_) return 0;
  const auto [stream, workspace, workspaceBytes] = *workplace_;
  const Address address = alignUp(workspace, kWorkspaceAlignment) + offset;
  if (workspace && address - workspace + bytes <= workspaceBytes) return address;
  return allocations_.emplace_back(stream, bytes).address();
}

Images Launcher::pack(const Images& source, Point origin, Point area, int length) {
  const int elementBytes = arithmetic_.inputBytes;
  Images target{.channels = {groupsOf(source.channels.size, length) * length, 1}};
  Size stride = target.channels.size;
  for (int i = 0; i < 4; ++i) {
    target.pixels[i] = {i < 3 ? area[i] : source.pixels[i].size, stride};
    if (1.0 * stride * target.pixels[i].size > UINT32_MAX)
      refuse("a convolution of a padded tensor with 2^32 elements");
    stride *= target.pixels[i].size;
  }
  target.groups = {source.groups.size, stride};
  target.base = take(source.groups.size * stride * elementBytes);
  if (!workplace_) return target;

  // Threads run along whichever of the source's dimensions is contiguous. Two at least fill a sector of the target.
  const Size chunks = target.channels.size / arithmetic_.chunkLength();
  const Size threadsPerPixel = source.channels.stride == 1 ? chunks : std::min<Size>(chunks, 2);
  Packing packing{.source = source.base + source.offset * elementBytes,
                  .target = target.base,
                  .groupStride = source.groups.stride,
                  .channelStride = source.channels.stride,
                  .radix = radixOf(target.pixels),
                  .groups = static_cast<unsigned>(source.groups.size),
                  .pixels = static_cast<unsigned>(target.pixelCount()),
                  .channels = static_cast<unsigned>(source.channels.size),
                  .chunks = static_cast<unsigned>(chunks),
                  .threadsPerPixel = threadsPerPixel,
                  .isInChunks = source.hasRuns(length, elementBytes)};
  for (int i = 0; i < 4; ++i) packing.strides[i] = source.pixels[i].stride;
  for (int i = 0; i < 3; ++i) packing.origin[i] = origin[i], packing.sizes[i] = source.pixels[i].size;
  constexpr Size kMostBlocks = 65535, kChunksPerThread = 4;
  const abi::Dim3 grid{
      static_cast<uint32_t>(groupsOf(target.pixelCount() * threadsPerPixel, kProductThreads)),
      static_cast<uint32_t>(std::min(kMostBlocks, groupsOf(chunks, threadsPerPixel * kChunksPerThread))),
      static_cast<uint32_t>(std::min(kMostBlocks, source.groups.size))};
  launchKernel(convolutionKernel(format("pack_{}", elementBytes)), {grid, {kProductThreads}}, workplace_->stream,
               &packing);
  return target;
}

void Launcher::run(const std::string& kernel, const Schedule& schedule, WindowProduct arguments) {
  const size_t before = mark(), bytes = schedule.scratchBytes();
  const Address scratch = take(bytes);
  if (workplace_)
    schedule.run(convolutionKernel(kernel), &arguments, arguments.product, {workplace_->stream, scratch, bytes});
  release(before);
}

}  // namespace ferry::cudnn::convolution
