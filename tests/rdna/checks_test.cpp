// What a card would get wrong in silence, the simulator must report or show.
#include <gmock/gmock.h>

#include "tests/rdna/expressions.h"
#include "tests/rdna/gpu.h"

namespace rdna_test {
namespace {

using testing::HasSubstr;

uint64_t deviceWords(std::vector<uint32_t> words) {
  words.resize(128);
  uint32_t* memory = allocate("hipMalloc", words.size() * sizeof words[0]);
  must("hipMemcpyHtoD", memory, words.data(), words.size() * sizeof words[0]);
  return addressOf(memory);
}

void expectTwins(const std::string& kernel, uint64_t result, const char* instruction, const char* complaint) {
  const uint64_t words = deviceWords({5, 7});
  EXPECT_EQ(runOne(kernel.c_str(), {words}), result) << kernel;
  EXPECT_THAT(faultOf((kernel + "Early").c_str(), words), testing::AllOf(HasSubstr(instruction), HasSubstr(complaint)));
}

TEST(Waits, LoadsComeBackInOrder) {
  expectTwins("olderLoad", 5, "v_mov_b32", "v20 is read before the wait for its value from vector memory");
  expectTwins("newerLoad", 7, "v_mov_b32", "v21 is read before");
  expectTwins("ldsAfterStore", 5, "v_mov_b32", "v20 is read before the wait for its value from LDS");
}

TEST(Waits, ScalarLoadsComeBackInAnyOrder) {
  expectTwins("scalarLoads", 5, "v_mov_b32", "s40 is read before the wait for its value from scalar memory");
}

TEST(Waits, EachResultNeedsItsOwnCounters) {
  expectTwins("otherCounter", 5, "v_mov_b32", "from vector memory");
  expectTwins("swizzled", 3, "v_mov_b32", "from LDS");
  expectTwins("flatLoad", 5, "v_mov_b32", "from LDS");
}

TEST(Waits, EveryUseOfARegisterCounts) {
  expectTwins("overwrite", 9, "v_mov_b32", "v20 is overwritten before");
  expectTwins("storeOfLoad", 7, "(ds_", "v21 is read before");
  expectTwins("implicitVcc", 1, "s_cbranch_vccz", "vcc_lo is read before");
}

TEST(Waits, AHalfLoadLeavesTheOtherHalfFree) { EXPECT_EQ(runOne("otherHalf", {deviceWords({5})}), 9); }

TEST(Waits, Rdna4NeedsMoreOfThem) {
  if (generation() != 4) {
    EXPECT_EQ(runOne("loadOverLoadEarly", {deviceWords({5, 7})}), 7);
    return;
  }
  expectTwins("loadOverLoad", 7, "global_load_b32", "v20 is overwritten before");
  expectTwins("scalarWrite", 3, "v_mov_b32", "s40 is read before s_wait_alu sa_sdst(0)");
  expectTwins("scalarToScalar", 3, "s_mov_b32", "s40 is read before s_wait_alu sa_sdst(0)");
  expectTwins("vectorWrite", 1, "v_mov_b32", "s40 is read before s_wait_alu va_sdst(0)");
  expectTwins("vccWrite", 1, "v_mov_b32", "vcc_lo is read before s_wait_alu va_vcc(0)");
  expectTwins("drainedByLoad", 3, "v_mov_b32", "s40 is read before s_wait_alu sa_sdst(0)");
  EXPECT_EQ(runOne("unexposed", {deviceWords({})}), 3);
  EXPECT_THAT(faultOf("barrierWithoutSignal"), HasSubstr("before it signals"));
}

// The word is 1 at first, and the writer makes it 2.
constexpr uint64_t kOld = 1, kNew = 2;
constexpr unsigned kWriterInOtherGroup = 64, kWriterInSameGroup = 128;

std::vector<Inputs> rereading(Reread how) { return {128, Inputs{deviceWords({kOld}), static_cast<uint64_t>(how)}}; }
uint64_t reread(Reread how, unsigned groupSize) { return run("reread", rereading(how), groupSize)[0]; }
uint64_t oldIfStale() { return cachesStayStale() ? kOld : kNew; }

TEST(Caches, AnotherGroupsStoreNeedsTheDevicesScope) {
  const uint64_t behindL0 = generation() == 4 ? kNew : oldIfStale();  // RDNA 4 has no GL1 cache.
  EXPECT_EQ(reread(Reread::Plainly, kWriterInOtherGroup), oldIfStale());
  EXPECT_EQ(reread(Reread::AfterGroupFence, kWriterInOtherGroup), behindL0);
  EXPECT_EQ(reread(Reread::AtGroupScope, kWriterInOtherGroup), generation() == 2 ? oldIfStale() : kNew);
  EXPECT_EQ(reread(Reread::AfterDeviceFence, kWriterInOtherGroup), kNew);
  EXPECT_EQ(reread(Reread::AtDeviceScope, kWriterInOtherGroup), kNew);
}

TEST(Caches, TheOtherComputeUnitsStoreNeedsTheGroupsScope) {
  EXPECT_EQ(reread(Reread::Plainly, kWriterInSameGroup), oldIfStale());
  EXPECT_EQ(reread(Reread::AfterGroupFence, kWriterInSameGroup), kNew);
  EXPECT_EQ(reread(Reread::AtGroupScope, kWriterInSameGroup), kNew);
}

TEST(Caches, AWaveSeesItsOwnWrites) {
  EXPECT_EQ(reread(Reread::AfterOwnStore, kWriterInOtherGroup), 3);
  EXPECT_EQ(reread(Reread::AfterOwnAtomic, kWriterInOtherGroup), kNew + 2);
}

TEST(Caches, SpinningOnAStaleLineIsAFault) {
  if (cachesStayStale()) {
    EXPECT_THAT(faultOf("reread", rereading(Reread::UntilItChanges)), HasSubstr("keeps reading a stale line of L0"));
  } else {
    EXPECT_EQ(reread(Reread::UntilItChanges, kWriterInSameGroup), kNew);
  }
}

void expectOrWorks(const char* kernel, uint32_t* word) {
  *word = 1;
  runOne(kernel, {addressOf(word)});
  EXPECT_EQ(*word, 9) << kernel;
}

uint32_t* pinnedWord(unsigned flags) {
  uint32_t* word = nullptr;
  must("hipHostMalloc", &word, sizeof *word, flags);
  return word;
}

TEST(HostAtomics, OnlySomeCrossPcie) {
  constexpr unsigned kCoherent = 0x4000'0000;
  std::vector<uint32_t> registered(1024);
  must("hipHostRegister", registered.data(), registered.size() * sizeof registered[0], 0U);
  for (uint32_t* word : {pinnedWord(kCoherent), allocate("hipMallocManaged", 4), registered.data()}) {
    EXPECT_THAT(faultOf("orAtSystemScope", addressOf(word)), HasSubstr("PCIe cannot carry"));
    if (generation() == 4) {
      expectOrWorks("orAtDeviceScope", word);
    } else {
      EXPECT_THAT(faultOf("orAtDeviceScope", addressOf(word)), HasSubstr("PCIe cannot carry"));
    }
    expectOrWorks("orByCompiler", word);
    EXPECT_EQ(runOne("addAtAddress", {addressOf(word), 1}), 9);
  }
  must("hipHostUnregister", registered.data());
}

TEST(HostAtomics, AllWorkInCoarseGrainedMemory) {
  constexpr unsigned kNonCoherent = 0x8000'0000;
  constexpr int kSetCoarseGrain = 100;
  uint32_t* managed = allocate("hipMallocManaged", 4);
  must("hipMemAdvise", managed, sizeof *managed, kSetCoarseGrain, 0);
  expectOrWorks("orAtSystemScope", pinnedWord(kNonCoherent));
  expectOrWorks("orAtSystemScope", managed);
}

}  // namespace
}  // namespace rdna_test
