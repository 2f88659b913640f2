#include "tests/rdna/gpu.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

namespace rdna_test {
namespace {

std::vector<hsa_amd_event_t> events;

hsa_status_t acceptEvent(const hsa_amd_event_t* event, void*) {
  events.push_back(*event);
  return HSA_STATUS_SUCCESS;
}

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::string processor() { return variable("FERRY_AMD_SIM", "gfx1100"); }

}  // namespace

int generation() { return processor() == "gfx1030" ? 2 : processor() == "gfx1100" ? 3 : 4; }

bool cachesStayStale() { return variable("FERRY_SIM_CACHES", "coherent") == "stale"; }

void* entryPoint(const char* name) {
  static void* const hip = dlopen(FERRY_BUILD_DIR "/libexec/ferry/rdna/libhsa-runtime64.so.1", RTLD_NOW)
                               ? dlopen(HIP_LIBRARY, RTLD_NOW)
                               : nullptr;
  void* function = hip ? dlsym(hip, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string("cannot load ") + name);
  return function;
}

uint32_t* allocate(const char* function, size_t bytes) {
  uint32_t* memory = nullptr;
  must(function, &memory, bytes, 1U);  // hipMalloc ignores the flags.
  return memory;
}

void* probe(const char* kernel) {
  static void* const module = [] {
    void* loaded = nullptr;
    must("hipModuleLoad", &loaded, (FERRY_BUILD_DIR "/tests/rdna/" + processor() + "/probes.hsaco").c_str());
    return loaded;
  }();
  void* function = nullptr;
  must("hipModuleGetFunction", &function, module, kernel);
  return function;
}

Launch::Launch(const char* kernel, const std::vector<Inputs>& inputs, Options options)
    : threads_(inputs.size()), stream_(options.stream) {
  void* function = probe(kernel);
  must("hipMalloc", &in_, threads_ * sizeof(Inputs));
  must("hipMalloc", &out_, threads_ * sizeof(uint64_t));
  must("hipMemcpyHtoDAsync", in_, inputs.data(), threads_ * sizeof(Inputs), stream_);
  must("hipStreamSynchronize", stream_);
  const unsigned size = options.groupSize != 0 ? options.groupSize : threads_, groups = threads_ / size;
  void* arguments[] = {&in_, &out_};
  if (options.cooperative) {
    must("hipModuleLaunchCooperativeKernel", function, groups, 1, 1, size, 1, 1, 0, stream_, arguments);
  } else {
    must("hipModuleLaunchKernel", function, groups, 1, 1, size, 1, 1, 0, stream_, arguments, nullptr);
  }
}

Launch::~Launch() {
  call("hipFree", in_);
  call("hipFree", out_);
}

std::vector<uint64_t> Launch::results() {
  std::vector<uint64_t> values(threads_);
  must("hipMemcpyDtoHAsync", values.data(), out_, threads_ * sizeof(uint64_t), stream_);
  must("hipStreamSynchronize", stream_);
  return values;
}

size_t faultsSoFar() {
  static const int status = call("hsa_amd_register_system_event_handler", acceptEvent, nullptr);
  EXPECT_EQ(status, 0);
  return events.size();
}

std::string faultOf(const char* kernel, const std::vector<Inputs>& inputs) {
  const size_t before = faultsSoFar();
  testing::internal::CaptureStderr();
  run(kernel, inputs);
  const std::string message = testing::internal::GetCapturedStderr();
  EXPECT_EQ(faultsSoFar(), before + 1) << kernel;
  EXPECT_THAT(message, testing::HasSubstr(std::string("kernel ") + kernel));
  return message;
}

const hsa_amd_event_t& lastEvent() { return events.at(events.size() - 1); }

}  // namespace rdna_test
