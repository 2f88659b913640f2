#include "cli/selftest/workbench.h"

#include <ranges>

#include "support/embed.h"
#include "support/files.h"

FERRY_EMBED(char, selftestKernels, FERRY_PTX_FOLDER "/selftestKernels.ptx");

namespace ferry::cli::selftest {
namespace {

template <class... Arguments>
void callCublas(const char* name, Arguments... arguments) {
  static void* library = dlopen(installedPath("lib/ferry/libcublas.so.13").c_str(), RTLD_NOW);
  auto* function = library ? reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name)) : nullptr;
  if (!function) fail(Failure::System, "this installation's cuBLAS cannot be loaded, or lacks {}", name);
  if (const int status = function(arguments...)) fail(Failure::System, "{} returned {}", name, status);
}

}  // namespace

Workbench::Workbench(Session& session) : session(session) {
  session.FERRY_CALL(cuModuleLoadData, &module_, std::string(selftestKernelsBegin, selftestKernelsEnd).c_str());
  releases_.emplace_back([this] { this->session.FERRY_CALL(cuModuleUnload, module_); });
}

// After a failure the process is about to end, and a release might wait for a kernel that never does.
Workbench::~Workbench() {
  if (std::uncaught_exceptions()) return;
  try {
    for (const auto& release : releases_ | std::views::reverse) release();
  } catch (const Error&) {
    return;  // The next step will meet the same fault, and report it.
  }
}

CUdeviceptr Workbench::allocateBytes(size_t bytes, Memory memory) {
  if (memory == Memory::Pinned) {
    void* pointer = nullptr;
    session.FERRY_CALL(cuMemHostAlloc, &pointer, bytes, unsigned{CU_MEMHOSTALLOC_DEVICEMAP});
    releases_.emplace_back([=, this] { session.FERRY_CALL(cuMemFreeHost, pointer); });
    return addressOf(pointer);
  }
  CUdeviceptr address = 0;
  if (memory == Memory::Managed) {
    session.FERRY_CALL(cuMemAllocManaged, &address, bytes, unsigned{CU_MEM_ATTACH_GLOBAL});
  } else {
    session.FERRY_CALL(cuMemAlloc, &address, bytes);
  }
  releases_.emplace_back([=, this] { session.FERRY_CALL(cuMemFree, address); });
  return address;
}

void Workbench::launchWith(const char* kernel, Shape shape, void** arguments) {
  CUfunction function = nullptr;
  session.FERRY_CALL(cuModuleGetFunction, &function, module_, kernel);
  session.FERRY_CALL(cuLaunchKernel, function, shape.blocks, 1U, 1U, shape.threads, 1U, 1U, 0U, shape.stream, arguments,
                     nullptr);
}

void Workbench::multiply(bool ofHalves, int order, const void* a, const void* b, float* c) {
  constexpr int kAsItIs = 0, kFloat = 0, kHalf = 2, kComputeInFloat = 68, kDefaultAlgorithm = -1;
  if (!cublas_) {
    callCublas("cublasCreate_v2", &cublas_);
    releases_.emplace_back([this] { callCublas("cublasDestroy_v2", cublas_); });
  }
  const float one = 1, zero = 0;
  const int type = ofHalves ? kHalf : kFloat;
  callCublas("cublasGemmEx", cublas_, kAsItIs, kAsItIs, order, order, order, &one, a, type, order, b, type, order,
             &zero, c, kFloat, order, kComputeInFloat, kDefaultAlgorithm);
}

CUstream Workbench::createStream() {
  CUstream stream = nullptr;
  session.FERRY_CALL(cuStreamCreate, &stream, unsigned{CU_STREAM_NON_BLOCKING});
  releases_.emplace_back([=, this] { session.FERRY_CALL(cuStreamDestroy, stream); });
  return stream;
}

CUevent Workbench::createEvent() {
  CUevent event = nullptr;
  session.FERRY_CALL(cuEventCreate, &event, 0U);
  releases_.emplace_back([=, this] { session.FERRY_CALL(cuEventDestroy, event); });
  return event;
}

unsigned Workbench::multiprocessors() {
  int count = 0;
  session.FERRY_CALL(cuDeviceGetAttribute, &count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CUdevice{0});
  return count;
}

}  // namespace ferry::cli::selftest
