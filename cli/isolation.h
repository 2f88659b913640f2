// Runs steps that use the device in a child process, so that a lost device, a crash or a hang costs one step.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "cli/session.h"

namespace ferry::cli {

struct IsolatedSteps {
  size_t count = 0;
  // Runs in the child. Gives what went wrong, or nothing. If it throws, the next step gets a new child.
  std::function<std::string(Session&, size_t index)> run;
  // Runs in this process, for each step in order.
  std::function<void(size_t index, const std::string& problem)> report;
  std::optional<std::chrono::seconds> timeout;  // For each step.
};

// Returns the device's name. Throws an Error if there is none.
std::string runIsolated(const IsolatedSteps& steps);

}  // namespace ferry::cli
