#pragma once

namespace ferry::runtime::hip {

// Works around side effects of HIP 6.3's first stream on a device, for which it compiles its own copy kernels in this
// process. Its LLVM then calls srand, which ends a program's seeded sequence, and gives the thread a signal stack.
// This makes that stream on the current device, and puts both back.
void makeFirstStream();

}  // namespace ferry::runtime::hip
