#include "libraries/cudart/advice.h"

#include <dlfcn.h>

#include <atomic>
#include <filesystem>
#include <string_view>

#include "support/log.h"

namespace ferry::cudart {
namespace {

struct Advice {
  std::string_view file, text;
  std::atomic_flag given;
};

constinit Advice advice[] = {
    {"libtorch_cuda.so",
     "this PyTorch, like all of pip's wheels, holds only NVIDIA's machine code, and cannot run on Ferry. Install "
     "conda-forge's instead: CONDA_OVERRIDE_CUDA=13.0 conda install -c conda-forge 'pytorch=2.10=cuda*'"},
};

}  // namespace

void adviseOnMissingPtx(const void* address) {
  Dl_info info{};
  if (!dladdr(address, &info)) return;
  for (Advice& each : advice) {
    if (std::filesystem::path(info.dli_fname).filename() == each.file && !each.given.test_and_set())
      log(LogLevel::Error, each.text);
  }
}

}  // namespace ferry::cudart
