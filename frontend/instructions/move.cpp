// Moves, and conversions between address spaces.
#include "frontend/instructions/check.h"
#include "frontend/instructions/lowering.h"
#include "frontend/lowering/kernel_lowering.h"

namespace ferry::frontend {
namespace {

using ir::Space;
using ir::Value;

// The type of each of the parts into which an operand divides the instruction's type.
const ptx::Type& partType(Lowering& in, const ptx::Operand& operand) {
  std::span<const ptx::Operand> parts = scalarsOf(operand);
  bool divides = parts.size() == 2 || parts.size() == 4;
  if (operand.kind == ptx::Operand::Kind::Pair || (!divides && parts.size() != 1) ||
      (divides && in.type().bits < 8 * parts.size())) {
    ptx::reject(operand.text, "a .{} cannot be divided like this", in.type().name);
  }
  const ptx::Type& type = divides ? *ptx::findType(format("b{}", in.type().bits / parts.size())) : in.type();
  for (const ptx::Operand& part : parts) {
    if (part.kind != ptx::Operand::Kind::Register ||
        (part.type->bits == type.bits && part.suffix.empty() && !part.negated))
      continue;
    ptx::reject(part.text, "expected a plain .{} register", type.name);
  }
  return type;
}

void lowerPackingMove(Lowering& in) {
  const ptx::Type &to = partType(in, in.operand(0)), &from = partType(in, in.operand(1));
  std::vector<Value> parts;
  for (const ptx::Operand& part : scalarsOf(in.operand(1))) parts.push_back(in.get(part, from));
  Value whole = in.concatenate(parts);
  for (unsigned position = 0; const ptx::Operand& part : scalarsOf(in.operand(0))) {
    in.set(part, to, in.field(to.held, whole, position));
    position += to.bits;
  }
}

// The generic address of the start of the constant or parameter space.
Value startOfSpace(Lowering& in) {
  if (in.has("const")) return in.hidden(abi::Hidden::Variables);
  return in.toGeneric(Space::Local, in.frame().kernel().parameterCopy(in));
}

void lowerCvta(Lowering& in) {
  const ptx::Operand& source = in.operand(1);
  Value address = in.source(1);
  bool isWindow = in.which({"shared", "shared::cta", "shared::cluster", "local"}) >= 0;
  bool isOwnParameter = source.kind == ptx::Operand::Kind::Slot && !in.frame().isKernelParameter(source);
  if (in.type().bits == 32 && !(isWindow && in.has("to"))) in.unsupported("a generic address needs 64 bits");
  if (in.has("global")) return in.result(address);
  if (!isWindow && !isOwnParameter)
    return in.result(in.binary(in.has("to") ? ir::Op::Sub : ir::Op::Add, address, startOfSpace(in)));
  Value offset = in.resize(ir::kI32, address);
  in.result(in.has("to") ? in.resize(in.type().held, offset)
                         : in.toGeneric(in.has("local") || isOwnParameter ? Space::Local : Space::Shared, offset));
}

void lowerIsspacep(Lowering& in) {
  Value address = in.source(1);
  const KernelLowering& kernel = in.frame().kernel();
  auto isConst = [&] {
    uint32_t bytes = kernel.program().constBytes();
    return bytes ? in.ult(in.sub(address, in.hidden(abi::Hidden::Variables)), bytes) : in.boolean(false);
  };
  if (in.has("global")) {
    Value isShared = in.inWindow(Space::Shared, address), isLocal = in.inWindow(Space::Local, address);
    return in.result(in.bitNot(in.bitOr(in.bitOr(isShared, isLocal), isConst())));
  }
  if (in.has("const")) return in.result(isConst());
  if (in.modifier(0).starts_with("param"))
    return in.result(in.ult(in.sub(address, startOfSpace(in)), kernel.parameterBytes()));
  in.result(in.inWindow(in.has("local") ? Space::Local : Space::Shared, address));
}

constexpr Rule kMoveRules[] = {
    {"mov(<bits>|.b128)", "_, _", lowerPackingMove},
    {"mov{.v2|.v4}(.pred|<bits>|<int>|.f16|.f32|.f64)", "=T*, T*", [](Lowering& in) { in.results(0, in.sources(1)); }},
    {"cvta{.to}(.global|<shared>|.local|.const|.param|.param::entry)(.u32|.u64)", "=T, T", lowerCvta, 20},
    {"isspacep(.global|<shared>|.local|.const|.param|.param::entry)", "=pred, u64", lowerIsspacep, 20},
};

}  // namespace

Rules moveRules() { return kMoveRules; }

}  // namespace ferry::frontend
