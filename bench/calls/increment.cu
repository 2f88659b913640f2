// Built by nvcc, so that the launch takes the path that programs' launches take.
#include "bench/calls/increment.h"

extern "C" __global__ void increment(uint32_t* counter) { ++*counter; }

void ferry::bench::launchIncrement(uint32_t* counter) { increment<<<1, 1>>>(counter); }
