// What depends on the hardware itself, so that no simulator can vouch for it. The host works out each right answer.
#pragma once

#include <span>
#include <string>

#include "cli/selftest/workbench.h"

namespace ferry::cli::selftest {

struct Check {
  const char *group, *name;
  std::string (*run)(Workbench&);  // Gives what is wrong, or nothing.
};

std::span<const Check> checks();

}  // namespace ferry::cli::selftest
