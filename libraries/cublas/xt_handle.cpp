// cuBLASXt's handles and their settings.
#include "libraries/cublas/xt_handle.h"

#include <algorithm>
#include <set>

#include "libraries/common/devices.h"
#include "libraries/common/launch.h"

namespace ferry::cublas::xt {
namespace {

void create(cublasXtHandle_t* handle) {
  given(handle) = nullptr;
  *handle = new cublasXtContext{{{}, implicitContext()}};
}

void destroy(cublasXtHandle_t handle) { delete &checked(handle); }

void requireDevices(int count, const int* devices) {
  require(count > 0 && devices && std::all_of(devices, devices + count, isDevice));
}

void selectDevices(cublasXtHandle_t handle, int count, const int* devices) {
  Handle& blas = checked(handle).blas;
  requireDevices(count, devices);
  blas.context = retainDevice(devices[0]).context;
}

// Each device counts as a board.
void countBoards(int count, const int* devices, int* boards) {
  requireDevices(count, devices);
  given(boards) = static_cast<int>(std::set(devices, devices + count).size());
}

void getMostBoards(int* boards) { given(boards) = deviceCount(); }

void getBlockLength(cublasXtHandle_t handle, int* length) { given(length) = checked(handle).blockLength; }

void setBlockLength(cublasXtHandle_t handle, int length) {
  cublasXtContext& settings = checked(handle);
  require(length > 0);
  settings.blockLength = length;
}

void getPinning(cublasXtHandle_t handle, cublasXtPinnedMemMode_t* mode) { given(mode) = checked(handle).pinning; }

void setPinning(cublasXtHandle_t handle, cublasXtPinnedMemMode_t mode) {
  cublasXtContext& settings = checked(handle);
  require(mode == CUBLASXT_PINNING_DISABLED || mode == CUBLASXT_PINNING_ENABLED);
  settings.pinning = mode;
}

// The host's share of the work is a hint, so its routine is never called.
void setHostRoutine(cublasXtHandle_t handle, unsigned routine, unsigned type, const void*) {
  constexpr unsigned kRoutines = 12, kTypes = 4;
  checked(handle);
  require(routine < kRoutines && type < kTypes);
}

void setHostShare(cublasXtHandle_t handle, unsigned routine, unsigned type, float share) {
  setHostRoutine(handle, routine, type, nullptr);
  require(share >= 0 && share <= 1);
}

}  // namespace

FERRY_CALL(cublasXtCreate, create)
FERRY_CALL(cublasXtDestroy, destroy)
FERRY_CALL(cublasXtDeviceSelect, selectDevices)
FERRY_CALL(cublasXtGetNumBoards, countBoards)
FERRY_CALL(cublasXtMaxBoards, getMostBoards)
FERRY_CALL(cublasXtGetBlockDim, getBlockLength)
FERRY_CALL(cublasXtSetBlockDim, setBlockLength)
FERRY_CALL(cublasXtGetPinningMemMode, getPinning)
FERRY_CALL(cublasXtSetPinningMemMode, setPinning)
FERRY_CALL(cublasXtSetCpuRoutine, setHostRoutine)
FERRY_CALL(cublasXtSetCpuRatio, setHostShare)

}  // namespace ferry::cublas::xt
