// How the libraries' calls fail. A call is a function that returns nothing and throws: a Cause, as the shared code
// does, or a status of the library's own.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <new>
#include <string_view>
#include <type_traits>

#include "libraries/common/exports.h"

namespace ferry::libraries {

// Every library has a status for each of these.
enum class Cause : uint8_t { InvalidValue, NotSupported, NotInitialized, OutOfMemory, ExecutionFailed, Internal };

template <class Reason = Cause>
void require(bool condition, Reason reason = Cause::InvalidValue) {
  if (!condition) throw reason;
}

template <class Reason = Cause>
void check(CUresult result, Reason reason = Cause::ExecutionFailed) {
  require(result != CUDA_ERROR_OUT_OF_MEMORY, Cause::OutOfMemory);
  require(result == CUDA_SUCCESS, reason);
}

template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// The major version, the minor or the patch level, as a libraryPropertyType numbers them. `major` is one major version.
constexpr int partOfVersion(int version, int major, int part) {
  const int parts[] = {version / major, version % major / 100, version % 100};
  return parts[part];
}

// GetProperty, of a library whose version is 1000 major + 100 minor + patch.
template <const int& kVersion, auto kIfUnknown = Cause::InvalidValue>
void getVersionPart(unsigned part, int* value) {
  require(part <= 2, kIfUnknown);
  given(value) = partOfVersion(kVersion, 1000, static_cast<int>(part));
}

template <const int& kVersion>
void getVersion(int* version) {
  given(version) = kVersion;
}

template <const int& kVersion>
void getVersionWithHandle(const void*, int* version) {
  given(version) = kVersion;
}

// For a descriptor that starts with its defaults.
template <class Descriptor>
void createEmpty(Descriptor** descriptor) {
  require(descriptor);
  *descriptor = new Descriptor{};
}

template <class Descriptor>
void destroy(Descriptor* descriptor) {
  delete descriptor;
}

// Says "WHAT is not supported", once.
[[noreturn]] inline void refuse(std::string_view what) {
  reportUnsupported(what);
  throw Cause::NotSupported;
}

// Runs a call's body. `statusOf` gives the library's status for a Cause; that of success is 0 in all of them.
template <auto statusOf, class Body>
auto runCall(const Body& body) noexcept {
  using Status = std::invoke_result_t<decltype(statusOf), Cause>;
  try {
    body();
    return Status{};
  } catch (Status status) {
    return status;
  } catch (Cause cause) {
    return statusOf(cause);
  } catch (const std::bad_alloc&) {
    return statusOf(Cause::OutOfMemory);
  } catch (const std::exception&) {
    return statusOf(Cause::Internal);
  }
}

// Entry<statusOf, function>::call is what FERRY_EXPORT exports for `function`.
template <auto statusOf, auto function>
struct Entry;

template <auto statusOf, class... Parameters, void (*function)(Parameters...)>
struct Entry<statusOf, function> {
  static auto call(Parameters... arguments) {
    return runCall<statusOf>([&] { function(arguments...); });
  }
};

// For FERRY_EXPORT_REFUSAL.
template <auto statusOf>
auto refuseCall(const char* name) {
  return runCall<statusOf>([&] { refuse(name); });
}

// The size that is given for a buffer which Ferry does not use: some programs cannot allocate nothing.
inline constexpr size_t kTokenBytes = 16;

}  // namespace ferry::libraries
