// Products whose sums go through control flow, which matrix units keep in another layout.
#include <cuda.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>

namespace {

constexpr int kLanes = 32;

struct Lane {
  uint32_t a[2], b[2];
  int32_t sums[2][4];
};
using Warp = std::array<Lane, kLanes>;

// mma.m16n8k16 on s8, as the ISA lays it out, from the sums of one tile to those of another.
void multiply(Warp& warp, int to, int from, int b) {
  auto byte = [](uint32_t word, int k) { return static_cast<int8_t>(word >> 8 * (k % 4)); };
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < 4; ++index) {
      int row = lane / 4, column = lane % 4 * 2 + index % 2;
      int32_t sum = warp[lane].sums[from][index];
      for (int k = 0; k < 16; ++k) {
        sum += byte(warp[4 * row + k / 4].a[index / 2], k) * byte(warp[4 * column + k / 4].b[b], k);
      }
      warp[lane].sums[to][index] = sum;
    }
  }
}

std::string tile(int index) { return index == 0 ? "{%s0, %s1, %s2, %s3}" : "{%s4, %s5, %s6, %s7}"; }

std::string mma(int to, int from, int b) {
  return "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 " + tile(to) + ", {%a0, %a1}, {%b" + std::to_string(b) +
         "}, " + tile(from) + ";\n";
}

const std::string kBoth = mma(0, 0, 0) + mma(1, 1, 1) + "add.u32 %a0, %a0, 0x01020304;\n";

void multiplyBoth(Warp& warp) {
  multiply(warp, 0, 0, 0);
  multiply(warp, 1, 1, 1);
  for (Lane& lane : warp) lane.a[0] += 0x01020304;
}

// Runs `body` %turns times, which may be none.
std::string loop(const std::string& body) {
  return "{ .reg .u32 %left; .reg .pred %more; mov.u32 %left, %turns; setp.ne.u32 %more, %left, 0; @!%more bra DONE;\n"
         "AGAIN:\n" +
         body + "sub.u32 %left, %left, 1; setp.ne.u32 %more, %left, 0; @%more bra AGAIN;\nDONE: }\n";
}

void expectSame(const std::string& body, const std::function<void(Warp&, int turns)>& model) {
  std::string ptx = R"(
      .version 8.7
      .target sm_89
      .address_size 64
      .entry product(.param .u64 warp, .param .u32 turns) {
        .reg .b32 %a<2>, %b<2>, %s<8>, %lane, %turns; .reg .u64 %at; .reg .pred %p;
        ld.param.u64 %at, [warp]; ld.param.u32 %turns, [turns];
        mov.u32 %lane, %laneid; mad.wide.u32 %at, %lane, 48, %at;
        ld.global.v4.b32 {%a0, %a1, %b0, %b1}, [%at];
        ld.global.v4.b32 {%s0, %s1, %s2, %s3}, [%at+16]; ld.global.v4.b32 {%s4, %s5, %s6, %s7}, [%at+32];
      )" + body + R"(
        st.global.v4.b32 [%at+16], {%s0, %s1, %s2, %s3}; st.global.v4.b32 [%at+32], {%s4, %s5, %s6, %s7};
        ret;
      })";
  CUcontext context{};
  CUmodule module{};
  CUfunction kernel{};
  CUdeviceptr memory{};
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleLoadData(&module, ptx.c_str()), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleGetFunction(&kernel, module, "product"), CUDA_SUCCESS);
  ASSERT_EQ(cuMemAlloc(&memory, sizeof(Warp)), CUDA_SUCCESS);

  std::minstd_rand random(1);
  for (int turns : {0, 1, 3}) {
    Warp wanted{}, got{};
    for (Lane& lane : wanted) {
      for (uint32_t* word : {&lane.a[0], &lane.a[1], &lane.b[0], &lane.b[1]}) *word = random() * 3;
      for (auto& sums : lane.sums) std::ranges::generate(sums, [&] { return random() % 1000; });
    }
    void* arguments[] = {&memory, &turns};
    ASSERT_EQ(cuMemcpyHtoD(memory, &wanted, sizeof wanted), CUDA_SUCCESS);
    ASSERT_EQ(cuLaunchKernel(kernel, 1, 1, 1, kLanes, 1, 1, 0, nullptr, arguments, nullptr), CUDA_SUCCESS);
    ASSERT_EQ(cuMemcpyDtoH(&got, memory, sizeof got), CUDA_SUCCESS);
    model(wanted, turns);
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int index = 0; index < 8; ++index) {
        ASSERT_EQ(got[lane].sums[index / 4][index % 4], wanted[lane].sums[index / 4][index % 4])
            << "sum " << index << " of lane " << lane << " after " << turns << " turns";
      }
    }
  }
  EXPECT_EQ(cuMemFree(memory), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleUnload(module), CUDA_SUCCESS);
}

