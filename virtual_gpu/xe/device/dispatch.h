#pragma once

#include "virtual_gpu/xe/device/launch.h"

namespace xe {

// Runs a kernel to its end, or throws a Fault. Returns the count of instructions that its threads executed.
uint64_t dispatch(const Launch& launch);

}  // namespace xe
