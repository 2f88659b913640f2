// What the sources that are compiled to PTX share.
#pragma once

#include "abi/status.h"

typedef unsigned long Word;

#define GLOBAL __attribute__((address_space(1)))
#define LOCAL static inline __attribute__((always_inline))

// The driver passes these addresses only to kernels that read them.
#define DRIVER_ADDRESS(name, Type)                             \
  LOCAL GLOBAL Type* name(void) {                              \
    Word address;                                              \
    __asm__("mov.u64 %0, %%ferry_" #name ";" : "=l"(address)); \
    return (GLOBAL Type*)address;                              \
  }
DRIVER_ADDRESS(status, struct FerryStatus)

LOCAL _Noreturn void exitWith(enum FerryKernelError error) {
  *(volatile GLOBAL unsigned*)&status()->error = error;
  __asm__ volatile("exit;");
  __builtin_unreachable();
}
