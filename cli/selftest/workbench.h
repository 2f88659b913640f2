// What the checks and the figures need of the driver. Everything that it makes is released with it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cli/session.h"

namespace ferry::cli::selftest {

class Workbench {
 public:
  enum class Memory : uint8_t { Device, Pinned, Managed };

  struct Shape {
    unsigned blocks = 1, threads = 32;
    CUstream stream = nullptr;
  };

  explicit Workbench(Session& session);
  Workbench(const Workbench&) = delete;
  ~Workbench();

  // The host can use all but device memory through the same address.
  template <class T>
  T* allocate(size_t count, Memory memory = Memory::Device) {
    return reinterpret_cast<T*>(allocateBytes(count * sizeof(T), memory));
  }

  template <class T>
  T* upload(const std::vector<T>& values, Memory memory = Memory::Device) {
    T* copy = allocate<T>(values.size(), memory);
    session.FERRY_CALL(cuMemcpy, addressOf(copy), addressOf(values.data()), values.size() * sizeof(T));
    return copy;
  }

  template <class T>
  std::vector<T> download(const T* from, size_t count) {
    std::vector<T> values(count);
    session.FERRY_CALL(cuCtxSynchronize);
    session.FERRY_CALL(cuMemcpy, addressOf(values.data()), addressOf(from), count * sizeof(T));
    return values;
  }

  // A kernel of kernels.cu.
  void launch(const char* kernel, Shape shape, auto... arguments) {
    void* pointers[] = {&arguments..., nullptr};
    launchWith(kernel, shape, pointers);
  }

  // C = A × B through cuBLAS, for square matrices in columns. C is f32, and A and B are that or f16.
  void multiply(bool ofHalves, int order, const void* a, const void* b, float* c);

  CUstream createStream();
  CUevent createEvent();
  unsigned multiprocessors();

  static CUdeviceptr addressOf(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

  Session& session;

 private:
  CUdeviceptr allocateBytes(size_t bytes, Memory memory);
  void launchWith(const char* kernel, Shape shape, void** arguments);

  CUmodule module_ = nullptr;
  void* cublas_ = nullptr;  // A handle.
  std::vector<std::function<void()>> releases_;
};

}  // namespace ferry::cli::selftest
