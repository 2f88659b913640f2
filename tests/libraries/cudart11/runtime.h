// CUDA 11's runtime, called by name since the toolchain's headers are CUDA 13's. These tests also pass on NVIDIA's
// libcudart.so.11.0, of CUDA 11.8.
#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libraries/cudart/cuda11.h"

#define ASSERT_OK(call) ASSERT_EQ(call, cudaSuccess)

namespace ferry::test {

inline void* findInCuda11(const char* name) {
  static void* library = dlopen("libcudart.so.11.0", RTLD_NOW);
  return library ? dlvsym(library, name, "libcudart.so.11.0") : nullptr;
}

template <class Result = cudaError_t, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  void* function = findInCuda11(name);
  if (!function) throw std::runtime_error(std::string(name) + " is missing");
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// A module as nvcc 11 registers it. A kernel's stub is its own name.
struct Module {
  Module();

  static constexpr char kFetch[] = "fetch", kSample[] = "sample", kStore[] = "store";
  cudart::TextureReference linear{}, image{}, normalised{};
  cudart::SurfaceReference surface{};
};
Module& module();

}  // namespace ferry::test
