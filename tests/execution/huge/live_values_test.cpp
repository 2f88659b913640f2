// Past a limit, the resume loop keeps a kernel's values in local memory.
#include "tests/execution/fixture.h"

namespace {

using HugeKernel = Execution;

TEST_F(HugeKernel, HundredsOfValuesOutliveHundredsOfDivergentBarriers) {
  constexpr unsigned kValues = 500, kBarriers = 140, kWarps = 2;
  std::string body = ".reg .b32 %x<" + std::to_string(kValues) + R"(>; setp.lt.u32 %p0, %t, %n; bar.sync 0;
      setp.lt.u32 %p1, %t, 40; mul.wide.u32 %d0, %t, 0x80000001; mov.u32 %x0, %t;)";
  auto x = [](unsigned index) { return "%x" + std::to_string(index); };
  for (unsigned i = 1; i < kValues; ++i) body += "mul.lo.u32 " + x(i) + ", " + x(i - 1) + ", 69069;";
  for (unsigned i = 0; i < kBarriers / 2; ++i) body += "@%p0 barrier.sync 0; @!%p0 barrier.sync 0;";
  for (unsigned i = 0; i < kValues; ++i) body += "xor.b32 %v, %v, " + x(i) + ";";
  body += "mov.b64 {%r0, %r1}, %d0; @%p1 add.u32 %v, %v, %r1;";
  EXPECT_EQ(run(moduleWith(body), 32 * kWarps, 32), each(32 * kWarps, [](uint32_t thread) {
              uint32_t result = 0;
              for (uint32_t i = 0, value = thread; i < kValues; ++i, value *= 69069) result ^= value;
              return result + (thread < 40 ? thread / 2 : 0);
            }));
}

}  // namespace
