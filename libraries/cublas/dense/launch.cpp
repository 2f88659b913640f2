#include "libraries/cublas/dense/launch.h"

#include <algorithm>
#include <optional>

#include "libraries/common/products/gemm.h"
#include "support/format.h"

FERRY_KERNEL_SET(cublasKernels)

namespace ferry::cublas {
namespace {

CUkernel findKernel(const char* family, Type input, Type output) {
  const char *inputName = infoOf(input).name, *outputName = infoOf(output).name;
  CUkernel kernel = cublasKernels.find(format("{}_{}_{}", family, inputName, outputName));
  if (!kernel) refuse(format("this cuBLAS call from {} to {}", inputName, outputName));
  return kernel;
}

// None for the types that have kernels of cuBLAS's own.
std::optional<Arithmetic> arithmeticOf(Type input, Type output, bool mayRound) {
  if (output != input && output != infoOf(input).wide) return {};
  switch (input) {
    case CUDA_R_16F: return kF16;
    case CUDA_R_16BF: return kBf16;
    case CUDA_R_32F: return mayRound ? fastestForF32() : kF32;
    case CUDA_R_8I: return output == CUDA_R_32I ? std::optional(kI8) : std::nullopt;
    default: return {};
  }
}

void launch(const Queue& queue, CUkernel kernel, Operands operands, Size blocks, Size batches,
            uint32_t threads = kBlockThreads) {
  constexpr Size kMostBlocks = INT32_MAX, kMostBatches = 65535;  // A grid's x and y.
  require(blocks <= kMostBlocks, Cause::NotSupported);
  for (; blocks > 0 && operands.firstBatch < batches; operands.firstBatch += kMostBatches) {
    const auto count = static_cast<uint32_t>(std::min(kMostBatches, batches - operands.firstBatch));
    launchKernel(kernel, {{static_cast<uint32_t>(blocks), count}, {threads}}, queue.stream, &operands);
  }
}

}  // namespace

void runProduct(const Queue& queue, Type input, Type output, const Operands& operands, Size batches, bool mayRound) {
  if (!operands.aStructure.isFull()) {
    launch(queue, findKernel("bandv", input, output), operands, groupsOf(operands.m, kGemvRows), batches);
  } else if (const auto arithmetic = arithmeticOf(input, output, mayRound);
             arithmetic && operands.cStructure.isFull()) {
    const Epilogue epilogue{.d = {operands.c},
                            .c = {operands.c},
                            .alpha = operands.alpha,
                            .beta = operands.beta,
                            .isWide = output != input};
    runGemmInParts({*arithmetic, {operands.m, operands.n, operands.k, batches}, operands.a, operands.b, epilogue},
                   {queue.stream, queue.workspace, queue.workspaceBytes});
  } else if (operands.m == 1 && operands.n > 1) {
    Operands flipped = operands;
    flipped.a = transposed(operands.b), flipped.b = transposed(operands.a), flipped.c = transposed(operands.c);
    std::swap(flipped.m, flipped.n);
    runProduct(queue, input, output, flipped, batches);
  } else if (operands.n == 1) {
    launch(queue, findKernel("gemv", input, output), operands, groupsOf(operands.m, kGemvRows), batches);
  } else {
    Size tiles = groupsOf(operands.m, kTileSize) * groupsOf(operands.n, kTileSize);
    launch(queue, findKernel("gemm", input, output), operands, tiles, batches);
  }
}

void runMap(const Queue& queue, Type type, const Operands& operands, Size batches) {
  launch(queue, findKernel("map", type, type), operands, groupsOf(operands.m * operands.n, kBlockThreads), batches);
}

void runSolve(const Queue& queue, Type type, const Operands& operands, Size batches) {
  launch(queue, findKernel("solve", type, type), operands, groupsOf(operands.n, kBlockThreads), batches);
}

void runKernel(const Queue& queue, const char* family, Type type, const Operands& operands, Size blocks, Size batches,
               uint32_t threads) {
  launch(queue, findKernel(family, type, type), operands, blocks, batches, threads);
}

void runReduction(const Queue& queue, Type type, Operands operands, void* result, size_t resultBytes) {
  constexpr int kLeastPerThread = 8;
  require(result);
  CUkernel kernel = findKernel("reduce", type, type);
  bool isForHost = queue.pointerMode == CUBLAS_POINTER_MODE_HOST;
  // One block of the second pass takes a partial result in each thread.
  Size blocks = std::clamp<Size>(groupsOf(operands.m, kBlockThreads * kLeastPerThread), 1, kBlockThreads);
  const Scratch scratch(queue.stream, blocks > 1 || isForHost ? (blocks + 1) * kPartialBytes : 0, queue.workspace,
                        queue.workspaceBytes);
  operands.partials = scratch.address() + kPartialBytes;
  operands.c.base = isForHost ? scratch.address() : reinterpret_cast<Address>(result);
  operands.indexBytes = static_cast<int>(resultBytes);
  launch(queue, kernel, operands, blocks, 1);
  operands.k = blocks;
  if (blocks > 1) launch(queue, kernel, operands, 1, 1);
  if (!isForHost) return;
  check(cuMemcpyDtoHAsync(result, scratch.address(), resultBytes, queue.stream));
  check(cuStreamSynchronize(queue.stream));
}

}  // namespace ferry::cublas
