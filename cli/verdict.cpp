#include "cli/verdict.h"

#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>

#include "cli/files.h"
#include "cli/nvidia_files.h"
#include "cli/output.h"
#include "support/settings.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

using Names = std::set<std::string>;

// "a, b and 7 more"
std::string someOf(const Names& names, size_t most) {
  if (names.size() <= most + 1) return join(names);
  const std::vector<std::string> first(names.begin(), std::next(names.begin(), static_cast<ptrdiff_t>(most)));
  return format("{} and {} more", join(first), names.size() - most);
}

std::string fileNameOf(const std::string& path) { return std::filesystem::path(path).filename(); }

// A file of a collection that cannot load takes only its own features with it, unless most are like it. In one with
// no kernels, such as bindings, there is no telling how many others open the driver as they run.
bool areFatalProblemsFatalToAll(const Inspection& inspection) {
  size_t users = 0, blocked = 0;
  for (const auto& [path, needs] : inspection.binaries) {
    users += needs.usesCuda();
    blocked += needs.usesCuda() && std::ranges::count(needs.problems, true, &Problem::isFatal);
  }
  return !inspection.collection || (2 * blocked > users && !inspection.modules.empty());
}

void addProblemsOfBinaries(const Inspection& inspection, std::vector<Finding>& findings) {
  std::map<std::string, std::pair<Problem, Names>> places;
  std::map<std::string, Names> functions;
  for (const auto& [path, needs] : inspection.binaries) {
    for (const std::string& function : needs.missingFunctions) functions[featureOf(function)].insert(function);
    for (const Problem& problem : needs.problems) {
      if (!problem.listsMissingFunctions)
        places.try_emplace(problem.what, problem, Names()).first->second.second.insert(path);
    }
  }
  const bool canBeFatal = areFatalProblemsFatalToAll(inspection);
  for (const auto& [what, entry] : places) {
    const auto& [problem, paths] = entry;
    Names files;
    for (const std::string& path : paths) files.insert(fileNameOf(path));
    const bool isOnlyFile = paths == Names{inspection.file};
    findings.push_back({problem.isFatal && canBeFatal, isOnlyFile ? what : format("{} (in {})", what, someOf(files, 2)),
                        problem.remedy});
  }
  for (const auto& [feature, names] : functions)
    findings.push_back({false, format("{}: {}", feature, someOf(names, 3))});
}

std::string remedyForNoPtx(const std::string& path) {
  if (fileNameOf(path) == "libtorch_cuda.so")
    return "Install conda-forge's PyTorch instead: CONDA_OVERRIDE_CUDA=13.0 conda install -c conda-forge "
           "'pytorch=2.10=cuda*'";
  if (isInstalled(path)) return "Look for a package of it that has PTX, or build it from source under `ferry run`.";
  return format("Build it under `ferry run`, or with nvcc's -gencode arch=compute_{0},code=compute_{0}.",
                settings().computeCapability);
}

// The first fault that an error lists, without its place, which differs from one kernel to the next.
std::string reasonIn(const std::string& error, const std::string& kernel = "") {
  static const std::regex kPlace(R"(:\d+:\d+: (.*))");
  const std::string start = error.substr(0, error.find('\n', error.find('\n') + 1));
  const std::string_view fault = std::string_view(start).substr(start.find('\n') + 1).substr(0, 2000);
  if (std::cmatch match; std::regex_search(fault.begin(), fault.end(), match, kPlace)) return match[1];
  std::string reason = start.substr(0, start.find('\n'));
  if (const std::string name = format("kernel '{}'", kernel); reason.find(name) != reason.npos)
    reason.replace(reason.find(name), name.size(), "it");
  return reason;
}

// All spellings of an instruction that are refused for one cause are one problem.
std::string causeIn(const std::string& reason) {
  static const std::regex kOpcode("^'[^']*' is not supported: ");
  return std::regex_replace(reason, kOpcode, "");
}

bool isEmbedded(const FoundModule& found) { return found.name != found.path; }

void addProblemsOfModules(const Inspection& inspection, std::vector<Finding>& findings) {
  struct Group {
    size_t count = 0;
    Names files;
    std::string remedy;
  };
  std::map<std::string, Group> groups;
  // A file of machine code that lies beside a program need not be one that it loads.
  const bool hasEmbedded = std::ranges::any_of(inspection.modules, isEmbedded);
  size_t good = 0, bad = 0;
  for (const FoundModule& found : inspection.modules) {
    good += found.module && !found.module->facts().kernels.empty();
    // Those are the library's own, and its problem has been given.
    if (!found.isProblem() || (found.isOnlyMachineCode() && inspection.holdsNvidiasKernels(found.path))) continue;
    bad += isEmbedded(found) || !hasEmbedded;
    Group& group = groups[found.isOnlyMachineCode() ? "only NVIDIA's machine code, and no PTX" : reasonIn(found.error)];
    ++group.count;
    group.files.insert(fileNameOf(found.path));
    if (found.isOnlyMachineCode() && !group.remedy.starts_with("Install")) group.remedy = remedyForNoPtx(found.path);
  }
  for (const auto& [reason, group] : groups) {
    findings.push_back({bad > good,
                        format("{} of {}: {}", countOf(group.count, "module"), someOf(group.files, 2), reason),
                        group.remedy});
  }
}

void addProblemsOfKernels(const Inspection& inspection, std::vector<Finding>& findings) {
  constexpr size_t kLongestName = 60;
  struct Group {
    std::string example, reason;
    size_t count = 0;
  };
  std::map<std::string, Group> groups;
  for (const auto& [module, facts] : kernelsOf(inspection.modules)) {
    const auto error = inspection.kernelErrors.find(&facts);
    if (error == inspection.kernelErrors.end()) continue;
    const std::string reason = reasonIn(error->second, facts.name);
    ++groups.try_emplace(causeIn(reason), Group{demangle(facts.name), reason}).first->second.count;
  }
  const bool noneWorks = inspection.kernelErrors.size() == kernelsOf(inspection.modules).size();
  for (auto& [cause, group] : groups) {
    auto& [example, reason, count] = group;
    if (example.size() > kLongestName) example.replace(kLongestName, example.npos, "...");
    const std::string which = count == 1 ? "kernel " + example : format("{} kernels, such as {}", count, example);
    findings.push_back({noneWorks, format("{}: {}", which, reason)});
  }
}

}  // namespace

std::string_view Verdict::words() const {
  constexpr std::string_view kWords[] = {"will run", "will run without some features", "will not load"};
  return kWords[static_cast<size_t>(outcome)];
}

Verdict judge(const Inspection& inspection) {
  Verdict verdict;
  addProblemsOfModules(inspection, verdict.findings);
  addProblemsOfBinaries(inspection, verdict.findings);
  addProblemsOfKernels(inspection, verdict.findings);
  std::ranges::stable_partition(verdict.findings, &Finding::isFatal);
  using enum Verdict::Outcome;
  if (!verdict.findings.empty()) verdict.outcome = verdict.findings[0].isFatal ? DoesNotLoad : RunsWithoutFeatures;
  return verdict;
}

}  // namespace ferry::cli
