#pragma once

#include <link.h>

#include "support/elf_view.h"

namespace ferry::redirect {

// If the object is NVRTC, or holds a static copy and symbols for it, makes its two calls for a program's cubin jump to
// those for its PTX. NVRTC keeps the PTX from which it made a cubin, and every call that loads an image takes either.
void answerCubinsWithPtx(const link_map& object, const ElfView& file);

}  // namespace ferry::redirect
