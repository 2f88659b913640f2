// How fast the device is under Ferry, roughly: enough to tell whether something is far off.
#pragma once

#include <span>
#include <string>

#include "cli/selftest/workbench.h"

namespace ferry::cli::selftest {

struct Figure {
  const char* name;
  std::string (*measure)(Workbench&);  // Gives the rate with its unit, and the size that it was taken at.
};

std::span<const Figure> figures();

}  // namespace ferry::cli::selftest
