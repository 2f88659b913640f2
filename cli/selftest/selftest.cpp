// Tests this machine's device, reports what differs from the right results, and says how fast it is.
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "cli/commands.h"
#include "cli/isolation.h"
#include "cli/output.h"
#include "cli/selftest/cases.h"
#include "cli/selftest/checks.h"
#include "cli/selftest/figures.h"
#include "cli/spelling.h"
#include "support/text.h"

namespace ferry::cli {
namespace selftest {
namespace {

constexpr char kFiguresGroup[] = "figures";

struct Step {
  std::string group, name;
  std::function<std::string(Session&)> run;
  std::string outcome;  // What is wrong, if anything; or a figure.
};

Step onWorkbench(const char* group, const char* name, std::string (*run)(Workbench&)) {
  return {group, name, [run](Session& session) {
            Workbench bench(session);
            return run(bench);
          }};
}

std::vector<Step> allSteps(const Bundle& bundle) {
  std::vector<Step> steps;
  for (const Case& test : bundle.cases)
    steps.push_back({test.group, test.name, [&test](Session& session) { return run(session, test); }});
  for (const Check& check : checks()) steps.push_back(onWorkbench(check.group, check.name, check.run));
  for (const Figure& figure : figures()) steps.push_back(onWorkbench(kFiguresGroup, figure.name, figure.measure));
  return steps;
}

// Returns the device's name.
std::string runSteps(std::vector<Step>& steps) {
  ProgressBar bar("Testing", steps.size());
  auto runStep = [&](Session& session, size_t index) { return steps[index].run(session); };
  auto keep = [&](size_t index, const std::string& outcome) {
    steps[index].outcome = outcome;
    bar.advance();
  };
  return runIsolated({steps.size(), runStep, keep, std::chrono::seconds(60)});
}

void keepGroups(std::vector<Step>& steps, std::vector<std::string> wanted) {
  std::vector<std::string> known;
  for (const Step& step : steps) {
    if (known.empty() || known.back() != step.group) known.push_back(step.group);
  }
  for (std::string& group : wanted) {
    group = lowerCase(group);
    if (std::ranges::count(known, group)) continue;
    fail(Failure::InvalidValue, "there is no group named {}{}\nThe groups are: {}", group, suggestion(group, known),
         join(known));
  }
  std::erase_if(steps, [&](const Step& step) { return !std::ranges::count(wanted, step.group); });
}

void describeMachine() {
  utsname system{};
  uname(&system);
  say("Ferry {} on {} {} {}, glibc {}\n", version(), system.sysname, system.release, system.machine,
      gnu_get_libc_version());
  listDevices();
}

// Returns whether all passed.
bool report(const std::vector<Step>& steps) {
  struct Tally {
    size_t passed = 0, failed = 0;
  } total;
  std::map<std::string, Tally> tallies;
  for (const Step& step : steps) {
    if (step.group == kFiguresGroup) continue;
    for (Tally* tally : {&total, &tallies[step.group]}) ++(step.outcome.empty() ? tally->passed : tally->failed);
    if (!step.outcome.empty()) say("FAIL {}: {}: {}", step.group, step.name, step.outcome);
  }
  for (const auto& [group, tally] : tallies) say("{:<16} {} of {}", group, tally.passed, tally.passed + tally.failed);
  for (const Step& step : steps) {
    if (step.group == kFiguresGroup) say("{:<16} {}", step.name, step.outcome);
  }
  say("{} passed, {} failed", total.passed, total.failed);
  return total.failed == 0;
}

}  // namespace
}  // namespace selftest

int runSelftest(const std::vector<std::string>& groups) {
  const selftest::Bundle bundle = selftest::readBundle();
  std::vector<selftest::Step> steps = selftest::allSteps(bundle);
  if (!groups.empty()) selftest::keepGroups(steps, groups);
  selftest::describeMachine();
  const std::string device = selftest::runSteps(steps);
  say("\nTested:        {}\nCompared with: {}, and with the host\n", device, bundle.hardware);
  return selftest::report(steps) ? 0 : kExitFailure;
}

}  // namespace ferry::cli
