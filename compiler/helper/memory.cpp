#include "compiler/helper/memory.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <span>

namespace ferry::compiler {
namespace {

int releaseReadOnlyPages(dl_phdr_info* library, size_t, void*) {
  if (library->dlpi_name[0] != '/') return 0;  // The vDSO; or this program, which would lose a debugger's breakpoints.
  for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || segment.p_flags & PF_W) continue;
    const uint64_t start = library->dlpi_addr + segment.p_vaddr, offset = start % getpagesize();
    madvise(std::bit_cast<void*>(start - offset), offset + segment.p_memsz, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void releaseUnusedMemory() {
  malloc_trim(0);
  dl_iterate_phdr(releaseReadOnlyPages, nullptr);
}

}  // namespace ferry::compiler
