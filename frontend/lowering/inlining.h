// Decides which of a kernel's functions are inlined, and which become routines (see kernel_lowering.h).
#pragma once

#include <map>

#include "frontend/lowering/program.h"

namespace ferry::frontend {

struct RoutineChoice {
  // For each function that is to be a routine: the number of its cycle in the call graph, or 0 if it does not recurse.
  std::map<uint32_t, uint32_t> cycles;
  // Whether only the smallest functions are copied. That is for a kernel that recurses and that inlining would
  // multiply, such as one that links a whole run-time library.
  bool optimisesSize = false;
};

RoutineChoice chooseRoutines(const Program& program, uint32_t kernel);

}  // namespace ferry::frontend
