#include <cuda_runtime_api.h>

#include <vector>

#include "bench/calls/caller.h"
#include "bench/calls/increment.h"
#include "runtime/hip/api.h"
#include "runtime/level_zero/api.h"
#include "support/error.h"

namespace ferry::runtime {
namespace {

using bench::kCallsInBatch;
using bench::kCopiedBytes;
using bench::kKernelName;

#define CUDA_CALL(name, ...) \
  if (cudaError_t result = name(__VA_ARGS__)) fail(Failure::System, "{} returned {}", #name, cudaGetErrorName(result))

class FerryCaller final : public bench::Caller {
 public:
  FerryCaller() {
    CUDA_CALL(cudaEventCreate, &event_);
    CUDA_CALL(cudaMalloc, &counter_, kCopiedBytes);
    CUDA_CALL(cudaMallocHost, &copied_, kCopiedBytes);
    CUDA_CALL(cudaMemset, counter_, 0, kCopiedBytes);
  }

  void launch() override { bench::launchIncrement(static_cast<uint32_t*>(counter_)); }
  void copy() override { CUDA_CALL(cudaMemcpyAsync, copied_, counter_, kCopiedBytes, cudaMemcpyDeviceToHost); }
  void record() override { CUDA_CALL(cudaEventRecord, event_); }
  void finishBatch() override {
    CUDA_CALL(cudaGetLastError);
    CUDA_CALL(cudaStreamSynchronize, nullptr);
  }
  uint32_t copiedCounter() override { return *static_cast<uint32_t*>(copied_); }

 private:
  cudaEvent_t event_ = nullptr;
  void *counter_ = nullptr, *copied_ = nullptr;
};

}  // namespace

namespace level_zero {
namespace {

// API 1.4 has no list that keeps order, so each command waits for the event of the one before.
class DirectCaller final : public bench::Caller {
 public:
  explicit DirectCaller(const std::string& code) {
    resolve({{bundledLibrary("libze_loader.so.1")}, "the loader is missing"});
    uint32_t one = 1;
    ze_driver_handle_t driver = nullptr;
    ZE_CALL(zeDriverGet, &one, &driver);
    ZE_CALL(zeDeviceGet, driver, &one, &device_);
    ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ZE_CALL(zeContextCreate, driver, &context, &context_);
    ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                  .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ZE_CALL(zeCommandListCreateImmediate, context_, device_, &queue, &list_);
    createEvents();
    createKernel(code);
    ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ZE_CALL(zeMemAllocDevice, context_, &onDevice, kCopiedBytes, 0, device_, &counter_);
    ZE_CALL(zeMemAllocHost, context_, &onHost, kCopiedBytes + sizeof(uint64_t), 0, &copied_);
    static constexpr char kZero = 0;
    append(api.zeCommandListAppendMemoryFill, counter_, &kZero, 1, kCopiedBytes);
    finishBatch();
  }

  void launch() override {
    ze_group_count_t groups{1, 1, 1};
    ZE_CALL(zeKernelSetArgumentValue, kernel_, 0, sizeof counter_, &counter_);
    append(api.zeCommandListAppendLaunchKernel, kernel_, &groups);
  }
  void copy() override { append(api.zeCommandListAppendMemoryCopy, copied_, counter_, kCopiedBytes); }
  void record() override {
    auto* afterCopy = static_cast<uint64_t*>(copied_) + kCopiedBytes / sizeof(uint64_t);
    append(api.zeCommandListAppendWriteGlobalTimestamp, afterCopy);
  }
  void finishBatch() override {
    ZE_CALL(zeEventHostSynchronize, events_[used_ - 1], UINT64_MAX);
    while (used_) ZE_CALL(zeEventHostReset, events_[--used_]);
  }
  uint32_t copiedCounter() override { return *static_cast<uint32_t*>(copied_); }

 private:
  template <class Call, class... Arguments>
  void append(Call call, Arguments... arguments) {
    check(call(list_, arguments..., events_[used_], used_ ? 1 : 0, used_ ? &events_[used_ - 1] : nullptr), "append");
    ++used_;
  }

