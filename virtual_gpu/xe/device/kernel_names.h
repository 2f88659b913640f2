// Tells a program's kernels from the driver's own, which copy and fill. The GPU sees only their machine code.
#pragma once

#include <optional>
#include <string>

namespace xe {

// The driver's library, which holds its kernels ready built.
void setDriverImage(std::string path);

// Nothing for code that is the driver's. Machine code has no name, so this one is made from a hash of it.
std::optional<std::string> nameOfProgramsKernel(const std::string& code);

}  // namespace xe
