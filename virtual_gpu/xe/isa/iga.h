// libiga, the Intel Graphics Assembler's library, whose disassembly serves as the decoder.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace xe {

inline constexpr uint32_t kCompactInstructionBytes = 8;

// A compacted instruction has only the first word.
using Encoding = std::array<uint64_t, 2>;

inline bool isCompacted(uint64_t firstWord) { return firstWord >> 29 & 1; }

namespace iga {

// `library` is a handle from dlopen. The model must have been chosen.
void use(void* library);

// With branch targets as offsets, and floats as their bits. One thread at a time may call it.
std::string disassemble(const Encoding& encoding);

}  // namespace iga
}  // namespace xe
