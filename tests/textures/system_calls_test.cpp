#include <bit>

#include "tests/textures/kernel.h"

namespace {

using testing::EndsWith;
using testing::HasSubstr;

const std::string kPrint = R"({ .param .b64 a, b; .param .b32 r;
  st.param.b64 [a], %d1; st.param.b64 [b], %d2; call (r), vprintf, (a, b); })";
const std::string kMalloc =
    "{ .param .b64 a, r; st.param.b64 [a], %d1; call (r), malloc, (a); ld.param.b64 %d2, [r]; }";
const std::string kFree = "{ .param .b64 a; st.param.b64 [a], %d2; call free, (a); }";

class SystemCalls : public KernelTest {
 protected:
  static std::string printed(const std::string& format, const std::vector<uint64_t>& arguments,
                             const std::string& body = kPrint) {
    testing::internal::CaptureStdout();
    CUresult result = run(body, upload<uint64_t>({uploadText(format), upload(arguments)}));
    std::string text = testing::internal::GetCapturedStdout();
    EXPECT_OK(result);
    return text;
  }

  static uint64_t twoInts(int first, int second) { return uint32_t(first) | uint64_t(second) << 32; }
};

TEST_F(SystemCalls, PrintsConversionsThatNvidiaLacks) {
  EXPECT_EQ(printed("%zu %jd %td %hhd", {1ul << 40, -5000000000ul, -2ul, 300}), "1099511627776 -5000000000 -2 44");
  EXPECT_EQ(printed("%.*f|%.*f", {2, std::bit_cast<uint64_t>(3.14159), -1u, std::bit_cast<uint64_t>(0.5)}),
            "3.14|0.500000");
  EXPECT_EQ(printed("[%*.*s]", {twoInts(-6, 2), uploadText("ferry")}), "[fe    ]");
  EXPECT_EQ(printed("a%nb %d", {0, 7}), "ab 7");

  std::string format, expected;
  for (int i = 0; i < 40; ++i) format += "%lu", expected += "3";
  EXPECT_EQ(printed(format, std::vector<uint64_t>(40, 3)), expected);
}

TEST_F(SystemCalls, AFullRingKeepsTheNewestLinesWhole) {
  constexpr int kLines = 300, kRingBytes = 64 << 10;
  const std::string padding(300, '.');
  ASSERT_OK(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, kRingBytes));
  testing::internal::CaptureStderr();
  std::string text = printed("%d" + padding + "\n", {0},
                             "again: ld.u32 %r0, [%d2]; add.u32 %r0, %r0, 1; st.u32 [%d2], %r0;" + kPrint +
                                 "setp.lt.u32 %p, %r0, " + std::to_string(kLines) + "; @%p bra again;");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("CU_LIMIT_PRINTF_FIFO_SIZE"));

  std::string all;
  for (int line = 1; line <= kLines; ++line) all += "\n" + std::to_string(line) + padding;
  EXPECT_THAT(all + "\n", EndsWith("\n" + text));
  EXPECT_GT(text.size(), kRingBytes * 0.8);
}

TEST_F(SystemCalls, ARecordLargerThanTheRingIsCutShort) {
  ASSERT_OK(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, 1));
  std::string text = printed(std::string(66000, 'x'), {0});
  EXPECT_EQ(text, std::string(65520, 'x'));
  EXPECT_EQ(printed("next", {0}), "next");
}

TEST_F(SystemCalls, AFailedAssertionDoesNotStrandTheBlockAtABarrier) {
  const std::string body = R"(mov.u32 %r0, %tid.x; setp.ne.u32 %p, %r0, 37; @%p bra holds;
    { .param .b64 a, e; .param .b32 c; st.param.b64 [a], %d1; st.param.b32 [c], 5; st.param.b64 [e], 1;
      call __assertfail, (a, a, c, a, e); }
    holds: bar.sync 0; shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1; st.global.u32 [%d0+8], %r1;)";
  testing::internal::CaptureStderr();
  EXPECT_EQ(run(body, upload<uint64_t>({uploadText("x"), 0}), 64), CUDA_ERROR_ASSERT);
  std::string messages = testing::internal::GetCapturedStderr();
  if (messages.starts_with("ferry: compiling")) messages.erase(0, messages.find('\n') + 1);  // On a slow machine.
  EXPECT_EQ(messages, "x:5: x: block: [0,0,0], thread: [37,0,0] Assertion `x` failed.\n");
}

TEST_F(SystemCalls, TheHeapHasTheSizeThatWasSet) {
  ASSERT_OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 4096));
  auto allocate = [](uint64_t bytes) {
    CUdeviceptr data = upload<uint64_t>({bytes, 0}), block = 0;
    EXPECT_OK(run(kMalloc + "st.global.u64 [%d0], %d2;", data));
    EXPECT_OK(cuMemcpyDtoH(&block, data, sizeof block));
    return block;
  };
  EXPECT_EQ(allocate(UINT64_MAX), 0u);
  EXPECT_EQ(allocate(4097), 0u);
  EXPECT_NE(allocate(4096), 0u);
  EXPECT_EQ(allocate(1), 0u);
}

TEST_F(SystemCalls, FreeingTwiceIsAnError) {
  EXPECT_EQ(run(kMalloc + kFree + kFree, upload<uint64_t>({64, 0})), CUDA_ERROR_ILLEGAL_ADDRESS);
}

}  // namespace
