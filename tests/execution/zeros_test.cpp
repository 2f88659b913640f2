#include "tests/execution/fixture.h"

namespace {

using testing::Each;

// %n is +0, which no compiler knows.
TEST_F(Execution, ZeroLessZeroIsPositive) {
  for (const char* difference :
       {"sub.rn.f32 %v, 0f00000000, %n;", "neg.f32 %r2, %n; add.rn.f32 %v, %r2, 0f00000000;",
        "cvt.f64.f32 %d1, %n; sub.rn.f64 %d1, 0d0000000000000000, %d1; mov.b64 {%r2, %v}, %d1;",
        "{ .reg .b16 h, z; mov.b16 z, 0; cvt.u16.u32 h, %n; sub.rn.f16 h, z, h; cvt.u32.u16 %v, h; }",
        "mov.b32 %r2, 0; sub.rn.f16x2 %v, %r2, %n;",
        "mov.b32 %r2, 0; sub.rn.f16x2 %r2, %r2, %n; sub.rn.f16x2 %v, %r2, %n;",
        "cvt.f64.f32 %d1, %n; sub.rn.f64 %d2, 0d0000000000000000, %d1; sub.rn.f64 %d1, %d2, %d1; mov.b64 {%r2, %v}, "
        "%d1;",
        "neg.f32 %r2, %n; add.rn.f32 %r3, %r2, 0f00000000; add.rn.f32 %v, %r3, %r2;",
        "mov.u32 %r2, 0; again: sub.rn.f32 %v, %v, %n; add.u32 %r2, %r2, 1; "
        "setp.lt.u32 %p1, %r2, 2; @%p1 bra again;"})
    EXPECT_THAT(run(moduleWith(difference), 32), Each(0)) << difference;
}

}  // namespace
