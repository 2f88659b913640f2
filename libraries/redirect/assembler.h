// Makes NVIDIA's ptxas keep its input in the cubin that it writes (abi/cubin_sources.h). Every build that asks nvcc for
// machine code alone passes through it: --cubin, -arch=native, CMake's `native` and `-real` architectures.
#pragma once

namespace ferry::redirect {

// As the program starts, and as it exits. They do nothing unless it is ptxas.
void watchAssembler();
void addSourcesToAssembly();

}  // namespace ferry::redirect
