#pragma once

#include "libraries/cublas/entry.h"

struct cublasContext : ferry::cublas::Queue {
  CUcontext context;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  // These allow shortcuts, which the kernels do not take.
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int multiprocessorTarget = 0;
};

namespace ferry::cublas {

using Handle = cublasContext;

// Each library defines its own, as 10000 major + 100 minor + patch.
extern const int kLibraryVersion;

// Checks a handle, and gives its context to a thread that has none.
Handle& use(cublasHandle_t handle);

}  // namespace ferry::cublas
