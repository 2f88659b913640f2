// Products of plain matrices, for cuBLAS and cuBLASLt.
#pragma once

#include "libraries/common/products/schedule.h"

namespace ferry::libraries {

// D = epilogue(A B), where A is m by k, B is k by n, and the epilogue is not nested.
struct Gemm {
  Arithmetic arithmetic;
  Extents extents;
  Matrix a, b;
  Epilogue epilogue;
  bool maySplit = true;  // Only a product that is split along k needs scratch memory.
};

// How much workspace keeps `runGemm` from allocating.
size_t gemmScratchBytes(const Gemm& gemm);

void runGemm(const Gemm& gemm, const Workplace& workplace);

// For sides of any length, which it cuts into parts that the kernels can index. The epilogue must be alpha and beta
// alone.
void runGemmInParts(const Gemm& gemm, const Workplace& workplace, Size longestSide = Size{1} << 30);

}  // namespace ferry::libraries
