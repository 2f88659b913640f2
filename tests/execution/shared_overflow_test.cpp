// A block may have 99 KiB of shared memory, also on a device that has 64.
#include <array>

#include "tests/execution/fixture.h"

namespace {

constexpr unsigned kMostBytes = 99 << 10, kInBlock = 64;

class LargeShared : public Execution {
 protected:
  // %r0 holds the block's number, %r1 the address of the dynamic memory and %r2 its size. Gives each thread's %v.
  Words runWith(const std::string& body, unsigned bytes, std::array<unsigned, 3> grid = {1, 1, 1}) {
    const std::string ptx = moduleWith(R"(
        mov.u32 %r0, %ctaid.z; mov.u32 %r1, %nctaid.y; mov.u32 %r2, %ctaid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
        mov.u32 %r1, %nctaid.x; mov.u32 %r2, %ctaid.x; mad.lo.u32 %r0, %r0, %r1, %r2;
        mad.lo.u32 %r1, %r0, 64, %t; ld.param.u64 %out, [out]; mad.wide.u32 %out, %r1, 4, %out;
        mov.u32 %r1, dynamic; mov.u32 %r2, %dynamic_smem_size;)" +
                                           body,
                                       ".extern .shared .align 16 .b8 dynamic[];");
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    CUdeviceptr output = 0;
    Words words(size_t{kInBlock} * grid[0] * grid[1] * grid[2]);
    void* arguments[] = {&output, &bytes};
    EXPECT_EQ(cuModuleLoadData(&module, ptx.c_str()), CUDA_SUCCESS);
    EXPECT_EQ(cuModuleGetFunction(&kernel, module, "k"), CUDA_SUCCESS);
    EXPECT_EQ(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes)),
              CUDA_SUCCESS);
    int blocks = 0;
    EXPECT_EQ(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, kInBlock, bytes), CUDA_SUCCESS);
    EXPECT_GT(blocks, 0);
    EXPECT_EQ(cuMemAlloc(&output, 4 * words.size()), CUDA_SUCCESS);
    EXPECT_EQ(cuLaunchKernel(kernel, grid[0], grid[1], grid[2], kInBlock, 1, 1, bytes, nullptr, arguments, nullptr),
              CUDA_SUCCESS);
    EXPECT_EQ(cuMemcpyDtoH(words.data(), output, 4 * words.size()), CUDA_SUCCESS);
    return words;
  }
};

TEST_F(LargeShared, EveryWordIsTheBlocksOwn) {
  // Word i gets i plus the block's number. Each thread then sums those that its neighbour wrote, by generic addresses.
  const std::string body = R"(
      mov.u32 %r3, %t; shr.u32 %r2, %r2, 2;
      fill: mad.lo.u32 %r4, %r3, 4, %r1; add.u32 %r5, %r3, %r0; st.shared.u32 [%r4], %r5;
      add.u32 %r3, %r3, 64; setp.lt.u32 %p0, %r3, %r2; @%p0 bra fill;
      bar.sync 0; xor.b32 %r3, %t, 33; cvta.shared.u64 %d0, dynamic;
      sum: mad.wide.u32 %d1, %r3, 4, %d0; ld.u32 %r5, [%d1]; add.u32 %v, %v, %r5;
      add.u32 %r3, %r3, 64; setp.lt.u32 %p0, %r3, %r2; @%p0 bra sum;)";
  for (unsigned bytes : {64U << 10, 65U << 10, kMostBytes}) {
    const unsigned rounds = bytes / 4 / kInBlock;
    auto sum = [&](uint32_t i) { return rounds * ((i % kInBlock ^ 33) + i / kInBlock + kInBlock / 2 * (rounds - 1)); };
    EXPECT_EQ(runWith(body, bytes, {3, 1, 1}), each(3 * kInBlock, sum)) << bytes;
  }
}

TEST_F(LargeShared, AGridMayHaveMoreBlocksThanTheOverflowHasRoomFor) {
  const std::string body = R"(
      add.u32 %r3, %r1, %r2; setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [%r3+-4], %r0; bar.sync 0;
      red.shared.add.u32 [%r3+-4], 1; bar.sync 0; ld.volatile.shared.u32 %v, [%r3+-4];)";
  for (std::array<unsigned, 3> grid : {std::array{1100U, 2U, 1U}, {50, 25, 2}, {7, 9, 20}}) {
    const unsigned threads = kInBlock * grid[0] * grid[1] * grid[2];
    EXPECT_EQ(runWith(body, kMostBytes, grid), each(threads, [](uint32_t i) { return i / kInBlock + kInBlock; }));
  }
}

TEST_F(LargeShared, LdmatrixReadsRowsFromBothSides) {
  // Row r, for r below 16, lies 6 KiB after the one before, and its words hold 4r to 4r+3.
  const std::string body = R"(
      shr.u32 %r3, %t, 2; and.b32 %r4, %t, 3; mad.lo.u32 %r3, %r3, 6144, %r1; mad.lo.u32 %r3, %r4, 4, %r3;
      st.shared.u32 [%r3], %t; bar.sync 0; and.b32 %r3, %t, 15; mad.lo.u32 %r3, %r3, 6144, %r1;
      ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r4, %r5}, [%r3]; mad.lo.u32 %v, %r5, 256, %r4;)";
  EXPECT_EQ(runWith(body, 96 << 10), each(kInBlock, [](uint32_t t) { return t % 32 + 256 * (t % 32 + 32); }));
}

TEST_F(LargeShared, FerrysOwnWordsMayBeWhatOverflows) {
  const std::string body = R"(
      add.u32 %r3, %r1, %r2; st.shared.u32 [%r3+-4], 7; setp.lt.u32 %p0, %t, 5; bar.red.popc.u32 %r4, 0, %p0;
      ld.shared.u32 %r5, [%r3+-4]; add.u32 %v, %r4, %r5;)";
  EXPECT_EQ(runWith(body, 64 << 10), Words(kInBlock, 12));
}

}  // namespace
