// What every .cl file starts from.
//
// A helper is named ferry_*, and takes and returns only scalars and vectors: no bool, and addresses as ulong. It reads
// no built-in variable, so the lane is an argument. It takes f64 as ulong bits, unless only a GPU with f64 calls it.
// One with no f32 in its signature may run on a device that flushes f32 subnormals, and must be right there too.
// Helpers may call each other across files. All else is LOCAL.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A function that is inlined when the library is built, so that its constant arguments fold.
#define LOCAL static inline __attribute__((always_inline, unused))
