#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "support/error.h"

// By the name that cuda.h gives the function, such as cuMemAlloc_v2.
#define FERRY_CALL(function, ...) FERRY_CALL_EXPORT(function __VA_OPT__(, ) __VA_ARGS__)
#define FERRY_CALL_EXPORT(function, ...) call<decltype(function)>(#function __VA_OPT__(, ) __VA_ARGS__)

namespace ferry::cli {

// A context on device 0, through this installation's libcuda.so.1 as an application would use it. It lasts as long as
// the process. A call that fails throws an Error.
class Session {
 public:
  Session();

  std::string deviceName();

  // For a call whose failure is an answer.
  template <class Function>
  Function* find(const char* name) {
    auto* function = reinterpret_cast<Function*>(dlsym(driver_, name));
    if (!function) fail(Failure::System, "libcuda.so.1 lacks {}", name);
    return function;
  }

  // Use FERRY_CALL.
  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments);

 private:
  void* driver_;
  int device_ = 0;
};

template <class Function, class... Arguments>
void Session::call(const char* name, Arguments... arguments) {
  if (CUresult result = find<Function>(name)(arguments...); result != CUDA_SUCCESS) {
    const char* resultName = "";
    FERRY_CALL(cuGetErrorName, result, &resultName);
    fail(Failure::System, "{} returned {}", name, resultName);
  }
}

}  // namespace ferry::cli
