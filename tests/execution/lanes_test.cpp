// What a device does to follow the lanes' addresses must not show in the results.
#include <array>
#include <random>
#include <utility>

#include "tests/execution/fixture.h"

namespace {

using Lanes = Execution;

struct Step {
  const char* ptx;  // Changes %r2, by the constant in %r3.
  uint32_t (*apply)(uint32_t value, uint32_t constant, uint32_t thread);
};

constexpr int32_t asSigned(uint32_t value) { return static_cast<int32_t>(value); }

// clang-format off
constexpr Step kSteps[] = {
    {"add.u32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v + c; }},
    {"sub.u32 %r2, %r3, %r2;", [](uint32_t v, uint32_t c, uint32_t) { return c - v; }},
    {"mul.lo.u32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v * c; }},
    {"add.u32 %r2, %r2, %t;", [](uint32_t v, uint32_t, uint32_t t) { return v + t; }},
    {"mad.lo.u32 %r2, %n, %r3, %r2;", [](uint32_t v, uint32_t c, uint32_t) { return v + 3 * c; }},
    {"and.b32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v & c; }},
    {"or.b32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v | c; }},
    {"shl.b32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return c < 32 ? v << c : 0; }},
    {"shr.u32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return c < 32 ? v >> c : 0; }},
    {"rem.u32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v % c; }},
    {"div.u32 %r2, %r2, %r3;", [](uint32_t v, uint32_t c, uint32_t) { return v / c; }},
    {"setp.lt.u32 %p0, %r2, %r3; @%p0 add.u32 %r2, %r2, 64;",
     [](uint32_t v, uint32_t c, uint32_t) { return v < c ? v + 64 : v; }},
    {"setp.gt.s32 %p0, %r2, %r3; @%p0 add.u32 %r2, %r2, 1;",
     [](uint32_t v, uint32_t c, uint32_t) { return asSigned(v) > asSigned(c) ? v + 1 : v; }},
    {"setp.le.u32 %p0, %r2, %r3; selp.u32 %r2, %r2, %t, %p0;",
     [](uint32_t v, uint32_t c, uint32_t t) { return v <= c ? v : t; }},
    {"add.u32 %r2, %r2, %r3; cvt.s64.s32 %d0, %r2; setp.lt.s64 %p0, %d0, 0; @%p0 not.b32 %r2, %r2;",
     [](uint32_t v, uint32_t c, uint32_t) { return asSigned(v + c) < 0 ? ~(v + c) : v + c; }},
    {"add.u32 %r2, %r2, %r3; cvt.u64.u32 %d0, %r2; setp.ge.u64 %p0, %d0, 0x100000000; @%p0 mov.u32 %r2, 0;",
     [](uint32_t v, uint32_t c, uint32_t) { return v + c; }},
    {"{ .reg .b16 %h; cvt.u16.u32 %h, %r2; cvt.s32.s8 %r2, %h; }",
     [](uint32_t v, uint32_t, uint32_t) { return v & 0x80 ? v | ~0xffU : v & 0xff; }},
    {"{ mov.u32 %r4, %n; again: add.u32 %r2, %r2, %r3; sub.u32 %r4, %r4, 1; setp.ne.u32 %p0, %r4, 0; @%p0 bra again; }",
     [](uint32_t v, uint32_t c, uint32_t) { return v + 3 * c; }},
    {"{ mov.u32 %r4, %n; again: add.u32 %r2, %r2, %t; sub.u32 %r4, %r4, 1; setp.ne.u32 %p0, %r4, 0; @%p0 bra again; }",
     [](uint32_t v, uint32_t, uint32_t t) { return v + 3 * t; }},
};
// clang-format on

constexpr uint32_t kConstants[] = {1, 2, 4, 5, 16, 31, 32, 63, 64, 96, 127, 0x7ffffff0, -1U, -7U, -32U};

// Each expression is summed, and also picks a word of a shared table that holds its own indices.
TEST_F(Lanes, RandomIndexArithmeticIsExact) {
  constexpr uint32_t kExpressions = 60, kTableWords = 256, kParameter = 3;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same programs each time.
  for (unsigned threads : {32, 96, 100, 256}) {
    std::string body = R"(.shared .u32 table[256]; mov.u32 %r5, table; mov.u32 %r2, %t;
        fill: mad.lo.u32 %r4, %r2, 4, %r5; st.shared.u32 [%r4], %r2; add.u32 %r2, %r2, %r1;
        setp.lt.u32 %p0, %r2, 256; @%p0 bra fill; bar.sync 0;)";
    Words expected(threads);
    for (uint32_t expression = 0; expression < kExpressions; ++expression) {
      Words values = each(threads, [](uint32_t thread) { return thread; });
      body += "mov.u32 %r2, %t;\n";
      for (uint32_t steps = 1 + random() % 4; steps > 0; --steps) {
        const Step& step = kSteps[random() % std::size(kSteps)];
        const uint32_t constant = kConstants[random() % std::size(kConstants)];
        body += "mov.u32 %r3, " + std::to_string(constant) + "; " + step.ptx + "\n";
        for (uint32_t thread = 0; thread < threads; ++thread)
          values[thread] = step.apply(values[thread], constant, thread);
      }
      body += R"(and.b32 %r4, %r2, 255; mad.lo.u32 %r4, %r4, 4, %r5; ld.shared.u32 %r4, [%r4];
          mad.lo.u32 %v, %v, 31, %r2; mad.lo.u32 %v, %v, 31, %r4;)";
      for (uint32_t thread = 0; thread < threads; ++thread)
        expected[thread] = (expected[thread] * 31 + values[thread]) * 31 + values[thread] % kTableWords;
    }
    EXPECT_EQ(run(moduleWith(body), threads, kParameter), expected) << threads << " threads";
  }
}

TEST_F(Lanes, AnUnsignedIndexMayWrapInALaneThatIsOff) {
  const std::string body = R"(mad.wide.s32 %d0, %t, -4, %out; add.u32 %r2, %t, %n; setp.ge.u32 %p0, %r2, 64; @%p0 ret;
      mad.wide.u32 %d0, %r2, 4, %d0; st.global.u32 [%d0], %t; ret;)";
  EXPECT_EQ(run(moduleWith(body), 64, -3U), each(64, [](uint32_t t) { return t < 61 ? t + 3 : 0; }));
}

// for (i = t; i < n; i += 32) v = 3 * v + i, as nvcc unrolls it.
TEST_F(Lanes, DifferInTheOddIterationsOfAnUnrolledLoop) {
  const std::string once = "mad.lo.u32 %v, %v, 3, %r2; add.u32 %r2, %r2, 32;";
  const std::string ptx = moduleWith(R"(mov.u32 %r2, %t; setp.ge.s32 %p0, %t, %n; @%p0 bra done;
      not.b32 %r3, %t; add.u32 %r3, %r3, %n; shr.u32 %r4, %r3, 5; add.u32 %r4, %r4, 1; and.b32 %r4, %r4, 3;
      setp.eq.u32 %p0, %r4, 0; @%p0 bra even;
      odd: .pragma "nounroll";)" + once +
                                     R"(add.u32 %r4, %r4, -1; setp.ne.u32 %p0, %r4, 0; @%p0 bra odd;
      even: setp.lt.u32 %p0, %r3, 96; @%p0 bra done;
      four:)" + once + once + once + once +
                                     R"(setp.lt.s32 %p0, %r2, %n; @%p0 bra four;
      done: shfl.sync.bfly.b32 %r3, %r2, 31, 31, -1; add.u32 %v, %v, %r3;)");
  for (uint32_t n : {0, 5, 40, 100, 128, 270, 999}) {
    auto resultOf = [n](uint32_t t) {
      uint32_t v = 0, end = t ^ 31;
      for (uint32_t i = t; i < n; i += 32) v = 3 * v + i;
      while (end < n) end += 32;
      return v + end;
    };
    EXPECT_EQ(run(ptx, 64, n), each(64, resultOf)) << n;
  }
}

// for (i = t; i < limit; i += step) *out = 3 * *out + i, as nvcc unrolls it. Rows may part at each of its branches.
TEST_F(Lanes, LeaveAWholeRowsCopyWhereverTheyDiffer) {
  const std::string once =
      "ld.global.u32 %v, [%out]; mad.lo.u32 %v, %v, 3, %r2; st.global.u32 [%out], %v;"
      "add.u32 %r2, %r2, %r6;";
  const std::string ptx = moduleWith(R"(bfe.u32 %r5, %n, 0, 12; bfe.u32 %r6, %n, 12, 8; shr.u32 %r7, %n, 20;
      mov.u32 %r2, %t; setp.ge.s32 %p0, %t, %r5; @%p0 bra done;
      not.b32 %r3, %t; add.u32 %r3, %r3, %r5; div.u32 %r3, %r3, %r6; add.u32 %r4, %r3, 1; and.b32 %r4, %r4, 1;
      setp.eq.u32 %p0, %r4, 0; @%p0 bra even;
      odd: .pragma "nounroll";)" + once +
                                     R"(add.u32 %r4, %r4, -1; setp.ne.u32 %p0, %r4, 0; @%p0 bra odd;
      even: setp.eq.u32 %p0, %r3, 0; @%p0 bra done; add.u32 %r5, %r5, %r7;
      two:)" + once + once + R"(setp.lt.s32 %p0, %r2, %r5; @%p0 bra two;
      done: bar.sync 0; add.u32 %v, %v, %r2;)");
  // With `beyond`, the main loop has a limit of its own, which the trip count does not foretell.
  for (auto [limit, step, beyond] :
       {std::array{0U, 64U, 0U}, {40, 64, 0}, {256, 64, 0}, {320, 64, 0}, {333, 64, 0}, {100, 7, 0}, {256, 64, 20}}) {
    auto resultOf = [=](uint32_t t) {
      uint32_t v = 0, i = t;
      auto iterate = [&] { v = 3 * v + std::exchange(i, i + step); };
      if (t >= limit) return i;
      const uint32_t count = (limit - 1 - t) / step + 1;
      if (count % 2) iterate();
      for (bool again = count > 1; again; again = i < limit + beyond) iterate(), iterate();
      return v + i;
    };
    EXPECT_EQ(run(ptx, 64, limit | step << 12 | beyond << 20), each(64, resultOf)) << limit << " by " << step;
  }
}

TEST_F(Lanes, MayWrapInTheMiddleOfARowThatPassesAtBothEnds) {
  auto guardedBy = [](const std::string& comparison) {
    return moduleWith("add.u32 %r2, %t, %n;" + comparison + R"(@%p0 bra done;
        ld.global.u32 %v, [%out]; add.u32 %v, %v, 1; done: bar.sync 0;)");
  };
  EXPECT_EQ(run(guardedBy("setp.ge.u32 %p0, %r2, -2;"), 64, -9U),
            each(64, [](uint32_t t) { return t != 7 && t != 8; }));
  EXPECT_EQ(run(guardedBy("setp.ge.s32 %p0, %r2, 0x7fffffff;"), 64, 0x7ffffff0),
            each(64, [](uint32_t t) { return t != 15; }));
}

TEST_F(Lanes, DivideExactlyAroundEachMultiple) {
  const std::string ptx =
      moduleWith(R"(sub.u32 %r2, 0, %t; shr.u32 %r2, %r2, %t; div.u32 %r3, %r2, %n; mul.lo.u32 %r2, %r3, %n;
      sub.u32 %r2, %r2, 1; div.u32 %v, %r2, %n; rem.s32 %r4, %r2, %n; mad.lo.u32 %v, %v, 31, %r3; mad.lo.u32 %v, %v, 31, %r4;)");
  for (uint32_t n : {1U, 3U, 641U, 65'537U, 0x7fffffffU, 0x80000001U, -2U}) {
    auto resultOf = [n](uint32_t t) {
      const uint32_t quotient = (-t >> t) / n, below = quotient * n - 1;
      return (below / n * 31 + quotient) * 31 + static_cast<uint32_t>(asSigned(below) % asSigned(n));
    };
    EXPECT_EQ(run(ptx, 32, n), each(32, resultOf)) << n;
  }
}

TEST_F(Lanes, OnASlowPathRunItOnce) {
  std::string tail;
  for (int step = 0; step < 16; ++step) tail += "mad.lo.u32 %v, %v, 3, %t;";
  const std::string ptx = moduleWith(R"(setp.ne.u32 %p0, %t, %n; @%p0 bra done; mov.u32 %r2, 0;
      again: .pragma "nounroll"; red.global.add.u32 [%out], 1; add.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 6;
      @%p0 bra again; atom.global.add.u32 %v, [%out], 0;)" +
                                     tail + "done: add.u32 %v, %v, 1;");
  uint32_t slow = 6;
  for (int step = 0; step < 16; ++step) slow = 3 * slow + 37;
  EXPECT_EQ(run(ptx, 64, 37), each(64, [&](uint32_t t) { return t == 37 ? slow + 1 : 1; }));
}

TEST_F(Lanes, LdmatrixMayHaveSeveralSitesInTheResumeLoop) {
  // The named barriers need the resume loop. A row has 4 words, and word i of the array holds i.
  const std::string body = R"(
      mov.u32 %r1, words; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t; bar.sync 1, 64;
      and.b32 %r2, %t, 7; mad.lo.u32 %r2, %r2, 16, %r1; ld.shared.u32 %r3, [words+128]; setp.lt.u32 %p0, %t, %r3;
      @%p0 bra first; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%r2+128]; bar.sync 2, 32; bra done;
      first: ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%r2]; bar.sync 3, 32;
      done:)";
  EXPECT_EQ(run(moduleWith(body, ".shared .align 16 .u32 words[64];"), 64), each(64, [](uint32_t t) { return t; }));
}

}  // namespace
