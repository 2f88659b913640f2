// Runs a routine of cuBLAS for cuBLASXt, on copies of matrices that may be on the host or on any device.
#pragma once

#include <tuple>
#include <vector>

#include "libraries/common/device_buffer.h"
#include "libraries/common/devices.h"
#include "libraries/cublas/xt_handle.h"

namespace ferry::cublas::xt {

// A matrix M of the caller's, for which op(M) is `rows` by `columns`.
struct Input {
  Address address;
  Size lead, rows, columns;
  cublasOperation_t operation = CUBLAS_OP_N;
};

// It is read too.
struct Result : Input {};

class Staging {
 public:
  // If alpha is zero the inputs are not read, and may be null.
  Staging(cublasXtHandle_t handle, Type type, const void* alpha, Type alphaType);

  // Each Input or Result becomes two arguments: the address and the leading dimension of its copy.
  template <class Routine, class... Arguments>
  void run(Routine routine, const Arguments&... arguments) {
    std::apply(routine, std::tuple_cat(std::tuple(&blas_), stage(arguments)...));
    finish();
  }

 private:
  using Staged = std::tuple<Address, Size>;

  template <class T>
  static std::tuple<T> stage(const T& argument) {
    return argument;
  }
  Staged stage(const Input& input) { return copyIn(input, readsInputs_); }
  Staged stage(const Result& result);

  Staged copyIn(Input matrix, bool isRead);
  void finish() const;
  size_t bytesOfColumn(Size rows) const;

  Handle& blas_;
  ContextScope scope_;
  Type type_;
  bool readsInputs_;
  std::vector<DeviceBuffer> copies_;
  Result result_{};
  Address resultCopy_ = 0;
};

}  // namespace ferry::cublas::xt
