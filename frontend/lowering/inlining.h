// Decides which of a kernel's functions are inlined, and which become routines (see kernel_lowering.h).
#pragma once

#include <map>
#include <vector>

#include "frontend/lowering/program.h"

namespace ferry::frontend {

// A *dispatcher* is a routine that makes the choice for all indirect calls with the same candidates. This gives, for
// those candidates, its number, which no function has. They agree in the sizes of their parameters and results.
using Dispatchers = std::map<std::vector<uint32_t>, uint32_t>;

struct RoutineChoice {
  // For each routine, function or dispatcher: the number of its cycle in the call graph, or 0 if it does not recurse.
  std::map<uint32_t, uint32_t> cycles;
  Dispatchers dispatchers;
  // Whether only the smallest functions are copied. That is for a kernel that recurses and that inlining would
  // multiply, such as one that links a whole run-time library.
  bool optimisesSize = false;
};

RoutineChoice chooseRoutines(const Program& program, uint32_t kernel);

}  // namespace ferry::frontend
