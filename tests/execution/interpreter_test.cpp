// A kernel with a barrier in a large irreducible loop is interpreted. Results must not show it.
#include <format>

#include "tests/execution/fixture.h"

namespace {

constexpr unsigned kStates = 250, kTransitions = 40, kWalkers = 64;

// A state machine with two entries, through which each thread takes its own way. Some states have a loop, which stays
// native, and some have floats or vectors. After every eighth step the threads meet.
std::string tangledBody() {
  std::string text = R"(.reg .f32 %f;
      mov.u32 %v, %t; mov.u32 %r1, 0; and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra S0; bra S7;
      MEET: bar.sync 0; shfl.sync.bfly.b32 %r0, %v, 1, 31, -1; add.u32 %v, %v, %r0;
      setp.ge.u32 %p0, %r1, %n; @%p0 bra END; bra S3;)";
  for (unsigned state = 0; state < kStates; ++state) {
    text += std::format("S{0}: mad.lo.u32 %v, %v, 5, {0};", state);
    if (state % 50 == 0)
      text +=
          std::format("L{0}: add.u32 %v, %v, 3; and.b32 %r0, %v, 7; setp.ne.u32 %p0, %r0, 0; @%p0 bra L{0};", state);
    if (state % 5 == 1)
      text +=
          "and.b32 %r0, %v, 255; cvt.rn.f32.u32 %f, %r0; mul.f32 %f, %f, .5; cvt.rzi.u32.f32 %r0, %f; add.u32 %v, %v, "
          "%r0;";
    if (state % 5 == 2)
      text += "st.global.v2.u16 [%out], {1, 2}; ld.global.v2.u16 {%r2, %r3}, [%out]; mad.lo.u32 %v, %r2, %r3, %v;";
    text += std::format(R"(add.u32 %r1, %r1, 1; and.b32 %r0, %r1, 7; setp.eq.u32 %p0, %r0, 0; @%p0 bra MEET;
        and.b32 %r0, %v, 16; setp.eq.u32 %p0, %r0, 0; @%p0 bra S{}; bra S{};)",
                        (state + 1) % kStates, (state * 7 + 3) % kStates);
  }
  return text + "END:";
}

uint32_t step(uint32_t value, unsigned& state) {
  value = value * 5 + state;
  if (state % 50 == 0) {
    do value += 3;
    while (value % 8 != 0);
  }
  if (state % 5 == 1) value += (value & 255) / 2;
  if (state % 5 == 2) value += 2;
  state = (value & 16 ? state * 7 + 3 : state + 1) % kStates;
  return value;
}

using Interpreter = Execution;

TEST_F(Interpreter, ThreadsTakeTheirOwnWaysAndMeetAgain) {
  Words values = each(kWalkers, [](uint32_t thread) { return thread; });
  for (unsigned done = 0; done < kTransitions; done += 8) {
    for (unsigned thread = 0; thread < kWalkers; ++thread) {
      unsigned state = done > 0 ? 3 : 7 * (thread % 2);
      for (int i = 0; i < 8; ++i) values[thread] = step(values[thread], state);
    }
    values = each(kWalkers, [&](uint32_t thread) { return values[thread] + values[thread ^ 1]; });
  }
  EXPECT_EQ(run(moduleWith(tangledBody()), kWalkers, kTransitions), values);
}

}  // namespace
