// cuGetExportTable, which gives NVIDIA's private interfaces. Ferry has none, and says who asked and what to do.
#include <dlfcn.h>
#include <execinfo.h>

#include <atomic>
#include <span>
#include <string_view>

#include "driver/api/api.h"

namespace ferry::driver {
namespace {

// The file of the nearest code on the stack that is not the driver's.
std::string_view callingFile() {
  void* frames[16];
  Dl_info self, caller;
  dladdr(reinterpret_cast<void*>(&callingFile), &self);
  for (void* frame : std::span(frames, backtrace(frames, std::size(frames)))) {
    if (dladdr(frame, &caller) && caller.dli_fbase != self.dli_fbase) return caller.dli_fname;
  }
  return "the program";
}

}  // namespace

void api::getExportTable(const void** table, const CUuuid*) {
  required(table) = nullptr;
  static std::atomic_flag reported;
  std::string_view file = callingFile();
  // NVRTC and nvJitLink ask too, and work as well without.
  if (file.find("libnvrtc") != file.npos || file.find("libnvJitLink") != file.npos || reported.test_and_set())
    refuse(CUDA_ERROR_NOT_SUPPORTED, "");
  if (file.find("libcupti") != file.npos) {
    refuse(CUDA_ERROR_NOT_SUPPORTED,
           "CUPTI needs NVIDIA's driver, so profiles will have no device events. FERRY_TRACE logs the launches");
  }
  refuse(
      CUDA_ERROR_NOT_SUPPORTED,
      format("{} holds NVIDIA's own CUDA runtime, which needs NVIDIA's driver. `ferry run` puts Ferry's in its place, "
             "unless it is linked statically and stripped: then rebuild it with -cudart shared, or do not strip it",
             file));
}

}  // namespace ferry::driver
