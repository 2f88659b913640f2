#include "virtual_gpu/xe/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

// The loader has already made the addresses among these absolute.
template <class T>
T dynamicEntry(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return std::bit_cast<T>(entry->d_un.d_val);
  }
  return {};
}

// The page stays writable, since it may hold data besides the table.
void overwrite(uintptr_t slot, void* value) {
  const uintptr_t pageBytes = getpagesize();
  if (mprotect(reinterpret_cast<void*>(slot - slot % pageBytes), pageBytes, PROT_READ | PROT_WRITE))
    fault("cannot rebind the driver's calls: {}", std::strerror(errno));
  *reinterpret_cast<void**>(slot) = value;
}

}  // namespace

void rebindImports(void* library, std::span<const Import> imports) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  const auto* symbols = dynamicEntry<const Elf64_Sym*>(*map, DT_SYMTAB);
  const auto* names = dynamicEntry<const char*>(*map, DT_STRTAB);
  const auto relocations = [&](Elf64_Sxword start, Elf64_Sxword bytes) {
    return std::span(dynamicEntry<const Elf64_Rela*>(*map, start),
                     dynamicEntry<size_t>(*map, bytes) / sizeof(Elf64_Rela));
  };
  for (const Import& import : imports) {
    bool found = false;
    for (const auto table : {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ)}) {
      for (const Elf64_Rela& relocation : table) {
        const size_t symbol = ELF64_R_SYM(relocation.r_info);
        if (!symbol || import.name != names + symbols[symbol].st_name) continue;
        overwrite(map->l_addr + relocation.r_offset, import.replacement);
        found = true;
      }
    }
    if (!found)
      fault("this release of the driver does not call {}, so the simulator cannot go beneath it", import.name);
  }
}

}  // namespace xe
