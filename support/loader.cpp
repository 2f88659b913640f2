#include "support/loader.h"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <span>

namespace ferry {
namespace {

// dladdr would take the loader's lock, and search a library's symbols.
uintptr_t endOfLoader() {
  uintptr_t end = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* result) {
        if (file->dlpi_addr != _r_debug.r_ldbase) return 0;
        auto& highest = *static_cast<uintptr_t*>(result);
        for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum))
          highest = std::max(highest, file->dlpi_addr + segment.p_vaddr + segment.p_memsz);
        return 1;
      },
      &end);
  return end;
}

}  // namespace

bool isCalledByLoader() {
  static const uintptr_t start = _r_debug.r_ldbase, end = endOfLoader();
  void* frames[64];
  return std::ranges::any_of(std::span(frames, backtrace(frames, std::size(frames))),
                             [](void* frame) { return reinterpret_cast<uintptr_t>(frame) - start < end - start; });
}

}  // namespace ferry
