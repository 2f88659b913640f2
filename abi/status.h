// How a running kernel reports to the driver. Host and device code both include this, so it is plain C.
#pragma once

enum FerryKernelError {
  kFerryNoError,
  kFerryTrap,
  kFerryAssert,
  kFerryStackOverflow,
  kFerryOutsideSurface,
  kFerryBadFree,
  kFerryTooManyChildren,
};

// One for each context, in host memory. Kernels use only loads and stores on it: not every bus carries atomics.
struct FerryStatus {
  unsigned error;  // A FerryKernelError.
};
