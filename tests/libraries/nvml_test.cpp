// NVIDIA's library passes these too, but for those named Ferry...
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "libraries/nvml/types.h"
#include "tests/libraries/device_array.h"

extern "C" {
nvmlReturn_t nvmlInit_v2();
nvmlReturn_t nvmlShutdown();
const char* nvmlErrorString(nvmlReturn_t);
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int*);
nvmlReturn_t nvmlSystemGetDriverVersion(char*, unsigned);
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned*);
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned, nvmlDevice_t*);
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char*, nvmlDevice_t*);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char*, nvmlDevice_t*);
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char*, unsigned);
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t, char*, unsigned);
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t, nvmlPciInfo_t*);
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t, int*, int*);
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t*);
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t, nvmlMemory_v2_t*);
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned*, nvmlProcessInfo_t*);
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t, unsigned*);
}

namespace {

class Nvml : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(nvmlInit_v2());
    ASSERT_OK(nvmlDeviceGetHandleByIndex_v2(0, &device));
    ASSERT_OK(cudaGetDeviceProperties(&properties, 0));
  }
  void TearDown() override { EXPECT_OK(nvmlShutdown()); }

  nvmlDevice_t device;
  cudaDeviceProp properties;
  char text[96];
};

TEST_F(Nvml, CountsItsUsers) {
  unsigned count;
  ASSERT_OK(nvmlShutdown());
  EXPECT_EQ(nvmlDeviceGetCount_v2(&count), NVML_ERROR_UNINITIALIZED);
  EXPECT_EQ(nvmlShutdown(), NVML_ERROR_UNINITIALIZED);
  ASSERT_OK(nvmlInit_v2());
  ASSERT_OK(nvmlDeviceGetCount_v2(&count));
  EXPECT_EQ(nvmlDeviceGetHandleByIndex_v2(count, &device), NVML_ERROR_INVALID_ARGUMENT);
  EXPECT_STREQ(nvmlErrorString(NVML_ERROR_INVALID_ARGUMENT), "Invalid Argument");
}

