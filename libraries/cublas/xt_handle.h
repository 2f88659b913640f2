#pragma once

#include "libraries/cublas/handle.h"

struct cublasXtContext {
  cublasContext blas;  // On the device that does all the work.
  // Hints, which are only stored.
  int blockLength = 1024;
  cublasXtPinnedMemMode_t pinning = CUBLASXT_PINNING_DISABLED;
};

namespace ferry::cublas::xt {

inline cublasXtContext& checked(cublasXtHandle_t handle) {
  require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
  return *handle;
}

}  // namespace ferry::cublas::xt
