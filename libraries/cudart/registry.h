// The kernels and variables that a program registers as it starts. A module reaches the driver when one is first used.
#pragma once

#include <optional>

#include "libraries/cudart/status.h"

namespace ferry::cudart {

// `entry` is a kernel's host stub. Null if no module registered it.
CUkernel findKernel(const void* entry);
// The same if the calling thread has found it lately, and otherwise null. It takes no lock and cannot fail.
CUkernel cachedKernel(const void* entry);

// The current context's function for `entry`, which may also be a cudaKernel_t or a cudaFunction_t.
CUfunction findFunction(const void* entry);

// The inverse of findFunction. A function that has no stub stands for itself.
const void* findEntry(CUfunction function);

struct DeviceRange {
  CUdeviceptr address;
  size_t size;
};

// The variable in the current context that `symbol`, its shadow on the host, stands for.
DeviceRange findVariable(const void* symbol);

// For what has a shadow and is no variable: a texture or surface reference.
struct ModuleSymbol {
  CUmodule module;  // In the current context.
  const char* name;
};
void registerShadow(void* module, const void* shadow, const char* name);
std::optional<ModuleSymbol> findShadow(const void* shadow);

// After a reset of the thread's device, which frees its managed variables. Host code asks for those only once.
void renewManagedVariables(int device);

}  // namespace ferry::cudart
