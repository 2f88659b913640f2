#pragma once

#include <link.h>

#include "support/elf_view.h"

namespace ferry::redirect {

// If the object is the shared nvJitLink, makes the cubins that it links keep their sources (abi/cubin_sources.h).
// NVIDIA's library still does all its work, and gives its own errors and logs.
void keepSourcesOfLinks(const link_map& object, const ElfView& file);

}  // namespace ferry::redirect
