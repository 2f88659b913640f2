// Settings that work around faults in particular releases of applications. docs/libraries.md lists them.
#pragma once

namespace ferry::cudart {

// Applies those of the program or library that holds `address`. The runtime calls it as each file registers its device
// code, which is before that file's own code runs, however the process was started.
void applyQuirks(const void* address) noexcept;

}  // namespace ferry::cudart
