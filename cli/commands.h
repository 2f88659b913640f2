// The commands of `ferry`. Each returns its exit status, or throws an Error for main to print.
// Options that stand for a FERRY_* variable have been put in the environment by then.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/kernel.h"

namespace ferry::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

const char* version();

int runProgram(const std::vector<std::string>& command);

inline const std::vector<std::string> kEnvironmentSyntaxes = {"sh", "fish", "systemd", "json"};
int printEnvironment(const std::string& syntax);

int listDevices();

inline const std::vector<std::string> kUsualTargets = {"spirv", "cpu", "tgllp", "dg2",     "mtl",     "pvc",
                                                       "bmg",   "lnl", "ptl",   "gfx1030", "gfx1100", "gfx1201"};
struct CompileOptions {
  std::string file;
  std::string target;
  std::string output;
  std::string kernel;
  std::optional<abi::Dim3> block;
};
int compileFile(const CompileOptions& options);

struct InspectOptions {
  std::string file;
  bool json = false;
  bool all = false;
};
int inspectFile(const InspectOptions& options);

// With `onlyUsed`, just the variants that earlier runs launched.
int precompile(const std::vector<std::string>& paths, bool onlyUsed);

int replayLaunches(const std::string& folder);

int describeCache();
int clearCache();

// With no groups, all of them.
int runSelftest(const std::vector<std::string>& groups);

}  // namespace ferry::cli
