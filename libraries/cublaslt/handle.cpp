// Handles, versions, and the settings of the whole library.
#include <atomic>

#include "libraries/common/launch.h"
#include "libraries/cublas/about.h"
#include "libraries/cublaslt/types.h"

struct cublasLtContext {};

namespace ferry::cublas::lt {
namespace {

void createHandle(cublasLtHandle_t* handle) {
  given(handle) = nullptr;
  implicitContext();
  *handle = new cublasLtContext;
}

void destroyHandle(cublasLtHandle_t handle) {
  require(handle, Cause::NotInitialized);
  delete handle;
}

size_t libraryVersion() { return kLibraryVersion; }

// A hint: the heuristics are too quick to need a cache.
constinit std::atomic<size_t> cacheCapacity = 8192;
void getCacheCapacity(size_t* capacity) { given(capacity) = cacheCapacity; }
void setCacheCapacity(size_t capacity) { cacheCapacity = capacity; }

// A hint about the host's instruction sets. It returns the mask before.
unsigned maskCpuInstructions(unsigned mask) {
  static constinit std::atomic<unsigned> current = 0;
  return current.exchange(mask);
}

// There is no log.
void disableLog() {}
void setLogDetail(int detail) {
  if (detail != 0) refuse("cuBLASLt's log");
}

}  // namespace

FERRY_CALL(cublasLtCreate, createHandle)
FERRY_CALL(cublasLtDestroy, destroyHandle)
FERRY_CALL(cublasLtGetProperty, getProperty)
FERRY_EXPORT(cublasLtGetVersion, libraryVersion)
FERRY_EXPORT(cublasLtGetCudartVersion, runtimeVersion)
FERRY_EXPORT(cublasLtGetStatusName, textOf<&StatusText::name>)
FERRY_EXPORT(cublasLtGetStatusString, textOf<&StatusText::description>)
FERRY_CALL(cublasLtHeuristicsCacheGetCapacity, getCacheCapacity)
FERRY_CALL(cublasLtHeuristicsCacheSetCapacity, setCacheCapacity)
FERRY_EXPORT(cublasLtDisableCpuInstructionsSetMask, maskCpuInstructions)
FERRY_CALL(cublasLtLoggerForceDisable, disableLog)
FERRY_CALL(cublasLtLoggerSetLevel, setLogDetail)
FERRY_CALL(cublasLtLoggerSetMask, setLogDetail)

}  // namespace ferry::cublas::lt
