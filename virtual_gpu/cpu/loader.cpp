#include "virtual_gpu/cpu/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdint>
#include <span>

namespace virtual_cpu {
namespace {

bool isInLoader(uintptr_t address) {
  uintptr_t base = _r_debug.r_ldbase;
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(base);
  for (const auto& segment : std::span(reinterpret_cast<const ElfW(Phdr)*>(base + header->e_phoff), header->e_phnum)) {
    if (segment.p_type == PT_LOAD && address - (base + segment.p_vaddr) < segment.p_memsz) return true;
  }
  return false;
}

}  // namespace

bool calledByLoader() {
  bool found = false;
  auto visit = [](_Unwind_Context* frame, void* result) {
    bool& stop = *static_cast<bool*>(result);
    stop = isInLoader(_Unwind_GetIP(frame));
    return stop ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &found);
  return found;
}

void cancelFinalisers(void* library) {
  link_map* object = nullptr;
  if (dlinfo(library, RTLD_DI_LINKMAP, &object) != 0) return;
  for (ElfW(Dyn)* entry = object->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_FINI_ARRAYSZ) continue;
    auto& size = entry->d_un.d_val;
    char* page = reinterpret_cast<char*>(&size) - reinterpret_cast<uintptr_t>(&size) % getpagesize();
    if (mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) == 0) size = 0;
  }
}

}  // namespace virtual_cpu
