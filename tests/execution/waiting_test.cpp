// Threads that wait for others through memory. Only the simulators' stale caches and fused EUs can fail these.
#include "tests/execution/fixture.h"

namespace {

using testing::Each;

class Waiting : public Execution {
 protected:
  // One warp or block waits for a flag that a later one sets, once it has seen that the first is waiting.
  Words handOver(const char* isFirst, const std::string& load, const std::string& store, unsigned threads,
                 unsigned blocks) {
    return run(moduleWith(std::string(isFirst) + R"(
        @%p0 bra waiter;
        ready: ld.acquire.gpu.u32 %r2, [waiting]; setp.eq.u32 %p1, %r2, 0; @%p1 bra ready;
        mov.u32 %v, 5; )" + store +
                              R"( [flag], %v; bra done;
        waiter: )" + load + R"( %v, [flag]; st.release.gpu.u32 [waiting], 1;
        membar.cta; setp.eq.u32 %p1, %v, 0; @%p1 bra again; bra done;
        again: membar.cta; )" +
                              load + R"( %v, [flag]; setp.eq.u32 %p1, %v, 0; @%p1 bra again;
        done:)",
                          ".global .align 128 .u32 flag; .global .align 128 .u32 waiting;"),
               threads, 0, blocks);
  }
};

TEST_F(Waiting, ForAnotherBlockWorksWithEachLoadThatPassesL1) {
  const char* isFirstBlock = "mov.u32 %r2, %ctaid.x; setp.eq.u32 %p0, %r2, 0;";
  EXPECT_THAT(handOver(isFirstBlock, "ld.global.cg.u32", "st.global.cg.u32", 32, 2), Each(5));
  EXPECT_THAT(handOver(isFirstBlock, "ld.cg.u32", "st.cg.u32", 32, 2), Each(5));
  EXPECT_THAT(handOver(isFirstBlock, "ld.volatile.global.u32", "st.volatile.global.u32", 32, 2), Each(5));
  EXPECT_THAT(handOver(isFirstBlock, "ld.relaxed.gpu.global.u32", "st.global.wt.u32", 32, 2), Each(5));
}

// A compiler may merge the two loads into one.
TEST_F(Waiting, WorksWhenEachArmOfABranchHasItsOwnLoad) {
  EXPECT_THAT(run(moduleWith(R"(
      mov.u32 %r2, %ctaid.x; setp.eq.u32 %p0, %r2, 0; setp.eq.u32 %p2, %n, 0; @%p0 bra waiter;
      ready: ld.acquire.gpu.u32 %r2, [waiting]; setp.eq.u32 %p1, %r2, 0; @%p1 bra ready;
      mov.u32 %v, 5; st.volatile.global.u32 [flag], %v; bra done;
      waiter: ld.global.u32 %v, [flag]; add.u32 %v, %v, 1; st.relaxed.gpu.u32 [waiting], %v;
      again: @%p2 bra first; ld.volatile.global.u32 %v, [flag + 4]; bra test;
      first: ld.volatile.global.u32 %v, [flag];
      test: setp.eq.u32 %p1, %v, 0; @%p1 bra again;
      done:)",
                             ".global .align 128 .u32 flag[2]; .global .align 128 .u32 waiting;"),
                  32, 0, 2),
              Each(5));
}

TEST_F(Waiting, ForTheNextWarpOfTheBlockWorks) {
  EXPECT_THAT(handOver("setp.lt.u32 %p0, %t, 32;", "ld.volatile.global.u32", "st.volatile.global.u32", 64, 1), Each(5));
}

}  // namespace
