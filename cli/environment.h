#pragma once

#include <set>
#include <string>

namespace ferry::cli {

// Changes this process's environment so that a program, started from it, runs on Ferry with all of its children.
// Returns the names of the variables that matter for that, whether or not they had to change.
std::set<std::string> prepareEnvironment();

}  // namespace ferry::cli
