#pragma once

#include <link.h>

#include "support/elf_view.h"

namespace ferry::redirect {

// If the object holds NVIDIA's runtime and symbols for it, makes each of that runtime's public functions jump to
// Ferry's. Only memory changes, and Ferry's runtime is loaded when the first of them is called.
void redirectStaticRuntime(const link_map& object, const ElfView& file);

}  // namespace ferry::redirect
