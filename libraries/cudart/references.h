// Texture references, which only CUDA 11's runtime has.
#pragma once

#include <atomic>

namespace ferry::cudart {

// While a reference is bound, each launch first calls this. A program may change a reference's fields after binding it.
inline std::atomic<void (*)()> applyBoundReferences = nullptr;

}  // namespace ferry::cudart
