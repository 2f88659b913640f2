#include "amdgpu_emit/spirv_reader/instruction.h"

#include <spirv-tools/libspirv.h>

#include <memory>

#include "support/error.h"

namespace ferry::amdgpu {
namespace {

constexpr size_t kHeaderWords = 5, kBoundWord = 3;

bool isId(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
         type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

struct Parser {
  std::span<const uint32_t> rest;
  std::vector<Instruction> instructions;

  void add(const spv_parsed_instruction_t& parsed) {
    const size_t first = 1 + (parsed.type_id != 0) + (parsed.result_id != 0);
    uint32_t literalMask = 0;
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      if (operand.offset >= first && operand.offset - first < 32 && !isId(operand.type)) {
        literalMask |= 1u << (operand.offset - first);
      }
    }
    instructions.push_back({spv::Op{parsed.opcode}, parsed.type_id, parsed.result_id, literalMask,
                            rest.first(parsed.num_words).subspan(first)});
    rest = rest.subspan(parsed.num_words);
  }
};

}  // namespace

std::string_view Instruction::name() const { return spvOpcodeString(static_cast<uint32_t>(op)); }

ParsedModule parse(std::span<const uint32_t> spirv) {
  if (spirv.size() < kHeaderWords || spirv[0] != spv::MagicNumber) fail(Failure::Internal, "the module is not SPIR-V");

  Parser parser{spirv.subspan(kHeaderWords)};
  auto onInstruction = [](void* self, const spv_parsed_instruction_t* parsed) {
    static_cast<Parser*>(self)->add(*parsed);
    return SPV_SUCCESS;
  };
  std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_3),
                                                                       spvContextDestroy);
  if (spvBinaryParse(context.get(), &parser, spirv.data(), spirv.size(), nullptr, onInstruction, nullptr)) {
    fail(Failure::Internal, "the SPIR-V module is damaged or cut short at word {}", spirv.size() - parser.rest.size());
  }
  return {spirv[kBoundWord], std::move(parser.instructions)};
}

}  // namespace ferry::amdgpu
