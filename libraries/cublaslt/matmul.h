// cuBLASLt's descriptors as a Gemm.
#pragma once

#include "libraries/common/products/gemm.h"
#include "libraries/cublaslt/descriptors.h"

namespace ferry::cublas::lt {

// Checks a handle, and gives a context to a thread that has none. A handle may be cuBLAS's, so it is never read.
void enter(cublasLtHandle_t handle);

struct Types {
  cublasComputeType_t compute;
  cudaDataType scale, a, b, c, d;
};

// Refuses types that no kernel has.
Arithmetic arithmeticFor(const Types& types);

// With no addresses and no factors yet. A null `c` has the layout of `d`.
Gemm describeGemm(const Matmul* matmul, const Layout* a, const Layout* b, const Layout* c, const Layout* d);

// The most workspace that it can use, however its matrices are aligned.
size_t workspaceFor(Gemm gemm);

}  // namespace ferry::cublas::lt
