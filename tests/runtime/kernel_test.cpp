#include <regex>

#include "tests/runtime/fixture.h"

namespace ferry::runtime {
namespace {

using testing::Each;
using testing::HasSubstr;
using Kernels = DeviceTest;

const abi::KernelLayout kSharedLayout{
    .hiddenOffset = sizeof(Arguments), .sharedArgument = true, .staticSharedBytes = 1024};

TEST_F(Kernels, RunInOrderWithTheArgumentsOfTheirOwnLaunch) {
  Address a = upload(Words(96, 1)), b = upload(Words(96, 0));
  for (int i = 0; i < 10; ++i) {
    launch(*queue, kernel("add"), {.grid = {2}, .threads = 48}, {b, a, 48});
    launch(*queue, kernel("add"), {.grid = {3}, .threads = 32}, {a, b, 32});
  }
  EXPECT_THAT(download(a, 96), Each(10946));  // Fibonacci's 21st number.
}

TEST_F(Kernels, HaveThreeAxesOfBlocksAndWarpsOf32) {
  constexpr uint32_t kBlocks = 24, kThreads = 70;
  Words expected;
  for (uint32_t i = 0; i < kBlocks * kThreads; ++i) expected.push_back(i / kThreads << 16 | i % kThreads % 32);
  Address out = allocate(expected.size() * 4);
  launch(*queue, kernel("ids"), {.grid = {2, 3, 4}, .threads = kThreads}, {out, 0, kThreads});
  EXPECT_EQ(download(out, expected.size()), expected);
}

TEST_F(Kernels, GetAllOfTheSharedMemoryThatTheDeviceReports) {
  Kernel& reverse = kernel("reverse", kSharedLayout);
  for (uint32_t bytes : {kSharedLayout.staticSharedBytes, device().info().sharedBytesPerBlock}) {
    Words words = counting(bytes / 4);
    Address in = upload(words), out = allocate(bytes);
    launch(*queue, reverse, {.threads = 256, .dynamicSharedBytes = bytes - kSharedLayout.staticSharedBytes},
           {out, in, bytes / 4});
    std::ranges::reverse(words);
    EXPECT_EQ(download(out, words.size()), words);
  }
}

TEST_F(Kernels, AreRefusedMoreSharedMemoryThanThereIs) {
  Launch shape{.threads = 256, .dynamicSharedBytes = device().info().sharedBytesPerBlock};
  auto tooMuch = [&] { launch(*queue, kernel("reverse", kSharedLayout), shape, {}); };
  EXPECT_THAT(failureOf(Failure::OutOfResources, tooMuch), HasSubstr("shared memory"));
  EXPECT_TRUE(queue->idle());
}

TEST_F(Kernels, TakeLargeArgumentBlocksByAddress) {
  struct {
    Address out;
    uint32_t words[8000];
  } block{};
  Kernel& large = kernel("large_arguments", {.hiddenOffset = sizeof block, .argumentsInMemory = true});
  Address out = allocate(20 * 32 * 4);
  Words expected;
  for (uint32_t round = 0; round < 20; ++round) {
    block.out = out + round * 32 * 4;
    std::iota(std::begin(block.words), std::end(block.words), round << 16);
    for (uint32_t thread = 0; thread < 32; ++thread) expected.push_back(block.words[7999 - thread]);
    queue->launch(large, {.threads = 32, .arguments = std::as_bytes(std::span(&block, 1))});
    if (round % 7 == 6) queue->synchronize();  // So that some buffers are used again, and some are still busy.
  }
  EXPECT_EQ(download(out, expected.size()), expected);
}

TEST_F(Kernels, HaveRoomForLargePrivateArrays) {
  Words expected;
  for (uint32_t thread = 0; thread < 1024; ++thread) expected.push_back(thread * 64 % 4096 + thread);
  Address out = allocate(1024 * 4);
  launch(*queue, kernel("large_private"), {.grid = {4}, .threads = 1024}, {out, 0, 4096});
  EXPECT_EQ(download(out, 1024), expected);
}

TEST_F(Kernels, OfACooperativeLaunchAllRunAtOnce) {
  if (!device().info().cooperativeLaunch) GTEST_SKIP() << "the device has no cooperative launch";
  uint32_t blocks = kernel("meet").residentBlocks(1, 0);
  ASSERT_GE(blocks, device().info().multiprocessors);
  Address arrived = upload(Words(blocks)), out = upload(Words(blocks));
  launch(*queue, kernel("meet"), {.grid = {blocks}, .cooperative = true}, {out, arrived, blocks});
  EXPECT_THAT(download(out, blocks), Each(blocks));
}

TEST_F(Kernels, ThatWouldSpillGetTheLargeRegisterFile) {
  const auto isLarge = [&](const char* name) {
    return std::regex_search(kernel(name).nativeBinary(), std::regex("grf_count: +256"));
  };
  EXPECT_EQ(isLarge("many_sums"), onIntelGpu());
  EXPECT_FALSE(isLarge("add"));
}

TEST_F(Kernels, ReloadFromTheirNativeBinary) {
  std::string binary = kernel("add").nativeBinary();
  ASSERT_EQ(binary.empty(), onHip());
  if (binary.empty()) return;
  std::unique_ptr<Kernel> again = device().loadNative(binary, kPlainLayout);
  Address a = upload(Words(32, 5));
  launch(*queue, *again, {.threads = 32}, {a, a, 32});
  EXPECT_THAT(download(a, 32), Each(10));
}

TEST_F(Kernels, ThatDoNotLoadSayWhichCallFailed) {
  std::string nonsense(256, 'x');
  EXPECT_THAT(failureOf(onIntelGpu() ? Failure::CompilerFailed : Failure::InvalidImage,
                        [&] { device().loadNative(nonsense, kPlainLayout); }),
              HasSubstr(onHip() ? "hipModuleLoadData" : "zeModuleCreate"));
}

TEST_F(Kernels, MustHaveTheEntryPoint) {
  std::string code = codeOf("add");
  for (size_t at = 0; (at = code.find(abi::kEntryPoint, at)) != std::string::npos;) code[at] = 'm';
  EXPECT_THAT(failureOf(Failure::CompilerFailed, [&] { device().load(code, kPlainLayout); }),
              HasSubstr(onHip() ? "hipModuleGetFunction" : "zeKernelCreate"));
}

}  // namespace
}  // namespace ferry::runtime
