// Expected values follow the pseudocode of IGC's vISA reference.
#include <cmath>
#include <random>

#include "tests/xe/fixture.h"

namespace xe {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Eu, RegionsChooseElements) {
  put<uint16_t>(1, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  put<uint32_t>(11, {9, 9, 9, 9});
  run(R"(mov (8) r10.0<1>:ud r1.1<4;2,1>:uw
         mov (2) r11.1<2>:ud r1.3<0;1,0>:uw
         mov (8) r12.0<1>:w 0x76543F10:v
         mov (4) r13.0<1>:f 0xC0300040:vf)");
  EXPECT_THAT(get(10, 8), ElementsAre(1, 2, 5, 6, 9, 10, 13, 14));
  EXPECT_THAT(get(11, 4), ElementsAre(9, 3, 9, 3));
  EXPECT_THAT(get<int16_t>(12, 4), ElementsAre(0, 1, -1, 3));
  EXPECT_THAT(get<float>(13, 4), ElementsAre(2, 0, 1, -2));
}

TEST_F(Eu, IndirectOperandsTakeTheirAddressesFromA0) {
  const auto start = static_cast<uint16_t>(2 * model().registerBytes());
  put<uint32_t>(2, {10, 11, 12, 13});
  put<uint16_t>(1, {uint16_t(start + 12), start, uint16_t(start + 8), uint16_t(start + 8)});
  run(R"((W) mov (4) a0.0<1>:uw r1.0<1;1,0>:uw
         mov (4) r10.0<1>:ud r[a0.0]<1,0>:ud
         mov (2) r11.0<1>:ud r[a0.1,4]<1;1,0>:ud)");
  EXPECT_THAT(get(10, 4), ElementsAre(13, 10, 12, 12));
  EXPECT_THAT(get(11, 2), ElementsAre(11, 12));
}

TEST_F(Eu, ConversionsTruncateAndSaturate) {
  put<float>(1, {-2.9F, 3e9F, -3e9F, NAN});
  put<int32_t>(2, {-5, 300, 7, 0});
  run(R"(mov (4) r10.0<1>:d r1.0<1;1,0>:f
         mov (4) r11.0<1>:ud r1.0<1;1,0>:f
         mov (4) (sat)r12.0<1>:f r1.0<1;1,0>:f
         mov (4) (sat)r13.0<4>:ub r2.0<1;1,0>:d
         mov (4) r14.0<1>:d r13.0<4;1,0>:ub)");
  EXPECT_THAT(get<int32_t>(10, 4), ElementsAre(-2, INT32_MAX, INT32_MIN, 0));
  EXPECT_THAT(get(11, 4), ElementsAre(0, 3'000'000'000, 0, 0));
  EXPECT_THAT(get<float>(12, 4), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(get(14, 4), ElementsAre(0, 255, 7, 0));
}

TEST_F(Eu, Cr0ChoosesRoundingAndFlushing) {
  put<float>(1, {1, 0x1p-30F, 0x1p-130F});
  run(R"((W) mov (1) cr0.0<1>:ud 0x4D0:ud
         add (1) r10.0<1>:f r1.0<0;1,0>:f r1.1<0;1,0>:f
         add (1) r10.1<1>:f r1.2<0;1,0>:f r1.2<0;1,0>:f
         (W) mov (1) cr0.0<1>:ud 0x0:ud
         add (1) r10.2<1>:f r1.0<0;1,0>:f r1.1<0;1,0>:f
         add (1) r10.3<1>:f r1.2<0;1,0>:f r1.2<0;1,0>:f
         mov (1) r10.4<1>:f r1.2<0;1,0>:f)");
  EXPECT_THAT(get<float>(10, 5), ElementsAre(1 + 0x1p-23F, 0x1p-129F, 1, 0, 0x1p-130F));
}

TEST_F(Eu, MinimumAndMaximumIgnoreANan) {
  put<float>(1, {NAN, 2, -0.0F, 5});
  put<float>(2, {1, NAN, 0.0F, 4});
  run(R"(sel (4) (lt)f0.0 r10.0<1>:f r1.0<1;1,0>:f r2.0<1;1,0>:f
         sel (4) (ge)f0.0 r11.0<1>:f r1.0<1;1,0>:f r2.0<1;1,0>:f)");
  EXPECT_THAT(get<float>(10, 4), ElementsAre(1, 2, 0, 4));
  EXPECT_THAT(get<float>(11, 4), ElementsAre(1, 2, 0, 5));
  EXPECT_THAT((Words{get(10, 3)[2], get(11, 3)[2]}), ElementsAre(0x80000000, 0));
}

TEST_F(Eu, CarriesAndHighWordsGoThroughTheAccumulator) {
  put<uint32_t>(1, {0xffffffff, 3});
  put<uint32_t>(2, {2, 5});
  run(format(R"(addc (2) r10.0<1>:ud r1.0<1;1,0>:ud r2.0<1;1,0>:ud {0}
                mov (2) r11.0<1>:ud acc0.0<1;1,0>:ud
                subb (2) r12.0<1>:ud r1.0<1;1,0>:ud r2.0<1;1,0>:ud {0}
                mov (2) r13.0<1>:ud acc0.0<1;1,0>:ud
                mul (2) acc0.0<1>:ud r1.0<1;1,0>:ud r2.0<2;1,0>:uw
                mach (2) r14.0<1>:ud r1.0<1;1,0>:ud r2.0<1;1,0>:ud {0}
                mov (2) r15.0<1>:ud acc0.0<1;1,0>:ud)",
             model().isXe2() ? "" : "{AccWrEn}"));
  const Words expected[] = {{1, 8}, {1, 0}, {0xfffffffd, 0xfffffffe}, {0, 1}, {1, 0}, {0xfffffffe, 15}};
  for (unsigned index = 0; index < std::size(expected); ++index)
    EXPECT_EQ(get(10 + index, 2), expected[index]) << index;
}

TEST_F(Eu, BitOperationsFollowTheReference) {
  put<uint32_t>(1, {0x80000f10, 36, 8, 4, 0});
  const std::pair<const char*, uint32_t> kCases[] = {
      {"shl (1) r10.0<1>:ud r1.0<0;1,0>:ud r1.1<0;1,0>:ud", 0x0000f100},
      {"shr (1) r10.0<1>:ud r1.0<0;1,0>:ud r1.1<0;1,0>:ud", 0x080000f1},
      {"asr (1) r10.0<1>:d r1.0<0;1,0>:d r1.1<0;1,0>:ud", 0xf80000f1},
      {"rol (1) r10.0<1>:ud r1.0<0;1,0>:ud r1.1<0;1,0>:ud", 0x0000f108},
      {"fbh (1) r10.0<1>:ud r1.0<0;1,0>:d", 1},
      {"fbh (1) r10.0<1>:ud r1.4<0;1,0>:ud", 0xffffffff},
      {"fbl (1) r10.0<1>:ud r1.0<0;1,0>:ud", 4},
      {"lzd (1) r10.0<1>:ud r1.4<0;1,0>:ud", 32},
      {"cbit (1) r10.0<1>:ud r1.0<0;1,0>:ud", 6},
      {"bfrev (1) r10.0<1>:ud r1.0<0;1,0>:ud", 0x08f00001},
      {"bfe (1) r10.0<1>:d r1.2<0;0>:d r1.3<0;0>:d r1.0<0>:d", 0xfffffff1},
      {"bfi1 (1) r10.0<1>:ud r1.2<0;1,0>:ud r1.3<0;1,0>:ud", 0xff0},
      {"bfn.0xD8 (1) r10.0<1>:ud r1.0<0;0>:ud r1.1<0;0>:ud r1.2<0>:ud", 8},
      {"and (1) r10.0<1>:ud ~r1.3<0;1,0>:ud r1.1<0;1,0>:ud", 32},
      {"dp4a (1) r10.0<1>:d r1.2<0;0>:d r1.0<0;0>:d r1.0<0>:ud", 8 + 256 + 225 - 16384},
  };
  for (const auto& [assembly, expected] : kCases) {
    run(assembly);
    EXPECT_EQ(get(10, 1)[0], expected) << assembly;
  }
}

TEST_F(Eu, FlagsBelongToChannelsAndPredicatesMayReduceThem) {
  put<int32_t>(1, {-1, 0, 1, 2});
  put<uint32_t>(10, Words(8, 0));
  run(format(R"((W) mov (1) f1.0<1>:ud 0x0:ud
                cmp (4|M16) (gt)f1.0 null<1>:d r1.0<1;1,0>:d 0:w
                (f1.0) mov (4|M16) r10.0<1>:ud 0x7:ud
                (f1.0.{}) mov (4|M16) r10.4<1>:ud 0x5:ud
                (W) mov (1) r11.0<1>:ud f1.0<0;1,0>:ud)",
             model().isXe2() ? "any" : "any4h"));
  EXPECT_THAT(get(10, 8), ElementsAre(0, 0, 7, 7, 5, 5, 5, 5));
  EXPECT_THAT(get(11, 1), ElementsAre(0xc0000));
}

TEST_F(Eu, ChannelsThatBranchRejoin) {
  put<int32_t>(1, {3, 0, 1, 2, 9, 9, 9, 9});
  put<uint32_t>(10, Words(8, 0));
  channels = 0xf;
  run(R"(cmp (8) (eq)f0.0 null<1>:d r1.0<1;1,0>:d 0:w
         (f0.0) goto (8) after after
         again:
         add (8) r10.0<1>:d r10.0<1;1,0>:d 10:w
         add (8) (gt)f0.0 r1.0<1>:d r1.0<1;1,0>:d -1:w
         (f0.0) goto.b (8) after again
         after:
         join (8) last
         last:
         add (8) r10.0<1>:d r10.0<1;1,0>:d 1:w)");
  EXPECT_THAT(get(10, 8), ElementsAre(31, 1, 11, 21, 0, 0, 0, 0));
}

TEST_F(Eu, ACallRunsOnlyTheChannelsThatMakeIt) {
  put<uint32_t>(10, Words(4, 0));
  channels = 0xf;
  run(R"((W) mov (1) f0.0<1>:ud 0x5:ud
         (f0.0) call (4) r20.0 callee
         add (4) r10.0<1>:d r10.0<1;1,0>:d 1:w
         (W) jmpi last
         callee:
         add (4) r10.0<1>:d r10.0<1;1,0>:d 10:w
         ret (4) r20.0
         last:
         nop)");
  EXPECT_THAT(get(10, 4), ElementsAre(11, 1, 11, 1));
}

// The steps are Markstein's, for which the estimate and the remainders need their wider exponent.
TEST_F(Eu, TheDivisionMacroRoundsCorrectlyAtAnyExponent) {
  std::mt19937 engine(1);
  put<float>(3, std::vector<float>(8, 0));
  put<float>(4, std::vector<float>(8, 1));
  for (int round = 0; round < 200; ++round) {
    Words a(8), b(8);
    for (Words* bits : {&a, &b})
      std::ranges::generate(*bits, [&] { return engine() & (round % 4 ? ~0U : 0x80ffffff); });
    a[0] = round % 2 ? 0 : a[0];
    put(1, a);
    put(2, b);
    run(R"(math.invm (8) (eo)f0.0 r10.mme0:f r1.nomme:f r2.nomme:f
           (~f0.0) madm (8) r11.mme1:f r3.nomme:f r1.nomme:f r10.mme0:f
           (~f0.0) madm (8) r12.mme2:f r4.nomme:f -r2.nomme:f r10.mme0:f
           (~f0.0) madm (8) r13.mme3:f r10.mme0:f r12.mme2:f r10.mme0:f
           (~f0.0) madm (8) r14.mme4:f r1.nomme:f -r2.nomme:f r11.mme1:f
           (~f0.0) madm (8) r11.mme5:f r11.mme1:f r14.mme4:f r13.mme3:f
           (~f0.0) madm (8) r14.mme6:f r1.nomme:f -r2.nomme:f r11.mme5:f
           (~f0.0) madm (8) r10.nomme:f r11.mme5:f r14.mme6:f r13.mme3:f)");
    for (size_t lane = 0; lane < 8; ++lane) {
      const float quotient = std::bit_cast<float>(a[lane]) / std::bit_cast<float>(b[lane]),
                  got = get<float>(10, 8)[lane];
      EXPECT_TRUE(std::isnan(quotient) ? std::isnan(got)
                                       : std::bit_cast<uint32_t>(got) == std::bit_cast<uint32_t>(quotient))
          << std::hex << a[lane] << " / " << b[lane];
    }
  }
}

TEST_F(Eu, AChainOfProductsReadsItsSourcesBeforeAnyResult) {
  const unsigned lanes = model().registerBytes() / 4;
  put(20, Words(8 * lanes, 0x01010101));
  put(30, Words(8, 0x02020202));
  put(40, Words(lanes, 5));
  run(format(R"(dpas.8x1 ({0}) r40:d null:d r20:b r30.0:b {{Atomic}}
                dpas.8x1 ({0}) r40:d r40:d r20:b r30.0:b {{$0}})",
             lanes),
      Waits::AsWritten);
  EXPECT_THAT(get(40, lanes), Each(5 + 32 * 2));
}

TEST_F(Eu, WhatIsNotModelledFaultsByName) {
  EXPECT_THAT(faultOf("cmpn (1) (eq)f0.0 null<1>:f r1.0<0;1,0>:f r1.0<0;1,0>:f"), HasSubstr("the opcode `cmpn`"));
  EXPECT_THAT(faultOf("mov (1) r1.0<1>:ud dbg0.0<0;1,0>:ud"), HasSubstr("dbg0"));
  EXPECT_THAT(faultOf("(W) send.ugm (1) r1 r2 null:0 0x0 0x0210051B {$0}"), HasSubstr("the message `0x0210051b`"));
  EXPECT_THAT(faultOf("illegal"), HasSubstr("illegal"));
}

TEST_F(Eu, RegistersAbove127NeedTheLargeFile) {
  constexpr char kMove[] = "mov (1) r200.0<1>:ud 0x1:ud";
  EXPECT_THAT(faultOf(kMove), HasSubstr("only 128 registers"));
  launch.largeRegisterFile = true;
  EXPECT_EQ(faultOf(kMove), "no fault");
}

}  // namespace
}  // namespace xe
