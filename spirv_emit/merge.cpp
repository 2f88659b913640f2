#include "spirv_emit/merge.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <spirv-tools/linker.hpp>
#include <spirv/unified1/spirv.hpp11>

#include "abi/kernel.h"
#include "spirv_emit/messages.h"
#include "support/error.h"

namespace ferry::spirv {
namespace {

// `edit` may change an instruction's words, or clear them to drop it.
Words rewriteInstructions(const Words& module,
                          const std::function<void(const spv_parsed_instruction_t&, Words&)>& edit) {
  constexpr size_t kHeaderLength = 5;
  Words result(module.begin(), module.begin() + kHeaderLength);
  auto header = [](spv_endianness_t, const spv_parsed_header_t&) { return SPV_SUCCESS; };
  auto instruction = [&](const spv_parsed_instruction_t& parsed) {
    Words words(parsed.words, parsed.words + parsed.num_words);
    edit(parsed, words);
    if (!words.empty()) words[0] = words.size() << spv::WordCountShift | parsed.opcode;
    result.insert(result.end(), words.begin(), words.end());
    return SPV_SUCCESS;
  };
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Parse(module, header, instruction)) {
    fail(Failure::Internal, "a kernel's SPIR-V cannot be read back");
  }
  return result;
}

Words renameEntryPoint(const NamedKernel& kernel) {
  Words literal(kernel.name.size() / sizeof(uint32_t) + 1);
  std::memcpy(literal.data(), kernel.name.data(), kernel.name.size());
  return rewriteInstructions(kernel.module, [&](const spv_parsed_instruction_t& parsed, Words& words) {
    if (spv::Op{parsed.opcode} != spv::Op::OpEntryPoint && spv::Op{parsed.opcode} != spv::Op::OpName) return;
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      auto at = words.begin() + operand.offset;
      if (operand.type != SPV_OPERAND_TYPE_LITERAL_STRING) continue;
      if (std::string_view(reinterpret_cast<const char*>(&*at)) != abi::kEntryPoint) return;
      words.insert(words.erase(at, at + operand.num_words), literal.begin(), literal.end());
      return;
    }
  });
}

// Two variables for one built-in pass the validator, and then fail in Intel's compilers.
Words shareBuiltIns(const Words& module) {
  std::map<uint32_t, uint32_t> variableOfBuiltIn, replacements;
  rewriteInstructions(module, [&](const spv_parsed_instruction_t& parsed, Words& words) {
    if (spv::Op{parsed.opcode} != spv::Op::OpDecorate || spv::Decoration{words[2]} != spv::Decoration::BuiltIn) return;
    auto [first, isFirst] = variableOfBuiltIn.emplace(words[3], words[1]);
    if (!isFirst) replacements[words[1]] = first->second;
  });
  return rewriteInstructions(module, [&](const spv_parsed_instruction_t& parsed, Words& words) {
    bool annotates = spv::Op{parsed.opcode} == spv::Op::OpDecorate || spv::Op{parsed.opcode} == spv::Op::OpName;
    if (replacements.contains(annotates ? words[1] : parsed.result_id)) return words.clear();
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      auto found = operand.type == SPV_OPERAND_TYPE_ID ? replacements.find(words[operand.offset]) : replacements.end();
      if (found != replacements.end()) words[operand.offset] = found->second;
    }
  });
}

}  // namespace

Words merge(std::span<const NamedKernel> kernels) {
  std::vector<Words> modules;
  for (const NamedKernel& kernel : kernels) modules.push_back(renameEntryPoint(kernel));
  if (modules.size() == 1) return modules[0];

  std::string messages;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_3);
  context.SetMessageConsumer(collectInto(messages));
  spvtools::LinkerOptions options;
  options.SetUseHighestVersion(true);
  options.SetAllowPartialLinkage(true);  // A matrix unit's products are still imports.
  Words linked;
  if (spvtools::Link(context, modules, &linked, options) != SPV_SUCCESS) {
    fail(Failure::Internal, "the kernels do not link into one module:{}", messages);
  }
  return shareBuiltIns(linked);
}

}  // namespace ferry::spirv
