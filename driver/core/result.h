// How a call fails: it throws, and the entry point turns what it catches into a CUresult.
#pragma once

#include <cuda.h>

#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "support/error.h"
#include "support/log.h"

namespace ferry::driver {

// A call that breaks one of CUDA's rules. Programs provoke these on purpose, so they are logged only on request,
// unless they are loud.
class Refusal : public std::runtime_error {
 public:
  Refusal(CUresult result, const std::string& message, bool loud = false)
      : std::runtime_error(message), result_(result), loud_(loud || result == CUDA_ERROR_NOT_SUPPORTED) {}
  CUresult result() const { return result_; }
  bool loud() const { return loud_; }

 private:
  CUresult result_;
  bool loud_;
};

[[noreturn]] void refuse(CUresult result, std::string_view message);

inline void require(bool holds, const char* otherwise, CUresult result = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) refuse(result, otherwise);
}

inline void requireFlags(uint64_t flags, uint64_t known) { require(!(flags & ~known), "a flag is unknown"); }

template <class T>
T& required(T* pointer) {
  require(pointer, "a required pointer is null");
  return *pointer;
}

template <class T>
std::span<T> requiredArray(T* first, size_t count) {
  require(first || !count, "an array is null");
  return {first, count};
}

template <class T>
void setIfWanted(T* output, const std::type_identity_t<T>& value) {
  if (output) *output = value;
}

// A value of an enumeration as the program passed it, which need not be one of the enumerators.
template <class Enum>
bool isWithin(const Enum& value, std::type_identity_t<Enum> first, std::type_identity_t<Enum> last) {
  return static_cast<uint32_t>(value) - static_cast<uint32_t>(first) <= static_cast<uint32_t>(last - first);
}

struct Outcome {
  CUresult result = CUDA_SUCCESS;
  std::string message;
  bool loud = false;  // Whether the user should hear of it without asking.
};

// What the exception that is being handled means to the program.
Outcome currentFailure() noexcept;

// For clean-up, which has nobody to report to.
template <class Work>
void quietly(Work work) noexcept {
  try {
    work();
  } catch (...) {
    log(LogLevel::Info, currentFailure().message);
  }
}

struct ResultText {
  CUresult result;
  const char* name;
  const char* description;
};

// Null if cuda.h has no such code.
const ResultText* describe(CUresult result);

}  // namespace ferry::driver
