// --trace, --dump and `ferry replay`.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "support/files.h"
#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

// Its kernel reaches memory through a parameter, a stored pointer, a variable and a texture.
TEST_F(Driver, DISABLED_Traced) {
  CUmodule module = load(R"(ld.global.u64 %d1, [%d0]; ld.global.u64 %d2, [%d0+8]; atom.global.add.u32 %r1, [g], %r0;
    tex.1d.v4.u32.s32 {%r2, %r3, %r4, %r5}, [%d2, {%r0}]; add.u32 %r1, %r1, %r2; st.global.u32 [%d1], %r1;)",
                         ".global .u32 g = 100;");
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, module, "\"\n\x1b\xffé😀\xc3"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(8), 0), CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(cuModuleGetFunction(&function, module, "k"));
  CUdeviceptr table = zeroed(16), out = zeroed(64), texels = zeroed(16);
  ASSERT_OK(cuMemsetD32(texels, 20, 4));
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR,
                              .res = {.linear = {texels, CU_AD_FORMAT_UNSIGNED_INT32, 1, 16}}};
  CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_READ_AS_INTEGER};
  CUtexObject texture = 0;
  ASSERT_OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  uint64_t entries[] = {out + 12, texture};
  ASSERT_OK(cuMemcpyHtoD(table, entries, sizeof entries));
  ASSERT_OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024));
  for (unsigned n : {1, 2, 3}) ASSERT_OK(launch(function, table, n));
  EXPECT_EQ(wordAt(out + 12), 123U);
}

TEST(Trace, HasALineForEachCall) {
  TemporaryFolder folder;
  fs::path file = folder.path / "calls é.txt";
  writeFile(file, "an earlier run\n");
  runProgram("Traced", "--trace '" + file.string() + "'");
  std::string trace = readFile(file);
  EXPECT_THAT(trace, ContainsRegex(R"(^[0-9.]+ [0-9]+:[0-9]+ cuInit\(Flags=0\) = CUDA_SUCCESS \([0-9.]+ us\))"));
  EXPECT_THAT(trace, ContainsRegex(R"(cuMemAlloc_v2\(dptr=\[0x[0-9a-f]+\], bytesize=64\) = CUDA_SUCCESS)"));
  EXPECT_THAT(trace, HasSubstr(R"(cuMemAlloc_v2(dptr=0x8, bytesize=0) = CUDA_ERROR_INVALID_VALUE "the size is 0")"));
  EXPECT_THAT(trace, HasSubstr(R"(name="\"\u000a\u001b\u00ff\u00e9\ud83d\ude00\u00c3") = CUDA_ERROR_NOT_FOUND)"));
  EXPECT_THAT(trace, HasSubstr("cuCtxSetLimit(limit=CU_LIMIT_STACK_SIZE, value=1024)"));
  EXPECT_THAT(trace, HasSubstr("pTexDesc=[{flags=1}]"));
  EXPECT_THAT(trace, HasSubstr("cuLaunchKernel(f=\"k\", gridDimX=1"));
}

TEST(Trace, ATimelineIsJsonWithCallsAndWorkOfEveryProcess) {
  TemporaryFolder folder;
  fs::path file = folder.path / "calls.JSON";
  // The second run is a child of the first `ferry run`, as far as the file can tell.
  runProgram("Traced", "--trace " + file.string());
  runProgram("Traced", "-- env FERRY_TRACE=" + file.string() + " env");
  std::map<std::string, std::vector<nlohmann::json>> events;
  for (const auto& event : nlohmann::json::parse(readFile(file))) {
    events[event["name"]].push_back(event);
    // What the Trace Event format asks of a complete event, and of a track's name.
    EXPECT_TRUE(event["pid"].is_number_unsigned() && event["tid"].is_number_unsigned() && event["args"].is_object());
    bool isSpan = event.at("ph") == "X" && event.at("ts") > 0 && event.at("dur") >= 0;
    EXPECT_TRUE(isSpan || (event["ph"] == "M" && event["name"] == "thread_name" && event["args"].contains("name")));
  }
  ASSERT_EQ(events["cuLaunchKernel"].size(), 6U);
  ASSERT_EQ(events["k"].size(), 6U);
  const nlohmann::json &call = events["cuLaunchKernel"][0], &work = events["k"][0],
                       &wait = events["cuMemcpyDtoH_v2"][0];
  EXPECT_EQ(call["args"]["f"], "k");
  EXPECT_EQ(call["args"]["result"], "CUDA_SUCCESS");
  EXPECT_EQ(work["args"]["block"], "1,1,1");
  EXPECT_NE(work["tid"], call["tid"]);
  EXPECT_NE(events["k"][0]["pid"], events["k"][5]["pid"]);
  // The host reads its clock after the device has, so work can seem late but never early.
  EXPECT_GE(work["ts"], call["ts"]);
  EXPECT_GE(wait["ts"], call["ts"]);
}