TEST_F(Nvml, AgreesWithCuda) {
  int major, minor, version;
  ASSERT_OK(nvmlDeviceGetName(device, text, sizeof text));
  EXPECT_STREQ(text, properties.name);
  EXPECT_EQ(nvmlDeviceGetName(device, text, 2), NVML_ERROR_INSUFFICIENT_SIZE);
  ASSERT_OK(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
  EXPECT_EQ(std::pair(major, minor), std::pair(properties.major, properties.minor));
  ASSERT_OK(nvmlSystemGetCudaDriverVersion(&version));
  EXPECT_EQ(version, 13000);
  ASSERT_OK(nvmlSystemGetDriverVersion(text, sizeof text));
  EXPECT_THAT(text, testing::StartsWith("580."));
}

TEST_F(Nvml, FerryListsThisProcessWithItsMemory) {
  const DeviceArray<char> bytes(std::vector<char>(8 << 20));
  nvmlProcessInfo_t processes[2];
  unsigned count = 0;
  EXPECT_EQ(nvmlDeviceGetComputeRunningProcesses_v3(device, &count, nullptr), NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(std::exchange(count, 2), 1U);
  ASSERT_OK(nvmlDeviceGetComputeRunningProcesses_v3(device, &count, processes));
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(processes[0].pid, static_cast<unsigned>(getpid()));
  EXPECT_GE(processes[0].usedGpuMemory, 8U << 20);
}

TEST_F(Nvml, FindsADeviceByEachOfItsNames) {
  nvmlDevice_t byUuid = nullptr, byBus = nullptr;
  ASSERT_OK(nvmlDeviceGetUUID(device, text, sizeof text));
  EXPECT_THAT(text, testing::MatchesRegex("GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
  EXPECT_OK(nvmlDeviceGetHandleByUUID(text, &byUuid));
  nvmlPciInfo_t pci;
  ASSERT_OK(nvmlDeviceGetPciInfo_v3(device, &pci));
  EXPECT_OK(nvmlDeviceGetHandleByPciBusId_v2(pci.busId, &byBus));
  EXPECT_EQ(std::pair(byUuid, byBus), std::pair(device, device));
}

TEST_F(Nvml, SeesAllocations) {
  constexpr size_t kSize = 32 << 20;
  DeviceArray<char> array{std::vector<char>(kSize)};
  nvmlMemory_t memory;
  ASSERT_OK(nvmlDeviceGetMemoryInfo(device, &memory));
  EXPECT_GE(memory.total, properties.totalGlobalMem);
  EXPECT_GE(memory.used, kSize);
  EXPECT_LE(memory.free, memory.total - kSize);
  nvmlMemory_v2_t detailed{};
  EXPECT_NE(nvmlDeviceGetMemoryInfo_v2(device, &detailed), NVML_SUCCESS);
  detailed.version = nvmlMemory_v2;
  ASSERT_OK(nvmlDeviceGetMemoryInfo_v2(device, &detailed));
  EXPECT_EQ(detailed.total, memory.total);
}

// Each of these runs in a fresh process, which has not started CUDA.
class NvmlAlone : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

#define EXIT_UNLESS(condition) \
  if (!(condition)) std::fputs("not so: " #condition, stderr), std::exit(1)

ptrdiff_t entriesIn(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

[[noreturn]] void queryAndFork() {
  static volatile sig_atomic_t childSignals = 0;
  std::signal(SIGCHLD, [](int) { childSignals = 1; });
  ptrdiff_t threads = entriesIn("/proc/self/task"), descriptors = entriesIn("/proc/self/fd");
  nvmlDevice_t device;
  nvmlMemory_t memory;
  char name[96];
  EXIT_UNLESS(nvmlInit_v2() == NVML_SUCCESS && nvmlDeviceGetHandleByIndex_v2(0, &device) == NVML_SUCCESS);
  EXIT_UNLESS(nvmlDeviceGetName(device, name, sizeof name) == NVML_SUCCESS);
  EXIT_UNLESS(nvmlDeviceGetMemoryInfo(device, &memory) == NVML_SUCCESS && memory.free > 0);
  int count;
  EXIT_UNLESS(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
  EXIT_UNLESS(entriesIn("/proc/self/task") == threads && entriesIn("/proc/self/fd") == descriptors);
  EXIT_UNLESS(!childSignals && waitpid(-1, nullptr, WNOHANG | __WALL) < 0);
  if (fork() == 0) {
    void* allocated;
    nvmlMemory_t after;
    EXIT_UNLESS(cudaMalloc(&allocated, 32 << 20) == cudaSuccess);
    EXIT_UNLESS(nvmlDeviceGetMemoryInfo(device, &after) == NVML_SUCCESS && after.used >= 32 << 20);
    std::exit(0);
  }
  int status = -1;
  wait(&status);
  std::exit(status != 0);
}

TEST_F(NvmlAlone, FerryLeavesNothingBehindAndAForkedChildCanUseCuda) {
  EXPECT_EXIT(queryAndFork(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void countWithAllHidden() {
  setenv("CUDA_VISIBLE_DEVICES", "", true);
  unsigned count = 0;
  EXIT_UNLESS(nvmlInit_v2() == NVML_SUCCESS && nvmlDeviceGetCount_v2(&count) == NVML_SUCCESS && count > 0);
  EXIT_UNLESS(cuInit(0) == CUDA_ERROR_NO_DEVICE);
  std::exit(0);
}

TEST_F(NvmlAlone, ListsDevicesThatAreHiddenFromCuda) {
  EXPECT_EXIT(countWithAllHidden(), testing::ExitedWithCode(0), "");
}

TEST_F(Nvml, FerryHasNoSensors) {
  unsigned milliwatts;
  EXPECT_EQ(nvmlDeviceGetPowerUsage(device, &milliwatts), NVML_ERROR_NOT_SUPPORTED);
}

}  // namespace
