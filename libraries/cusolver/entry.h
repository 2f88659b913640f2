// Turns a function into a cuSOLVER call.
#pragma once

#include "libraries/cublas/dense/algebra.h"
#include "libraries/cusolver/types.h"

struct cusolverDnContext : ferry::cublas::Queue {
  CUcontext context;
  // These allow shortcuts, which Ferry does not take.
  int deterministicMode = 1, mathMode = 1, emulationStrategy = 0;
};

namespace ferry::cusolver {

using namespace cublas;

using Handle = cusolverDnHandle_t;
using Params = cusolverDnParams_t;
using Fill = cublasFillMode_t;
using EigMode = cusolverEigMode_t;

// Each library defines its own, as 1000 major + 100 minor + patch.
extern const int kLibraryVersion;

constexpr cusolverStatus_t statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CUSOLVER_STATUS_INVALID_VALUE;
    case Cause::NotSupported: return CUSOLVER_STATUS_NOT_SUPPORTED;
    case Cause::NotInitialized: return CUSOLVER_STATUS_NOT_INITIALIZED;
    case Cause::OutOfMemory: return CUSOLVER_STATUS_ALLOC_FAILED;
    case Cause::ExecutionFailed: return CUSOLVER_STATUS_EXECUTION_FAILED;
    case Cause::Internal: break;
  }
  return CUSOLVER_STATUS_INTERNAL_ERROR;
}

// Checks a handle, and gives its context to a thread that has none.
cusolverDnContext& use(Handle handle);

// Checks that the type is one of the four, and that the call's other types are the same.
Algebra algebraFor(Handle handle, Type type, std::initializer_list<Type> others = {}, Size batches = 1);

bool wantsVectors(EigMode mode);

// Matrices, or vectors, that follow each other with no gaps but their leading dimension's.
Matrix batchOf(Address base, Size lead, Size rows, Size columns);
Matrix valuesAt(Address base, Size count);

// The calls that ask for a workspace's size. No routine uses one, but some programs cannot allocate nothing. `Before`
// are the parameters between the handle and the result.
template <class... Before>
struct Query {
  static void elements(Handle handle, Before..., int* count) {
    use(handle);
    given(count) = 1;
  }

  static void bytes(Handle handle, Before..., size_t* onDevice) {
    constexpr size_t kFew = 16;
    use(handle);
    given(onDevice) = kFew;
  }

  static void bytesOnBoth(Handle handle, Before... arguments, size_t* onDevice, size_t* onHost) {
    bytes(handle, arguments..., onDevice);
    given(onHost) = *onDevice;
  }
};

}  // namespace ferry::cusolver

// A function may leave out the last parameters of its call, if it needs none of them.
#define FERRY_CALL(name, ...) FERRY_EXPORT(cusolver##name, Entry<statusOf, __VA_ARGS__>::call)

// A routine for the four types, from a template over the type. The complex ones may have another name.
#define FERRY_TWINS(real, complex, function)     \
  FERRY_CALL(DnS##real, function<CUDA_R_32F>)    \
  FERRY_CALL(DnD##real, function<CUDA_R_64F>)    \
  FERRY_CALL(DnC##complex, function<CUDA_C_32F>) \
  FERRY_CALL(DnZ##complex, function<CUDA_C_64F>)
#define FERRY_ROUTINE(name, function) FERRY_TWINS(name, name, function)

// With its query, whose parameters before the result are listed.
#define FERRY_QUERIED_TWINS(real, complex, function, ...)             \
  FERRY_TWINS(real, complex, function)                                \
  FERRY_CALL(DnS##real##_bufferSize, Query<__VA_ARGS__>::elements)    \
  FERRY_CALL(DnD##real##_bufferSize, Query<__VA_ARGS__>::elements)    \
  FERRY_CALL(DnC##complex##_bufferSize, Query<__VA_ARGS__>::elements) \
  FERRY_CALL(DnZ##complex##_bufferSize, Query<__VA_ARGS__>::elements)
#define FERRY_QUERIED_ROUTINE(name, ...) FERRY_QUERIED_TWINS(name, name, __VA_ARGS__)

// One of the 64-bit interface, which takes its types as arguments.
#define FERRY_X_ROUTINE(name, function, ...) \
  FERRY_CALL(DnX##name, function) FERRY_CALL(DnX##name##_bufferSize, Query<__VA_ARGS__>::bytesOnBoth)