TEST(Trace, AFileThatCannotBeWrittenCostsOnlyTheTrace) {
  EXPECT_THAT(runProgram("Traced", "--trace /dev/full"), HasSubstr("cannot trace to /dev/full"));
}

// As a daemon does, it puts files of its own in place of every descriptor that it finds.
TEST_F(Driver, DISABLED_ReplacesItsDescriptors) {
  std::vector<int> descriptors;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    if (int descriptor = std::stoi(entry.path().filename()); descriptor > 2) descriptors.push_back(descriptor);
  }
  TemporaryFolder folder;
  int own = open((folder.path / "own").c_str(), O_RDWR | O_CREAT, S_IRWXU);
  for (int descriptor : descriptors) dup2(own, descriptor);
  CUdevice device = 0;
  ASSERT_OK(cuDeviceGet(&device, 0));
  EXPECT_EQ(readFile(folder.path / "own"), "");
  for (int descriptor : descriptors) EXPECT_EQ(write(descriptor, "x", 1), 1) << "the driver has closed it";
}

TEST(Trace, GoesOnInItsOwnFileWhenTheProgramTakesItsDescriptor) {
  TemporaryFolder folder;
  for (const fs::path& file : {folder.path / "calls.txt", folder.path / "calls.json"}) {
    runProgram("ReplacesItsDescriptors", "--trace " + file.string());
    EXPECT_THAT(readFile(file), HasSubstr("cuDeviceGet"));
  }
}

TEST(Trace, EndsWhenItsPathLeadsToTheProgramsFile) {
  TemporaryFolder folder;
  fs::path file = folder.path / "calls.txt";
  runProgram("ReplacesItsDescriptors", "--trace /dev/fd/7 7>" + file.string());
  EXPECT_THAT(readFile(file), testing::AllOf(HasSubstr("cuInit"), testing::Not(HasSubstr("cuDeviceGet"))));
}

constexpr size_t kForks = 20, kCallsInFork = 50;

TEST_F(Driver, DISABLED_ForksWhileAThreadCalls) {
  std::jthread caller([](const std::stop_token& stop) {
    for (int version = 0; !stop.stop_requested(); std::this_thread::yield()) cuDriverGetVersion(&version);
  });
  for (size_t i = 0; i < kForks; ++i) {
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const char* name = nullptr;
      for (size_t call = 0; call < kCallsInFork; ++call) cuGetErrorName(CUDA_SUCCESS, &name);
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Trace, ForkedChildrenShareATimeline) {
  TemporaryFolder folder;
  fs::path file = folder.path / "calls.json";
  runProgram("ForksWhileAThreadCalls", "--trace " + file.string());
  auto isChilds = [](const nlohmann::json& event) { return event["name"] == "cuGetErrorName"; };
  EXPECT_EQ(std::ranges::count_if(nlohmann::json::parse(readFile(file)), isChilds), kForks * kCallsInFork);
}

std::vector<fs::path> launchesIn(const fs::path& dump) {
  std::error_code none;
  std::vector<fs::path> found(fs::directory_iterator(dump / "launches", none), {});
  std::ranges::sort(found);
  return found;
}

TEST(Replay, ALaunchFromTheCpuIsEqualOnAmdAndAChangedByteIsReported) {
  TemporaryFolder folder;
  runProgram("Traced", "--device cpu --dump-count 2 --dump-kernel k --dump " + folder.path.string());
  std::vector<fs::path> launches = launchesIn(folder.path);
  ASSERT_EQ(launches.size(), 2U);
  Finished replay = runFerry("replay --device amd-sim " + folder.path.string());
  EXPECT_EQ(replay.status, 0);
  EXPECT_THAT(replay.output, HasSubstr("2 of 2 replayed equal"));

  // The variables are buffer 0, the table is 1, and the output is the first that the table points to.
  std::string output = readFile(launches[1] / "2.after");
  ASSERT_EQ(output.at(12), 121);
  output[12] = 7;
  writeFile(launches[1] / "2.after", output);
  replay = runFerry("replay --device cpu " + launches[1].string());
  EXPECT_EQ(replay.status, 1);
  EXPECT_THAT(replay.output, HasSubstr("buffer 2 differs at byte 12 of 64: captured 0x07, replayed 0x79"));

  writeFile(launches[0] / "1.before", "short");
  writeFile(launches[1] / "launch.txt", "ferry-launch 2\n");
  replay = runFerry("replay --device cpu " + folder.path.string());
  EXPECT_THAT(replay.output, HasSubstr("1.before has 5 bytes, not 16"));
  EXPECT_THAT(replay.output, HasSubstr("is of version 2, but this Ferry reads version 1"));
}

TEST(Replay, KernelsOfOtherNamesAreNotCaptured) {
  TemporaryFolder folder;
  runProgram("Traced", "--dump-kernel other --dump " + folder.path.string());
  EXPECT_THAT(launchesIn(folder.path), testing::IsEmpty());
  EXPECT_THAT(runFerry("replay " + folder.path.string()).output, HasSubstr("holds no captured launch"));
}

}  // namespace
}  // namespace ferry::test
