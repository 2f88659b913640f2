// Runs the recorded cases on this machine's device, and reports those whose results differ.
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "cli/commands.h"
#include "cli/isolation.h"
#include "cli/output.h"
#include "cli/selftest/cases.h"
#include "cli/spelling.h"
#include "support/text.h"

namespace ferry::cli {
namespace selftest {
namespace {

struct Outcome {
  std::string device;
  std::vector<std::string> faults;  // One for each case; empty if it passed.
};

Outcome runCases(std::span<const Case> cases) {
  Outcome outcome;
  ProgressBar bar("Testing", cases.size());
  auto runCase = [&](Session& session, size_t index) { return run(session, cases[index]); };
  auto keep = [&](size_t, const std::string& fault) {
    outcome.faults.push_back(fault);
    bar.advance();
  };
  outcome.device = runIsolated({cases.size(), runCase, keep, std::chrono::seconds(60)});
  return outcome;
}

void keepGroups(std::vector<Case>& cases, std::vector<std::string> wanted) {
  std::vector<std::string> known;
  for (const Case& test : cases) {
    if (known.empty() || known.back() != test.group) known.push_back(test.group);
  }
  for (std::string& group : wanted) {
    group = lowerCase(group);
    if (std::ranges::count(known, group)) continue;
    fail(Failure::InvalidValue, "there is no group named {}{}\nThe groups are: {}", group, suggestion(group, known),
         join(known));
  }
  std::erase_if(cases, [&](const Case& test) { return !std::ranges::count(wanted, test.group); });
}

void describeMachine() {
  utsname system{};
  uname(&system);
  say("Ferry {} on {} {} {}, glibc {}\n", version(), system.sysname, system.release, system.machine,
      gnu_get_libc_version());
  listDevices();
}

}  // namespace
}  // namespace selftest

int runSelftest(const std::vector<std::string>& groups) {
  selftest::Bundle bundle = selftest::readBundle();
  if (!groups.empty()) selftest::keepGroups(bundle.cases, groups);
  selftest::describeMachine();
  selftest::Outcome outcome = selftest::runCases(bundle.cases);

  struct Tally {
    size_t passed = 0, failed = 0;
  } total;
  std::map<std::string, Tally> tallies;
  say("\nTested:        {}\nCompared with: {}\n", outcome.device, bundle.hardware);
  for (size_t index = 0; const selftest::Case& test : bundle.cases) {
    const std::string& fault = outcome.faults[index++];
    for (Tally* tally : {&total, &tallies[test.group]}) ++(fault.empty() ? tally->passed : tally->failed);
    if (!fault.empty()) say("FAIL {}: {}: {}", test.group, test.name, fault);
  }
  for (const auto& [group, tally] : tallies) say("{:<12} {} of {}", group, tally.passed, tally.passed + tally.failed);
  say("{} passed, {} failed", total.passed, total.failed);
  return total.failed ? kExitFailure : 0;
}

}  // namespace ferry::cli
