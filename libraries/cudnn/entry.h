// Turns a function into a cuDNN call.
#pragma once

#include "libraries/common/calls.h"
#include "libraries/cudnn/types.h"

namespace ferry::cudnn {

using namespace libraries;

constexpr cudnnStatus_t statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CUDNN_STATUS_BAD_PARAM;
    case Cause::NotSupported: return CUDNN_STATUS_NOT_SUPPORTED;
    case Cause::NotInitialized: return CUDNN_STATUS_NOT_INITIALIZED;
    case Cause::OutOfMemory: return CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    case Cause::ExecutionFailed: return CUDNN_STATUS_EXECUTION_FAILED;
    case Cause::Internal: break;
  }
  return CUDNN_STATUS_INTERNAL_ERROR;
}

// Keeps a failure for cudnnGetLastErrorString, and passes the status on.
cudnnStatus_t noteStatus(const char* call, cudnnStatus_t status);

template <const char* name, auto function>
struct NamedEntry;

template <const char* name, class... Parameters, void (*function)(Parameters...)>
struct NamedEntry<name, function> {
  static cudnnStatus_t call(Parameters... arguments) {
    return noteStatus(name, Entry<statusOf, function>::call(arguments...));
  }
};

inline cudnnStatus_t refuseNamed(const char* name) { return noteStatus(name, refuseCall<statusOf>(name)); }

// For an enumeration that counts from zero.
template <class Enum>
Enum upTo(Enum last, Enum value) {
  require(value >= 0 && value <= last);
  return value;
}

// For a result that the caller may not want.
template <class T, class Value>
void giveIfAsked(T* result, const Value& value) {
  if (result) *result = static_cast<T>(value);
}

template <class Descriptor>
void createDescriptor(Descriptor** descriptor) {
  given(descriptor) = new Descriptor{};
}

template <class Descriptor>
void destroyDescriptor(Descriptor* descriptor) {
  delete descriptor;
}

}  // namespace ferry::cudnn

#define FERRY_CALL(name, ...)                   \
  static constexpr char nameOf##name[] = #name; \
  FERRY_EXPORT(name, NamedEntry<nameOf##name, __VA_ARGS__>::call)

// cudnnCreateNAMEDescriptor and cudnnDestroyNAMEDescriptor.
#define FERRY_DESCRIPTOR(name, Type)                                \
  FERRY_CALL(cudnnCreate##name##Descriptor, createDescriptor<Type>) \
  FERRY_CALL(cudnnDestroy##name##Descriptor, destroyDescriptor<Type>)

// cudnnNAME says its name once, and returns CUDNN_STATUS_NOT_SUPPORTED.
#define FERRY_REFUSE(name) FERRY_EXPORT_REFUSAL(cudnn##name, refuseNamed)
