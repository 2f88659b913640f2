#include "amdgpu_emit/replacements/replacement.h"

enum {
  kNanosecondsPerTick = 10,  // Of the steady counter.
  kLongestSleep = 1000000,
  kSleepUnits = 2,         // s_sleep 2 takes 65 to 128 cycles,
  kSleepNanoseconds = 50,  // which is about this long.
};

// Clang's own built-in gives a long long, which OpenCL C makes 128 bits wide.
ulong steadyTicks(void) __asm("llvm.readsteadycounter");

ulong ferry_nanoseconds(__attribute__((unused)) ulong timer) { return steadyTicks() * kNanosecondsPerTick; }

void ferry_sleep(uint nanoseconds) {
  uint left = nanoseconds < kLongestSleep ? nanoseconds : kLongestSleep;
#pragma nounroll
  for (; left >= kSleepNanoseconds; left -= kSleepNanoseconds) __builtin_amdgcn_s_sleep(kSleepUnits);
}
