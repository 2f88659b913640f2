// Splits a SPIR-V binary into instructions.
#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string_view>
#include <vector>

namespace ferry::amdgpu {

using Id = uint32_t;

struct Instruction {
  spv::Op op;
  Id type = 0, result = 0;
  uint32_t literalMask = 0;            // Bit n is set if operand word n, of the first 32, is not an id.
  std::span<const uint32_t> operands;  // The words after the type and the result.

  uint32_t operator[](size_t index) const { return operands[index]; }
  bool isLiteral(size_t index) const { return index < 32 && literalMask >> index & 1; }
  std::string_view stringAt(size_t index) const { return reinterpret_cast<const char*>(&operands[index]); }
  std::string_view name() const;  // Without "Op".
};

struct ParsedModule {
  Id bound = 0;  // Above every id.
  std::vector<Instruction> instructions;
};

// The result refers to `spirv`.
ParsedModule parse(std::span<const uint32_t> spirv);

}  // namespace ferry::amdgpu
