// Mistakes that are undefined on NVIDIA's driver, and that Ferry answers with an error.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(Driver, StaleHandlesAreRefused) {
  CUstream stream = nullptr;
  CUevent event = nullptr;
  CUfunction function = nullptr;
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUmodule module = load(kStore);
  ASSERT_OK(cuModuleGetFunction(&function, module, "k"));
  ASSERT_OK(cuStreamCreate(&stream, 0));
  ASSERT_OK(cuEventCreate(&event, 0));
  ASSERT_OK(cuGraphCreate(&graph, 0));
  ASSERT_OK(cuGraphAddEmptyNode(&node, graph, nullptr, 0));
  EXPECT_EQ(cuStreamQuery(reinterpret_cast<CUstream>(event)), CUDA_ERROR_INVALID_HANDLE);

  ASSERT_OK(cuModuleUnload(module));
  ASSERT_OK(cuStreamDestroy(stream));
  ASSERT_OK(cuEventDestroy(event));
  ASSERT_OK(cuGraphDestroy(graph));
  EXPECT_EQ(launch(function, 0, 0), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuModuleUnload(module), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuEventRecord(event, nullptr), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuGraphDestroyNode(node), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, ObjectsEndWithTheirContext) {
  CUcontext doomed = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr memory = zeroed(4);
  ASSERT_OK(cuCtxCreate(&doomed, nullptr, 0, 0));
  ASSERT_OK(cuStreamCreate(&stream, 0));
  CUfunction function = kernel(kStore);
  CUdeviceptr lost = zeroed(4);
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ASSERT_OK(launch(function, lost, 1, stream));
  ASSERT_OK(cuCtxDestroy(doomed));

  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(launch(function, memory, 1), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuMemsetD8(lost, 0, 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuCtxPushCurrent(doomed), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuMemFree(memory), CUDA_SUCCESS) << "the unfinished capture still forbids it";
}

TEST_F(Driver, AGraphRefusesMemoryThatHasBeenFreed) {
  CUDA_MEMSET_NODE_PARAMS fill{zeroed(4), 0, 1, 4, 1, 1};
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUgraphExec exec = nullptr;
  ASSERT_OK(cuGraphCreate(&graph, 0));
  ASSERT_OK(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, context_));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  ASSERT_OK(cuMemFree(fill.dst));
  EXPECT_EQ(cuGraphLaunch(exec, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(Driver, AHostFunctionCannotWaitForItself) {
  struct Attempt {
    CUstream stream;
    CUdeviceptr memory = zeroed(4);
    std::vector<CUresult> results;
  } attempt;
  ASSERT_OK(cuStreamCreate(&attempt.stream, 0));
  auto misbehave = [](void* data) {
    auto& own = *static_cast<Attempt*>(data);
    own.results = {cuStreamSynchronize(own.stream), cuMemFree(own.memory), cuCtxSynchronize()};
  };
  ASSERT_OK(cuLaunchHostFunc(attempt.stream, misbehave, &attempt));
  ASSERT_OK(cuStreamSynchronize(attempt.stream));
  EXPECT_EQ(attempt.results, std::vector(3, CUDA_ERROR_NOT_PERMITTED));
}

TEST_F(Driver, AfterATrapCallbacksHearOfItAndHostFunctionsDoNotRun) {
  // The gate keeps the error from being seen before all is queued.
  std::atomic<bool> open = false;
  bool ran = false;
  CUresult heard = CUDA_SUCCESS;
  CUfunction trap = kernel("trap;");
  ASSERT_OK(cuLaunchHostFunc(
      nullptr,
      [](void* gate) {
        while (!*static_cast<std::atomic<bool>*>(gate)) usleep(100);
      },
      &open));
  EXPECT_EQ(launch(trap, 0, 0), CUDA_SUCCESS);
  EXPECT_EQ(cuLaunchHostFunc(nullptr, [](void* flag) { *static_cast<bool*>(flag) = true; }, &ran), CUDA_SUCCESS);
  EXPECT_EQ(
      cuStreamAddCallback(
          nullptr, [](CUstream, CUresult status, void* out) { *static_cast<CUresult*>(out) = status; }, &heard, 0),
      CUDA_SUCCESS);
  open = true;
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_FALSE(ran);
  EXPECT_EQ(heard, CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(Driver, AForkedChildIsNotInitialized) {
  CUdeviceptr memory = zeroed(4);
  pid_t child = fork();
  if (!child) _exit(cuMemFree(memory) == CUDA_ERROR_NOT_INITIALIZED && cuInit(0) == CUDA_ERROR_NOT_INITIALIZED ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(wordAt(memory), 0U);
}

TEST_F(Driver, DISABLED_BadAddress) {
  constexpr CUdeviceptr kNowhere = 0x1000;
  ASSERT_OK(launch(kernel(kStore), kNowhere, 1));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  CUdeviceptr memory = 0;
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(DriverProcess, ABadAddressIsAStickyErrorAndNotACrash) {
  for (std::string device : {"cpu", "amd-sim"}) runProgram("BadAddress", "--device " + device);
}

TEST_F(Driver, DISABLED_EndlessWait) {
  ASSERT_OK(cuStreamWaitValue32(nullptr, zeroed(4), 1, CU_STREAM_WAIT_VALUE_EQ));
  context_ = nullptr;
}

TEST(DriverProcess, EndsWhileAStreamWaitsForEver) { runProgram("EndlessWait"); }

TEST_F(Driver, DISABLED_MissingCalls) {
  for (int i = 0; i < 3; ++i) EXPECT_EQ(cuMulticastAddDevice(1, 0), CUDA_ERROR_NOT_SUPPORTED);
}

TEST(DriverProcess, AMissingCallSaysItsNameOnce) {
  std::string output = runProgram("MissingCalls");
  size_t first = output.find("cuMulticastAddDevice");
  EXPECT_NE(first, output.npos);
  EXPECT_EQ(first, output.rfind("cuMulticastAddDevice"));
}

TEST(DriverProcess, AWrongSettingIsReportedAtInit) {
  EXPECT_THAT(runFerry("run -- env FERRY_DUMP_COUNT=many " + std::filesystem::read_symlink("/proc/self/exe").string() +
                       " --gtest_filter=Driver.StaleHandlesAreRefused")
                  .output,
              HasSubstr("FERRY_DUMP_COUNT is \"many\""));
}

TEST_F(Driver, DISABLED_KernelBeyondFerry) {
  CUmodule module = load(kStore,
                         ".visible .entry beyond() { pmevent 1; brkpt; .reg .b32 %r; mov.u32 %r, %pm3; "
                         "setmaxnreg.dec.sync.aligned.u32 64; ret; }");
  CUfunction good = nullptr, bad = nullptr;
  ASSERT_OK(cuModuleGetFunction(&good, module, "k"));
  ASSERT_OK(cuModuleGetFunction(&bad, module, "beyond"));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(launch(bad, 0, 0), CUDA_ERROR_NOT_SUPPORTED);
  CUdeviceptr out = zeroed(4);
  ASSERT_OK(launch(good, out, 7));
  EXPECT_EQ(wordAt(out), 7U);
}

TEST(DriverProcess, AKernelThatCannotBeTranslatedFailsAloneAndLoudly) {
  EXPECT_THAT(runProgram("KernelBeyondFerry"), HasSubstr("kernel beyond cannot run"));
}

TEST_F(Driver, DISABLED_FreesNothing) {
  CUstream stream = nullptr;
  CUevent event = nullptr;
  CUdeviceptr pooled = 0, reserved = 0;
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;
  CUfunction function = kernel(kStore, ".global .u32 g = 1;");
  ASSERT_OK(cuStreamCreate(&stream, 0));
  ASSERT_OK(cuEventCreate(&event, 0));
  ASSERT_OK(cuMemAllocAsync(&pooled, 64, stream));
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ASSERT_OK(cuMemAllocAsync(&pooled, 64, stream));
  ASSERT_OK(launch(function, pooled, 1, stream));
  ASSERT_OK(cuStreamEndCapture(stream, &graph));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  ASSERT_OK(cuGraphLaunch(exec, stream));
  ASSERT_OK(cuEventRecord(event, stream));

  CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle physical = 0;
  size_t granule = 0;
  ASSERT_OK(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  ASSERT_OK(cuMemAddressReserve(&reserved, granule, 0, 0, 0));
  ASSERT_OK(cuMemCreate(&physical, granule, &properties, 0));
  ASSERT_OK(cuMemMap(reserved, granule, 0, physical, 0));
  ASSERT_OK(launch(function, zeroed(4), 1, CU_STREAM_PER_THREAD));
  context_ = nullptr;
}

TEST(DriverProcess, LevelZerosLeakCheckerBalances) {
  std::string output =
      runProgram("FreesNothing", "--device cpu", "ZE_ENABLE_VALIDATION_LAYER=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1");
  EXPECT_THAT(output, HasSubstr("zeKernelDestroy = 1"));
  EXPECT_THAT(output, Not(HasSubstr("LEAK")));
}

}  // namespace
}  // namespace ferry::test
