#include "libraries/cublas/xt_staging.h"

#include <algorithm>
#include <utility>

#include "libraries/common/launch.h"

namespace ferry::cublas::xt {
namespace {

// A routine has no stream, so it comes after all work on the device that holds a matrix.
void waitForOwnerOf(Address address) {
  CUcontext owner = nullptr;
  int device = -1;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void* values[] = {static_cast<void*>(&owner), &device};
  check(cuPointerGetAttributes(2, attributes, values, address));
  if (!owner && isDevice(device)) owner = retainDevice(device).context;  // Pools and mappings belong to no context.
  if (owner) check(cuCtxSynchronize_v2(owner));
}

DeviceBuffer allocate(size_t bytes) {
  try {
    return DeviceBuffer(bytes);
  } catch (Cause cause) {
    if (cause == Cause::OutOfMemory) reportUnsupported("cuBLASXt on matrices that do not fit on one device");
    throw;
  }
}

}  // namespace

Staging::Staging(cublasXtHandle_t handle, Type type, const void* alpha, Type alphaType)
    : blas_(checked(handle).blas),
      scope_(blas_.context),
      type_(type),
      readsInputs_(!isKnownToBe(scalarOf(blas_, alpha, alphaType), 0, alphaType)) {}

size_t Staging::bytesOfColumn(Size rows) const { return bytesOf({rows, static_cast<Size>(infoOf(type_).bytes)}); }

Staging::Staged Staging::copyIn(Input matrix, bool isRead) {
  auto& [address, lead, rows, columns, operation] = matrix;
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  require(rows >= 0 && columns >= 0 && lead >= std::max<Size>(rows, 1));
  require(address || !isRead || rows == 0 || columns == 0);
  const size_t column = bytesOfColumn(rows);
  const size_t bytes = bytesOf({rows, columns, static_cast<Size>(infoOf(type_).bytes)});
  const Address copy = copies_.emplace_back(allocate(bytes)).address();
  if (isRead && copy) {
    waitForOwnerOf(address);
    copyRuns({address, bytesOfColumn(lead)}, {copy, column}, column, static_cast<size_t>(columns));
  }
  return {copy, std::max<Size>(rows, 1)};
}

Staging::Staged Staging::stage(const Result& result) {
  const Staged copy = copyIn(result, true);
  result_ = result;
  resultCopy_ = std::get<Address>(copy);
  return copy;
}

void Staging::finish() const {
  const size_t column = bytesOfColumn(result_.rows);
  copyRuns({resultCopy_, column}, {result_.address, bytesOfColumn(result_.lead)}, column,
           static_cast<size_t>(result_.columns));
  check(cuStreamSynchronize(nullptr));
}

}  // namespace ferry::cublas::xt
