// round_trip FOLDER checks that printing and then parsing gives the same IR: for each kernel in the folder's PTX files,
// as the front end leaves it and after every pass, on a target of each kind.
#include <cstdio>
#include <filesystem>
#include <set>

#include "devicelib/library.h"
#include "frontend/frontend.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/pipeline.h"
#include "support/error.h"
#include "support/files.h"
#include "tests/ir/same.h"

namespace ferry {
namespace {

void checkKernel(const frontend::Module& module, const abi::KernelFacts& kernel) {
  std::set<std::string> seen;  // Most passes change nothing in most kernels.
  auto check = [&](std::string_view pass, const ir::Function& function) {
    const auto [text, isNew] = seen.insert(toString(function));
    if (isNew && !areSame(function, ir::parse(*text))) fail(Failure::Internal, "it differs after {}", pass);
  };
  const abi::Dim3 block = kernel.requiredThreads.value_or(kernel.maxThreads.value_or(abi::Dim3{32, 4}));
  for (const char* target : {"cpu", "dg2", "gfx1100"}) {
    ir::Function function = module.lower(kernel.name, {.block = block});
    ir::verify(function);
    check("lowering", function);
    ir::passes::runPipeline(function, *abi::findTarget(target), check);
  }
}

int checkFolder(const char* folder) {
  unsigned passed = 0, failed = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.extension() != ".ptx") continue;
    const frontend::Module module(readFile(file), {.name = file, .systemCalls = devicelib::systemCalls()});
    for (const abi::KernelFacts& kernel : module.facts().kernels) {
      try {
        checkKernel(module, kernel);
        ++passed;
      } catch (const Error& error) {
        std::printf("FAIL %s in %s: %s\n", kernel.name.c_str(), file.c_str(), error.what());
        ++failed;
      }
    }
  }
  std::printf("%u passed, %u failed\n", passed, failed);
  return failed || !passed;
}

}  // namespace
}  // namespace ferry

int main(int count, char** arguments) try {
  if (count != 2) ferry::fail(ferry::Failure::InvalidValue, "usage: round_trip FOLDER");
  return ferry::checkFolder(arguments[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "round_trip: %s\n", error.what());
  return 1;
}