TEST(Accumulate, ThroughNestedLoops) {
  expectSame(loop(loop(kBoth)), [](Warp& warp, int turns) {
    for (int turn = 0; turn < turns * turns; ++turn) multiplyBoth(warp);
  });
}

TEST(Accumulate, BetweenDivergentBranches) {
  auto inLowLanes = [](const std::string& body) {
    return "{ setp.ge.u32 %p, %lane, 5; @%p bra SKIP;\n" + loop(body) + "SKIP: }\nbar.warp.sync -1;\n";
  };
  expectSame(inLowLanes("add.s32 %s2, %s2, %s7;") + loop(kBoth) + inLowLanes("sub.s32 %s5, %s5, %s0;"),
             [](Warp& warp, int turns) {
               for (Lane& lane : std::span(warp).first(5)) lane.sums[0][2] += turns * lane.sums[1][3];
               for (int turn = 0; turn < turns; ++turn) multiplyBoth(warp);
               for (Lane& lane : std::span(warp).first(5)) lane.sums[1][1] -= turns * lane.sums[0][0];
             });
}

// The compiler cannot tell that all lanes agree, and the product is all that the branch skips.
TEST(Accumulate, UnlessTheWarpSkipsTheProduct) {
  const std::string skipped = "add.u32 %t, %lane, 32; mul.lo.u32 %t, %t, %turns; setp.ge.u32 %p, %t, 64; @%p bra SKIP;";
  expectSame(
      "{ .reg .b32 %t;" + mma(0, 0, 0) + mma(1, 1, 1) + skipped + mma(0, 0, 0) + mma(1, 1, 1) + "SKIP: }" + kBoth,
      [](Warp& warp, int turns) {
        for (int count = turns < 2 ? 3 : 2; count > 0; --count) {
          multiply(warp, 0, 0, 0);
          multiply(warp, 1, 1, 1);
        }
      });
}

TEST(Accumulate, WhileTheLoopReadsTheSums) {
  expectSame(loop("xor.b32 %b0, %b0, %s6;" + kBoth + "xor.b32 %b1, %b1, %s1;"), [](Warp& warp, int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      for (Lane& lane : warp) lane.b[0] ^= lane.sums[1][2];
      multiplyBoth(warp);
      for (Lane& lane : warp) lane.b[1] ^= lane.sums[0][1];
    }
  });
}

TEST(Accumulate, WhenOneProductNeedsTheOther) {
  expectSame(loop(mma(1, 0, 0) + mma(0, 1, 1)), [](Warp& warp, int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      multiply(warp, 1, 0, 0);
      multiply(warp, 0, 1, 1);
    }
  });
}

// A loop's first iterations add without saturating, for as long as that is safe.
TEST(Accumulate, UntilTheSumsSaturate) {
  constexpr int32_t kStart = INT32_MAX - 100 * 16 * 128 * 128;
  constexpr int kTurnsInOne = 60;
  std::string body =
      "mov.b32 %a0, 0x80808080; mov.b32 %a1, 0x7f7f7f7f; and.b32 %b0, %b0, 0x01010101;"
      "or.b32 %b0, %b0, 0x80808080; mul.lo.u32 %turns, %turns, " +
      std::to_string(kTurnsInOne) + ";";
  for (int index = 0; index < 4; ++index)
    body += "mov.b32 %s" + std::to_string(index) + ", " + std::to_string(index < 2 ? kStart : -kStart) + ";";
  body += loop("mma.sync.aligned.m16n8k16.row.col.satfinite.s32.s8.s8.s32 " + tile(0) + ", {%a0, %a1}, {%b0}, " +
               tile(0) + ";");
  expectSame(body, [](Warp& warp, int turns) {
    for (Lane& lane : warp) {
      lane = {{0x8080'8080, 0x7f7f'7f7f},
              {(lane.b[0] & 0x0101'0101) | 0x8080'8080},
              {{}, {lane.sums[1][0], lane.sums[1][1], lane.sums[1][2], lane.sums[1][3]}}};
    }
    multiply(warp, 0, 0, 0);
    for (Lane& lane : warp) {
      for (int index = 0; int32_t& sum : lane.sums[0]) {
        const int64_t exact = (index++ < 2 ? kStart : -kStart) + int64_t{sum} * turns * kTurnsInOne;
        sum = static_cast<int32_t>(std::clamp<int64_t>(exact, INT32_MIN, INT32_MAX));
      }
    }
  });
}

TEST(Accumulate, WhenTheTilesChangePlaces) {
  std::string swap = "{ .reg .b32 %t; mov.b32 %t, %s0; mov.b32 %s0, %s5; mov.b32 %s5, %t; }\n";
  expectSame(loop(kBoth + swap), [](Warp& warp, int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      multiplyBoth(warp);
      for (Lane& lane : warp) std::swap(lane.sums[0][0], lane.sums[1][1]);
    }
  });
}

}  // namespace
