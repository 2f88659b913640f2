// The work on a kernel grows with its length, and no faster. It is counted in IR instructions made, dead ones too.
#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

// `step` may use the registers %v and %p and the labels A and B, which are its own.
uint32_t instructionsMadeFor(const std::string& step, int steps) {
  std::string body;
  for (int i = 0; i < steps; ++i) {
    body += format(
        "{{ .reg .b32 %v; .reg .pred %p; ld.global.u32 %v, [%out+{}]; setp.lt.u32 %p, %v, %t; {}"
        " mad.lo.u32 %t, %t, 3, %v; }}\n",
        4 * i, step);
  }
  return translate(kernelWith(body + "st.global.u32 [%out], %t;")).instructionCount();
}

TEST(Growth, IsLinearWhereValuesPassThroughADispatcher) {
  for (const char* step :
       {"@%p bra A; barrier.sync 0; A:", "@%p bra A; shfl.sync.down.b32 %v, %v, 1, 31, -1; A:", "@%p trap; bar.sync 0;",
        "A: atom.global.cas.b32 %v, [%out], 0, 1; setp.ne.u32 %p, %v, 0; @%p bra A;",
        "@%p bra B; A: add.u32 %v, %v, 3; B: mul.lo.u32 %v, %v, 5; setp.lt.u32 %p, %v, 99; @%p bra A;"}) {
    EXPECT_LT(instructionsMadeFor(step, 100), 11 * instructionsMadeFor(step, 10)) << step;
  }
}

// Each of the values would be an operand of a phi for each of the barriers.
TEST(Growth, IsLinearWhereManyValuesCrossManyDivergentBarriers) {
  auto instructionsFor = [](int values) {
    std::string loads = format(".reg .b32 %v<{}>; .reg .pred %skips;", values), uses;
    for (int i = 0; i < values; ++i) {
      loads +=
          format("ld.global.u32 %v{0}, [%out+{1}]; setp.lt.u32 %skips, %v{0}, %t; @!%skips barrier.sync 0;", i, 4 * i);
      uses += format("mad.lo.u32 %t, %t, 3, %v{};", i);
    }
    return translate(kernelWith(loads + uses + "st.global.u32 [%out], %t;")).instructionCount();
  };
  EXPECT_LT(instructionsFor(900), 3.3 * instructionsFor(300));
}

}  // namespace
}  // namespace ferry::frontend
