// Messages, caches, barriers, and how threads and work-groups take turns.
#include "tests/xe/fixture.h"

namespace xe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kInvalidate[] = "\n(W) send.ugm (1) r20 r0 null:0 0x0 0x0210261F";

TEST_F(Eu, AVectorLoadGivesEachComponentItsOwnRegister) {
  for (uint32_t index = 0; index < 16; ++index) data[index] = index;
  put<uint64_t>(2, {kData + 8, kData + 32});
  channels = 3;
  run("send.ugm (2) r10 r2 null:0 0x0 0x02201580");
  EXPECT_THAT(get(10, 2), ElementsAre(2, 8));
  EXPECT_THAT(get(11, 2), ElementsAre(3, 9));
}

TEST_F(Eu, AtomicsGiveEachLaneWhatTheOneBeforeLeft) {
  data[0] = 100;
  put<uint64_t>(2, {kData, kData});
  put<uint32_t>(4, {1, 20});
  run("send.ugm (2) r10 r2 r4:1 0x0 0x0210058C");
  EXPECT_THAT(get(10, 2), ElementsAre(100, 101));
  EXPECT_EQ(data[0], 121U);
}

TEST_F(Eu, BadAccessesFault) {
  EXPECT_THAT(faultOf(addressOfWord("r2", kDataWords) + load("r10", "r2"), Waits::Automatic),
              HasSubstr("page fault at 0x201000"));
  put<uint64_t>(2, {kData + 2});
  EXPECT_THAT(faultOf("send.ugm (1) r10 r2 r4:1 0x0 0x0210058C {$0}"), HasSubstr("misaligned"));
  put<uint32_t>(2, {1024});
  EXPECT_THAT(faultOf("send.slm (1) r10 r2 null:0 0x0 0x02100500 {$0}"),
              HasSubstr("outside the group's 1024 bytes of SLM"));
  EXPECT_THAT(faultOf("send.ugm (16) r10 r2 null:0 0x0 0x02100580 {$0}"), HasSubstr("cannot hold"));
}

class Groups : public Eu {
 protected:
  // The first thread or group polls word 0, a thousand times at most, and copies what it last saw to word 32. The
  // second waits until that one has begun, and stores 7 there.
  uint32_t valueSeen(const char* index, const std::string& poll, bool setterComesLater = true) {
    data[0] = data[16] = data[32] = 0;
    const std::string setter = "\nsetter:" + load("r10", "r3", false) + R"(
        (W) cmp (1) (eq)f0.0 null<1>:ud r10.0<0;1,0>:ud 0x0:ud
        (W&f0.0) jmpi setter
        (W) mov (1) r10.0<1>:ud 0x7:ud)" +
                               store("r2", "r10") + "\n(W) jmpi done";
    const std::string poller = "\npoller:\n(W) mov (1) r12.0<1>:d 1000:w\nagain:" + poll + store("r3", "r12") + R"(
        (W) add (1) (eq)f1.0 r12.0<1>:d r12.0<0;1,0>:d -1:w
        (W&f1.0) jmpi seen
        (W) cmp (1) (eq)f0.0 null<1>:ud r10.0<0;1,0>:ud 0x0:ud
        (W&f0.0) jmpi again
        seen:)" + store("r4", "r10") +
                               "\n(W) jmpi done";
    runGrid(addressOfWord("r2", 0) + addressOfWord("r3", 16) + addressOfWord("r4", 32) +
            format("\n(W) cmp (1) (eq)f0.0 null<1>:uw {} 0x0:uw\n(W&f0.0) jmpi poller\n(W) jmpi setter", index) +
            (setterComesLater ? poller + setter : setter + poller) + "\ndone:");
    return data[32];
  }

  static constexpr char kGroupIndex[] = "r0.2<0;1,0>:uw", kThreadIndex[] = "r0.4<0;1,0>:uw";
};

TEST_F(Groups, RunSideBySideAndAStaleLineLastsUntilItIsInvalidated) {
  launch.groups[0] = 2;
  EXPECT_EQ(valueSeen(kGroupIndex, load("r10", "r2")), 7U);
  options().staleCaches = true;
  EXPECT_EQ(valueSeen(kGroupIndex, load("r10", "r2")), 0U);
  EXPECT_EQ(valueSeen(kGroupIndex, load("r10", "r2", false)), 7U);
  EXPECT_EQ(valueSeen(kGroupIndex, kInvalidate + load("r10", "r2")), 7U);
}

TEST_F(Eu, SpinningOnAStaleLineFaults) {
  options().staleCaches = true;
  // The second address is the first with a bit set that the page tables ignore, and the cache does not.
  put<uint64_t>(2, {kData});
  put<uint64_t>(3, {kData | uint64_t{1} << 48});
  put<uint32_t>(4, {1});
  EXPECT_THAT(faultOf("again:" + load("r10", "r2") + store("r3", "r4") + "\n(W) jmpi again"),
              HasSubstr("spins on a stale cache line"));
}

TEST_F(Groups, OnFusedEusHaveAThreadWaitForTheOneBehindIt) {
  launch.threads = 2;
  EXPECT_EQ(valueSeen(kThreadIndex, load("r10", "r2")), model().fusesEus() ? 0U : 7U);
}

TEST_F(Groups, WaitAtABarrierForAsManyThreadsAsItNames) {
  launch.threads = 3;
  const auto meet = [&](unsigned absent) {
    return runGrid(format(R"((W) cmp (1) (lt)f0.0 null<1>:uw r0.4<0;1,0>:uw {}:uw
                             (W&f0.0) jmpi done
                             (W) mov (1) r2.2<1>:ud 0x03030000:ud
                             (W) send.gtwy (1) null r2 null:0 0x0 0x02000004
                             (W) sync.bar null
                             done:)",
                          absent));
  };
  EXPECT_GE(meet(0), 3 * 7U);
  try {
    meet(1);
    ADD_FAILURE() << "no fault";
  } catch (const Fault& fault) {
    EXPECT_THAT(fault.message, HasSubstr("2 threads wait at a barrier"));
  }
}

}  // namespace
}  // namespace xe
