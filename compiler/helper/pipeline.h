#pragma once

#include "compiler/client.h"
#include "compiler/protocol/protocol.h"
#include "frontend/frontend.h"

namespace ferry::compiler {

// Throws what compileKernel would for the kernel's PTX, and makes no code.
void checkKernel(const frontend::Module& module, const Job& job);

// PTX to the target's code.
CompiledKernel compileKernel(const frontend::Module& module, const Request& request, const LayoutObserver& onLayout);

// The job's kernel, or all of the module's if it names none, as one file in which each has its name from the PTX.
std::string exportKernels(const frontend::Module& module, const Request& request);

}  // namespace ferry::compiler
