#include "frontend/lowering/call_site.h"

#include <algorithm>

namespace ferry::frontend {
namespace {

using Kind = ptx::Operand::Kind;

// In bytes, as Signature has it.
uint64_t sizeOf(const ptx::Operand& argument, const ptx::Body& body) {
  if (argument.kind == Kind::Vector) {
    if (argument.text.starts_with('{')) ptx::reject(argument.text, "a vector must be passed in a vector register");
    return argument.parts.size() * sizeOf(argument.parts[0], body);
  }
  if (argument.kind != Kind::Slot && argument.kind != Kind::Register) return 0;
  if (argument.negated || argument.inverted || argument.value != 0 || !argument.suffix.empty())
    ptx::reject(argument.text, "expected a plain register or variable");
  return argument.kind == Kind::Slot ? body.slots[argument.index].size : std::max(argument.type->bytes(), 1u);
}

}  // namespace

CallSite::CallSite(std::string_view opcode, std::span<const ptx::Operand> operands, const ptx::Body& body) {
  auto take = [&]() -> const ptx::Operand& {
    const ptx::Operand& first = operands.front();
    operands = operands.subspan(1);
    return first;
  };
  auto takeList = [&](std::span<const ptx::Operand>& list, std::vector<uint64_t>& sizes) {
    if (!operands.empty() && operands[0].kind == Kind::List) list = take().parts;
    for (const ptx::Operand& part : list) sizes.push_back(sizeOf(part, body));
  };
  takeList(results, signature.results);
  if (operands.empty()) ptx::reject(opcode, "the call names no function");
  target = &take();
  if (!isDirect() && target->kind != Kind::Register) ptx::reject(target->text, "'{}' is not a function", target->text);
  takeList(arguments, signature.parameters);
  // An indirect call's prototype or list of targets tells no more than its operands do.
  if (operands.size() != (isDirect() ? 0 : 1))
    ptx::reject(opcode, "an indirect call, and no other, ends with its prototype or targets");
}

bool accepts(const ptx::Function& function, const ptx::Signature& call) {
  auto fits = [](const ptx::Variable& formal, uint64_t size) {
    if (formal.isUnsized) return size > 0 && size <= formal.size;
    return size == formal.size || (size == 0 && formal.size <= 8);
  };
  std::span formals = function.parameters;
  bool omitsUnsized = formals.size() == call.parameters.size() + 1 && formals.back().isUnsized;
  return !function.isKernel &&
         std::ranges::equal(formals.first(formals.size() - omitsUnsized), call.parameters, fits) &&
         (call.results.empty() || std::ranges::equal(function.results, call.results, fits));
}

}  // namespace ferry::frontend
