// Each piece of code must fault as it is, and must not once its wait is put in.
#include "tests/xe/fixture.h"

namespace xe {
namespace {

using testing::HasSubstr;

class Hazards : public Eu {
 protected:
  void expectNeeds(const std::string& before, const std::string& last, const char* wait, const char* message) {
    const std::string start = addressOfWord("r2", 0) + "\nsync.nop null {A@1}" + before + "\n" + last;
    EXPECT_THAT(faultOf(start), HasSubstr(message)) << start;
    EXPECT_EQ(faultOf(format("{} {{{}}}", start, wait)), "no fault") << start;
  }
};

TEST_F(Hazards, OfMessagesNeedTheirTokens) {
  const std::string loads = load("r10", "r2") + " {$3}";
  expectNeeds(loads, "mov (1) r11.0<1>:ud r10.0<0;1,0>:ud", "$3.dst", "reads r10 with no wait for `(W) send.ugm");
  expectNeeds(loads, "mov (1) r10.0<1>:ud 0x0:ud", "$3.dst", "writes r10");
  expectNeeds(loads, "mov (1) r2.0<1>:ud 0x0:ud", "$3.src", "writes r2");
  expectNeeds(loads, "sync.nop null {$3.src}\nmov (1) r11.0<1>:ud r10.0<0;1,0>:ud", "$3.dst", "reads r10");
  expectNeeds(loads, "sync.allwr ($2,$4)\nmov (1) r11.0<1>:ud r10.0<0;1,0>:ud", "$3.dst", "reads r10");
}

TEST_F(Hazards, EndWithAWaitForALaterMessageOnlyForSources) {
  const std::string loads = load("r10", "r2") + " {$3}" + load("r12", "r2") + " {$4}";
  expectNeeds(loads, "mov (1) r2.0<1>:ud 0x0:ud", "$4.src", "writes r2");
  expectNeeds(loads, "sync.nop null {$4.dst}\nmov (1) r11.0<1>:ud r10.0<0;1,0>:ud", "$3.dst", "reads r10");
}

TEST_F(Hazards, OfAnInOrderPipeNeedADistanceInThatPipe) {
  const std::string adds =
      "\nadd (8) r10.0<1>:f r1.0<1;1,0>:f r1.0<1;1,0>:f\nadd (8) r12.0<1>:f r1.0<1;1,0>:f r1.0<1;1,0>:f";
  const std::string use = "mov (8) r11.0<1>:ud r10.0<1;1,0>:ud";
  expectNeeds(adds, use, "F@2", "reads r10 with no wait for `add");
  expectNeeds(adds, "sync.nop null {F@3}\n" + use, "F@1", "reads r10");
  expectNeeds(adds, "sync.nop null {I@1}\n" + use, "A@2", "reads r10");
}

TEST_F(Hazards, OfMathNeedWhatItsGenerationHas) {
  const bool isInOrder = model().isXe2();
  expectNeeds(format("\nmath.inv (8) r10.0<1>:f r1.0<1;1,0>:f {}", isInOrder ? "" : "{$1}"),
              "mov (8) r11.0<1>:f r10.0<1;1,0>:f", isInOrder ? "M@1" : "$1.dst", "reads r10");
}

TEST_F(Hazards, OfAChainOfProductsNeedItsLastToken) {
  expectNeeds(
      format("\ndpas.8x1 ({0}) r40:d null:d r20:b r30.0:b {{Atomic}}\ndpas.8x1 ({0}) r41:d null:d r20:b r30.0:b {{$5}}",
             model().registerBytes() / 4),
      "mov (1) r11.0<1>:ud r40.0<0;1,0>:ud", "$5.dst", "reads r40");
}

}  // namespace
}  // namespace xe
