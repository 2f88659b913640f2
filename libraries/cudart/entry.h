// Turns a function into a runtime call. The function is either the driver's own, where the two APIs differ only in the
// names of their types, or one of ours, which returns a CUresult or nothing and may throw a cudaError_t. The exported
// signature always comes from NVIDIA's header, so a function that does not fit it fails to compile.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "libraries/common/exports.h"
#include "libraries/cudart/registry.h"
#include "libraries/cudart/status.h"

namespace ferry::cudart {

enum class Needs : uint8_t { Nothing, Driver, Context };

// Provides what the body needs, runs it, and records its failure.
cudaError_t enter(Needs needs, CUresult (*body)(const void*), const void* closure) noexcept;

template <class Body>
cudaError_t enter(Needs needs, const Body& body) {
  return enter(needs, [](const void* closure) { return (*static_cast<const Body*>(closure))(); }, &body);
}

template <class A, class B>
concept DifferInSize = requires { requires sizeof(A) != sizeof(B); };

// A runtime value as the driver's type for it, or the reverse.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, CUfunction> && std::is_same_v<From, const void*>) {
    return findFunction(value);
  } else if constexpr (std::is_pointer_v<To> && std::is_pointer_v<From>) {
    static_assert(!DifferInSize<std::remove_pointer_t<To>, std::remove_pointer_t<From>>);
    return std::bit_cast<To>(value);
  } else if constexpr (std::is_convertible_v<From, To>) {
    return value;
  } else {
    return std::bit_cast<To>(value);
  }
}

// Calls `function` with converted arguments.
template <class Result, class... Parameters, class... Arguments>
CUresult forward(Result (*function)(Parameters...), Arguments... arguments) {
  if constexpr (std::is_void_v<Result>) {
    function(convert<Parameters>(arguments)...);
    return CUDA_SUCCESS;
  } else {
    return function(convert<Parameters>(arguments)...);
  }
}

// In a _ptsz call the null stream is the thread's own.
inline cudaStream_t perThread(cudaStream_t stream) { return stream ? stream : cudaStreamPerThread; }
template <class Other>
Other perThread(Other other) {
  return other;
}

// The last parameter of a copy or fill: its stream, or none for the form that blocks in the legacy stream.
using Ordering = std::optional<CUstream>;

template <class Signature, auto function, Needs needs = Needs::Context>
struct Entry;

template <class... Arguments, auto function, Needs needs>
struct Entry<cudaError_t(Arguments...), function, needs> {
  static cudaError_t call(Arguments... arguments) {
    return enter(needs, [&] { return forward(function, arguments...); });
  }
  static cudaError_t callPerThread(Arguments... arguments) { return call(perThread(arguments)...); }

  // For a call whose success tells the program that work has finished.
  static cudaError_t synchronize(Arguments... arguments) { return orDeferredError(call(arguments...)); }
  static cudaError_t synchronizePerThread(Arguments... arguments) { return synchronize(perThread(arguments)...); }
  static cudaError_t query(Arguments... arguments) { return orDeferredErrorOnce(call(arguments...)); }
  static cudaError_t queryPerThread(Arguments... arguments) { return query(perThread(arguments)...); }
};

// The four forms of a copy or fill, from the signature of the blocking one.
template <class Signature, auto function>
struct Transfer;

template <class... Arguments, auto function>
struct Transfer<cudaError_t(Arguments...), function> {
  static constexpr auto ordered = Entry<cudaError_t(Arguments..., Ordering), function>::call;

  static cudaError_t blocking(Arguments... arguments) { return ordered(arguments..., std::nullopt); }
  static cudaError_t queued(Arguments... arguments, cudaStream_t stream) { return ordered(arguments..., stream); }
  static cudaError_t queuedPerThread(Arguments... arguments, cudaStream_t stream) {
    return ordered(arguments..., perThread(stream));
  }
  static cudaError_t blockingPerThread(Arguments... arguments) {
    cudaError_t status = ordered(arguments..., cudaStreamPerThread);
    return status != cudaSuccess ? status : remember(toRuntime(cuStreamSynchronize(cudaStreamPerThread)));
  }

  // A blocking copy is a synchronising call. A fill is not.
  static cudaError_t blockingCopy(Arguments... arguments) { return orDeferredError(blocking(arguments...)); }
  static cudaError_t blockingCopyPerThread(Arguments... arguments) {
    return orDeferredError(blockingPerThread(arguments...));
  }
};

// The header no longer declares the older forms of calls, so each has the parameters of its function.
template <class Result, class... Parameters>
auto signatureOf(Result (*)(Parameters...)) -> cudaError_t (*)(Parameters...);
template <auto function>
using SignatureOf = std::remove_pointer_t<decltype(signatureOf(function))>;

}  // namespace ferry::cudart

// A call that needs nothing; one that needs the driver but no context; one that needs a context.
#define FERRY_PLAIN_CALL(name, function) FERRY_EXPORT(name, Entry<decltype(name), function, Needs::Nothing>::call)
#define FERRY_DEVICE_CALL(name, function) FERRY_EXPORT(name, Entry<decltype(name), function, Needs::Driver>::call)
#define FERRY_CALL(name, function) FERRY_EXPORT(name, Entry<decltype(name), function>::call)

// A call and its _ptsz form. The first takes a signature that CUDA 13's header does not give to this name.
#define FERRY_STREAM_CALL_AS(name, Signature, function) \
  FERRY_EXPORT(name, Entry<Signature, function>::call)  \
  FERRY_EXPORT(name##_ptsz, Entry<Signature, function>::callPerThread)
#define FERRY_STREAM_CALL(name, function) FERRY_STREAM_CALL_AS(name, decltype(name), function)

// The same two, for an older form.
#define FERRY_OLD_CALL(name, function) FERRY_EXPORT(name, Entry<SignatureOf<function>, function>::call)
#define FERRY_OLD_STREAM_CALL(name, function) FERRY_STREAM_CALL_AS(name, SignatureOf<function>, function)

// A synchronising call, which also returns a deferred error; and one with its _ptsz form.
#define FERRY_SYNCHRONIZING_CALL(name, function) FERRY_EXPORT(name, Entry<decltype(name), function>::synchronize)
#define FERRY_SYNCHRONIZING_STREAM_CALL(name, function) \
  FERRY_SYNCHRONIZING_CALL(name, function)              \
  FERRY_EXPORT(name##_ptsz, Entry<decltype(name), function>::synchronizePerThread)

#define FERRY_QUEUED_TRANSFER(name, function)                           \
  FERRY_EXPORT(name##Async, Transfer<decltype(name), function>::queued) \
  FERRY_EXPORT(name##Async_ptsz, Transfer<decltype(name), function>::queuedPerThread)
#define FERRY_BLOCKING_COPY(name, function)                            \
  FERRY_EXPORT(name, Transfer<decltype(name), function>::blockingCopy) \
  FERRY_EXPORT(name##_ptds, Transfer<decltype(name), function>::blockingCopyPerThread)
#define FERRY_COPY(name, function) FERRY_BLOCKING_COPY(name, function) FERRY_QUEUED_TRANSFER(name, function)
#define FERRY_FILL(name, function)                                                 \
  FERRY_EXPORT(name, Transfer<decltype(name), function>::blocking)                 \
  FERRY_EXPORT(name##_ptds, Transfer<decltype(name), function>::blockingPerThread) \
  FERRY_QUEUED_TRANSFER(name, function)
