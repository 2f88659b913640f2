// How the libraries run their kernels, which they carry as PTX.
#pragma once

#include <cuda.h>

#include <atomic>
#include <string>

#include "abi/kernel.h"
#include "libraries/common/calls.h"
#include "libraries/common/operands.h"

// Defines the KernelSet `name`, of the PTX that CMake's ferry_kernels(... NAME name) has built.
#define FERRY_KERNEL_SET(name)                                                                                         \
  __asm__(".pushsection .rodata\n" #name "Ptx: .incbin \"" FERRY_PTX_FOLDER "/" #name ".ptx\"\n.byte 0\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##Ptx[];                                                     \
  constinit ferry::libraries::KernelSet name(name##Ptx);

namespace ferry::libraries {

class KernelSet {
 public:
  constexpr explicit KernelSet(const char* ptx) : ptx_(ptx) {}

  // Null if it has none of that name. The first call loads the set.
  CUkernel find(const std::string& name);

 private:
  const char* ptx_;
  std::atomic<CUlibrary> library_ = nullptr;
};

struct LaunchShape {
  abi::Dim3 grid, block;
  unsigned dynamicSharedBytes = 0;
};

// A kernel takes one argument, a struct that the host shares with it. An empty grid launches nothing.
void launchKernel(CUkernel kernel, const LaunchShape& shape, CUstream stream, const void* argument);

// The calling thread's. As in the runtime, a thread that has none gets the first device's.
CUcontext implicitContext();
// Gives a handle's context to a thread that has none.
void bindContextIfNone(CUcontext context);

bool isCapturing(CUstream stream);

// The product of sizes. One that overflows is a lack of memory.
size_t bytesOf(std::initializer_list<Size> factors);

// Memory for the length of one call: the caller's workspace if that will do, since a graph with allocations in it has
// restrictions. Otherwise it is stream-ordered, so that it needs no lock, and can still be captured.
class Scratch {
 public:
  Scratch(CUstream stream, size_t bytes, CUdeviceptr workspace = 0, size_t workspaceBytes = 0);
  Scratch(const Scratch&) = delete;
  ~Scratch();

  CUdeviceptr address() const { return address_; }

 private:
  CUdeviceptr address_;
  CUstream stream_;
  bool isAllocated_;
};

}  // namespace ferry::libraries
