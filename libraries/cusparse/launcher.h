// Runs the kernels, in a handle's stream.
#pragma once

#include "libraries/cusparse/entry.h"

namespace ferry::cusparse {

// Refuses a type whose size Ferry does not know.
Values valuesAt(Address base, Type type);

// The type that a call computes in, if it names none.
Type computeTypeFor(Type stored);

constexpr Size kMostBatches = 65535;  // A grid's y.

class Launcher {
 public:
  // The type is of the scalars, and says which kernels compute.
  explicit Launcher(Handle handle, Type type = CUDA_R_32F);

  CUstream stream() const { return handle_.stream; }
  bool hasScalarsOnHost() const { return handle_.pointerMode == CUSPARSE_POINTER_MODE_HOST; }
  Size bytesOfSum() const { return sums_.bytes; }
  Scalar scalarAt(const void* pointer) const;
  Scalar fetchScalar(const void* pointer) const;  // Waits for one that is on the device.
  Scalar one() const;

  // Refuses values that those kernels cannot read, or write.
  void requireTypes(std::initializer_list<Values> inputs, const Values& output) const;

  void compute(const char* family, Size threads, const void* argument, Size batches = 1) const;
  // Runs a kernel that takes values of any type.
  void arrange(const char* family, Size threads, const void* argument) const;

  // These wait for the stream.
  void download(void* target, Address source, size_t bytes) const;
  Size sizeAt(Address array, Size index) const;

 private:
  void launch(const char* family, const char* suffix, Size threads, const void* argument, Size batches) const;

  const cusparseContext& handle_;
  Values scalars_, sums_;
};

}  // namespace ferry::cusparse
