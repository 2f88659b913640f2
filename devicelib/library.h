// The helpers in this folder's .cl files, as the host sees them. helper.h has the rules for writing one.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace ferry::devicelib {

// One SPIR-V module that exports them all.
std::span<const uint32_t> library();

// The same, with those of intel_gpu/ in place of the portable ones.
std::span<const uint32_t> libraryForIntelGpus();

// PTX that defines vprintf, __assertfail, malloc and free.
std::string_view systemCalls();

// PTX that defines the calls of CUDA's runtime that kernels can make.
std::string_view deviceRuntime();

}  // namespace ferry::devicelib