  void createEvents() {
    ze_event_pool_desc_t description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                     kCallsInBatch};
    ze_event_pool_handle_t pool = nullptr;
    ZE_CALL(zeEventPoolCreate, context_, &description, 1, &device_, &pool);
    for (uint32_t index = 0; index < kCallsInBatch; ++index) {
      ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, ZE_EVENT_SCOPE_FLAG_HOST};
      ZE_CALL(zeEventCreate, pool, &event, &events_.emplace_back());
    }
  }

  void createKernel(const std::string& code) {
    ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV, code.size(),
                                 reinterpret_cast<const uint8_t*>(code.data())};
    ze_module_handle_t module = nullptr;
    ZE_CALL(zeModuleCreate, context_, device_, &description, &module, nullptr);
    ze_kernel_desc_t kernel{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, kKernelName};
    ZE_CALL(zeKernelCreate, module, &kernel, &kernel_);
    ZE_CALL(zeKernelSetGroupSize, kernel_, 1, 1, 1);
    ZE_CALL(zeKernelSetIndirectAccess, kernel_,
            ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE);
  }

  ze_device_handle_t device_ = nullptr;
  ze_context_handle_t context_ = nullptr;
  ze_command_list_handle_t list_ = nullptr;
  ze_kernel_handle_t kernel_ = nullptr;
  std::vector<ze_event_handle_t> events_;
  size_t used_ = 0;
  void *counter_ = nullptr, *copied_ = nullptr;
};

}  // namespace
}  // namespace level_zero

namespace hip {
namespace {

class DirectCaller final : public bench::Caller {
 public:
  explicit DirectCaller(const std::string& code) {
    VendorLibrary library({bundledLibrary("libamdhip64.so.6")}, "HIP is missing");
    start(library);
    library.require(hipStreamSynchronize_, "hipStreamSynchronize");
    ModuleHandle module = nullptr;
    HIP_CALL(hipModuleLoadData, &module, code.data());
    HIP_CALL(hipModuleGetFunction, &function_, module, kKernelName);
    HIP_CALL(hipStreamCreateWithPriority, &stream_, kStreamNonBlocking, 0);
    HIP_CALL(hipEventCreateWithFlags, &event_, 0);
    HIP_CALL(hipMalloc, &counter_, kCopiedBytes);
    HIP_CALL(hipHostMalloc, &copied_, kCopiedBytes, 0);
    HIP_CALL(hipMemsetD8Async, counter_, 0, kCopiedBytes, stream_);
  }

  void launch() override {
    void* parameters[] = {&counter_};
    HIP_CALL(hipModuleLaunchKernel, function_, 1, 1, 1, 1, 1, 1, 0, stream_, parameters, nullptr);
  }
  void copy() override { HIP_CALL(hipMemcpyAsync, copied_, counter_, kCopiedBytes, kMemcpyDefault, stream_); }
  void record() override { HIP_CALL(hipEventRecord, event_, stream_); }
  void finishBatch() override { check(hipStreamSynchronize_(stream_), "hipStreamSynchronize"); }
  uint32_t copiedCounter() override { return *static_cast<uint32_t*>(copied_); }

 private:
  Result (*hipStreamSynchronize_)(StreamHandle) = nullptr;
  FunctionHandle function_ = nullptr;
  StreamHandle stream_ = nullptr;
  EventHandle event_ = nullptr;
  void *counter_ = nullptr, *copied_ = nullptr;
};

}  // namespace
}  // namespace hip
}  // namespace ferry::runtime

namespace ferry::bench {

std::unique_ptr<Caller> callFerry() { return std::make_unique<runtime::FerryCaller>(); }

std::unique_ptr<Caller> callLevelZero(const std::string& code) {
  return std::make_unique<runtime::level_zero::DirectCaller>(code);
}

std::unique_ptr<Caller> callHip(const std::string& code) { return std::make_unique<runtime::hip::DirectCaller>(code); }

}  // namespace ferry::bench
