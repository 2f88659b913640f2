// Handles, and the objects that hold settings.
#include <algorithm>

#include "libraries/cusolver/entry.h"

struct cusolverDnParams {};
// Jacobi's method always runs to the type's precision, and sorts. That meets any tolerance that can be met.
struct JacobiSettings {};

namespace ferry::cusolver {
namespace {

void create(Handle* handle) {
  given(handle) = nullptr;
  *handle = new cusolverDnContext{{}, implicitContext()};
}

void destroy(Handle handle) {
  require(handle, Cause::NotInitialized);
  delete handle;
}

void setStream(Handle handle, CUstream stream) { use(handle).stream = stream; }
void getStream(Handle handle, CUstream* stream) { given(stream) = use(handle).stream; }

template <int cusolverDnContext::* field, int kLeast, int kMost>
void setMode(Handle handle, int mode) {
  require(mode >= kLeast && mode <= kMost);
  use(handle).*field = mode;
}

template <int cusolverDnContext::* field>
void getMode(Handle handle, int* mode) {
  given(mode) = use(handle).*field;
}

void takeHint(void* settings) { require(settings); }

// A single matrix goes to LAPACK, which makes no sweeps and leaves nothing off the diagonal.
template <class Number>
void getProgress(Handle handle, syevjInfo_t settings, Number* number) {
  use(handle);
  require(settings);
  given(number) = 0;
}

}  // namespace

cusolverDnContext& use(Handle handle) {
  require(handle, Cause::NotInitialized);
  bindContextIfNone(handle->context);
  return *handle;
}

Algebra algebraFor(Handle handle, Type type, std::initializer_list<Type> others, Size batches) {
  const Queue& queue = use(handle);
  require(type == CUDA_R_32F || type == CUDA_R_64F || type == CUDA_C_32F || type == CUDA_C_64F);
  require(std::ranges::count(others, type) == std::ssize(others) && batches >= 0);
  return {queue, type, batches};
}

bool wantsVectors(EigMode mode) {
  require(mode == CUSOLVER_EIG_MODE_NOVECTOR || mode == CUSOLVER_EIG_MODE_VECTOR);
  return mode == CUSOLVER_EIG_MODE_VECTOR;
}

Matrix batchOf(Address base, Size lead, Size rows, Size columns) {
  Matrix batch = givenMatrixOf(base, lead, rows, columns);
  batch.batchStride = lead * columns;
  return batch;
}

Matrix valuesAt(Address base, Size count) { return batchOf(base, std::max<Size>(count, 1), count, 1); }

FERRY_CALL(DnCreate, create)
FERRY_CALL(DnDestroy, destroy)
FERRY_CALL(DnSetStream, setStream)
FERRY_CALL(DnGetStream, getStream)
FERRY_CALL(GetVersion, getVersion<kLibraryVersion>)
FERRY_CALL(GetProperty, getVersionPart<kLibraryVersion>)

#define FERRY_MODE(name, field, least, most)                               \
  FERRY_CALL(DnSet##name, setMode<&cusolverDnContext::field, least, most>) \
  FERRY_CALL(DnGet##name, getMode<&cusolverDnContext::field>)
FERRY_MODE(DeterministicMode, deterministicMode, 1, 2)
FERRY_MODE(MathMode, mathMode, 1, 2)
FERRY_MODE(EmulationStrategy, emulationStrategy, 0, 2)

FERRY_CALL(DnCreateParams, createEmpty<cusolverDnParams>)
FERRY_CALL(DnDestroyParams, libraries::destroy<cusolverDnParams>)
FERRY_CALL(DnSetAdvOptions, takeHint)

#define FERRY_JACOBI(Name, name)                                        \
  FERRY_CALL(DnCreate##Name##Info, createEmpty<JacobiSettings>)         \
  FERRY_CALL(DnDestroy##Name##Info, libraries::destroy<JacobiSettings>) \
  FERRY_CALL(DnX##name##SetTolerance, takeHint)                         \
  FERRY_CALL(DnX##name##SetMaxSweeps, takeHint)                         \
  FERRY_CALL(DnX##name##SetSortEig, takeHint)                           \
  FERRY_CALL(DnX##name##GetSweeps, getProgress<int>)                    \
  FERRY_CALL(DnX##name##GetResidual, getProgress<double>)
FERRY_JACOBI(Syevj, syevj)
FERRY_JACOBI(Gesvdj, gesvdj)

}  // namespace ferry::cusolver
