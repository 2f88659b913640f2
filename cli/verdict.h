// What an inspection comes to.
#pragma once

#include "cli/inspection.h"

namespace ferry::cli {

// One problem, however many files or kernels have it.
struct Finding {
  bool isFatal = false;
  std::string what;
  std::string remedy;  // Empty if there is nothing that a user could do.
};

struct Verdict {
  enum class Outcome : uint8_t { Runs, RunsWithoutFeatures, DoesNotLoad };

  Outcome outcome = Outcome::Runs;
  std::vector<Finding> findings;  // The fatal ones first.

  std::string_view words() const;  // "will run"
};

Verdict judge(const Inspection& inspection);

// Without `all`, just the verdict.
void printAsText(const Inspection& inspection, const Verdict& verdict, bool all);
void printAsJson(const Inspection& inspection, const Verdict& verdict);

}  // namespace ferry::cli
