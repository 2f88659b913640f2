// Works around glibc's sizing of static TLS under LD_AUDIT (seen in 2.36).
//
// The loader then lays out the threads' static block before it has loaded the program's libraries. Those that need a
// place in it, as rustc's, jemalloc and the sanitizers do, get one only from a small reserve, and the program fails to
// start. A large reserve for all would be cut from every thread's stack. So a program whose libraries need more is
// executed again, before any of its code has run, with the reserve that they need.
#pragma once

#include "support/elf_view.h"

namespace ferry::redirect {

// For each library that is loaded at start-up. It may not return.
void reserveStaticTlsFor(const ElfView& library);

// For when all of those are loaded. Gives the program, and so its children, the environment that it was started with.
void forgetRestart();

}  // namespace ferry::redirect
