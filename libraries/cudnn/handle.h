#pragma once

#include "libraries/cudnn/entry.h"

struct cudnnContext {
  CUcontext context;
  CUstream stream = nullptr;
  struct cublasContext* blas = nullptr;  // In the same stream.
};

namespace ferry::cudnn {

using Handle = cudnnContext;

constexpr int kLibraryVersion = 91002;  // 10000 major + 100 minor + patch

// Checks a handle, and gives its context to a thread that has none.
Handle& use(cudnnHandle_t handle);

}  // namespace ferry::cudnn
