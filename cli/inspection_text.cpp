#include <algorithm>
#include <set>

#include "cli/output.h"
#include "cli/verdict.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

std::string architectureNames(const std::vector<uint32_t>& architectures) {
  std::vector<std::string> names;
  for (uint32_t architecture : architectures) names.push_back(format("sm_{}", architecture));
  return join(names);
}

void printBinary(const Inspection::Binary& binary) {
  say("{}", printable(binary.path));
  say("  cudart: {}", binary.needs.cudart);
  for (const auto& [name, status] : binary.needs.libraries) say("  {}: {}", printable(name), status);
  for (const Problem& problem : binary.needs.problems) say("  problem: {}", printable(problem.what));
  say("");
}

void printKernel(const abi::KernelFacts& kernel) {
  std::string readable = demangle(kernel.name);
  say("  kernel {}{}", kernel.name, readable == kernel.name ? "" : "\n    " + readable);
  std::vector<std::string> parameters;
  for (const auto& [offset, size] : kernel.parameters) parameters.push_back(format("{}@{}", size, offset));
  say("    {}{}{}", countOf(parameters.size(), "parameter"),
      parameters.empty() ? "" : " (bytes@offset): ", join(parameters));
  if (kernel.sharedBytes) say("    shared memory: {}", formatBytes(kernel.sharedBytes));
  if (auto block = kernel.requiredThreads) say("    block: {},{},{}", block->x, block->y, block->z);
  if (auto block = kernel.maxThreads) say("    at most {} in a block", countOf(block->volume(), "thread"));
}

void printModule(const FoundModule& found, const Inspection& inspection) {
  std::string forms =
      found.ptxArchitectures.empty() ? "no PTX" : "PTX for " + architectureNames(found.ptxArchitectures);
  if (!found.cubinArchitectures.empty()) forms += ", machine code for " + architectureNames(found.cubinArchitectures);
  bool identified = !found.ptxArchitectures.empty() || !found.cubinArchitectures.empty();
  say("module {}{}", printable(found.name), identified ? ": " + forms : "");
  if (!found.module) {
    return say("{}", found.isProblem() ? "  problem:\n" + indent(printable(found.error), 4)
                                       : "  it has no kernels, so it needs no PTX");
  }

  const abi::ModuleFacts& facts = found.module->facts();
  say("  PTX ISA {}.{} for sm_{}, {}, {}", facts.ptxVersion / 10, facts.ptxVersion % 10, facts.architecture,
      countOf(facts.kernels.size(), "kernel"), countOf(facts.variables.size(), "variable"));
  for (const abi::KernelFacts& kernel : facts.kernels) {
    printKernel(kernel);
    if (auto error = inspection.kernelErrors.find(&kernel); error != inspection.kernelErrors.end())
      say("    problem:\n{}", indent(printable(error->second), 6));
  }
}

// A remedy is given once, after the first finding that it is for.
void printFindings(const Verdict& verdict, bool all) {
  constexpr size_t kMostListed = 16;
  const size_t listed = all || verdict.findings.size() <= kMostListed + 1 ? verdict.findings.size() : kMostListed;
  std::set<std::string> given{""};
  for (size_t index = 0; index < listed; ++index) {
    const Finding& finding = verdict.findings[index];
    if (index && verdict.findings[index - 1].isFatal && !finding.isFatal) say("It would also lack these features:");
    say("  - {}", printable(finding.what));
    if (given.insert(finding.remedy).second) say("    {}", finding.remedy);
  }
  if (listed < verdict.findings.size()) say("  - and {} more", verdict.findings.size() - listed);
}

}  // namespace

void printAsText(const Inspection& inspection, const Verdict& verdict, bool all) {
  constexpr std::string_view kOpenings[] = {"will run on Ferry.",
                                            "will run on Ferry without these features:", "will not load on Ferry:"};
  const bool wasLookedUp = inspection.collection && *inspection.collection != inspection.file;
  say("{}{} {}", printable(inspection.file), wasLookedUp ? format(" ({})", printable(*inspection.collection)) : "",
      kOpenings[static_cast<size_t>(verdict.outcome)]);
  printFindings(verdict, all);

  const auto usesCuda = [](const Inspection::Binary& binary) { return binary.needs.usesCuda(); };
  if (inspection.modules.empty() && std::ranges::none_of(inspection.binaries, usesCuda))
    say("No kernels were found in it, and it links nothing of CUDA's.");
  const auto loadsModules = [](const Inspection::Binary& binary) { return binary.needs.loadsModules; };
  if (inspection.modules.empty() || std::ranges::any_of(inspection.binaries, loadsModules))
    say("Kernels and libraries that it loads or generates while it runs cannot be seen from here.");
  say("Checked {} in {}{}", countOf(kernelsOf(inspection.modules).size(), "kernel"),
      countOf(inspection.modules.size(), "module"), all ? ".\n" : "; --all shows the details.");
  if (!all) return;
  std::ranges::for_each(inspection.binaries, printBinary);
  for (const FoundModule& found : inspection.modules) printModule(found, inspection);
}

}  // namespace ferry::cli
