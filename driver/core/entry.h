// The entry point that all calls share. exports.cpp makes each symbol, such as cuLaunchKernel, from exports.def.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace ferry::driver {

struct Call {
  const char* symbol;
  bool perThreadStream;
  bool worksBeforeInit;
};

// Runs `body(arguments)`, traces it, and turns whatever it throws into a result. The body returns false for
// CUDA_ERROR_NOT_READY.
using Body = bool (*)(const void* const* arguments);
CUresult enter(const Call& call, Body body, const void* const* arguments) noexcept;

}  // namespace ferry::driver
