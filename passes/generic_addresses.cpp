// Address space inference. A generic address is whatever its value says, so an access gets one space only if that is
// proved. Otherwise it tests the address against each window that the kernel uses.
#include <algorithm>
#include <bit>
#include <utility>

#include "passes/passes.h"
#include "passes/rewrite.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

// A value's provenance: whether it derives from a ToGeneric, the only source of a window's bits. It is a lattice with
// None at the bottom and Any at the top.
enum class Origin : uint8_t {
  None,    // Not yet found, or a null pointer.
  Plain,   // From no ToGeneric: it is a global address, or some number.
  Loaded,  // From memory: Any if the kernel stores a value that may have a window's bits, and otherwise Plain.
  Shared,  // An address in that window.
  Local,
  Any,
};

bool isWindow(Origin origin) { return origin == Origin::Shared || origin == Origin::Local; }

Origin join(Origin a, Origin b) {
  if (a == b || a == Origin::None || b == Origin::None) return std::max(a, b);
  return std::max(a, b) == Origin::Loaded ? Origin::Loaded : Origin::Any;
}

// A bound on the bits of a signed integer's magnitude, from the few operations nearest to it.
unsigned magnitudeBits(Value value, unsigned depth) {
  const unsigned width = value->type.bits();
  if (value->isConstant()) {
    const int64_t number = signExtend(value->immediate, width);
    return std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number)) + 1;
  }
  if (depth == 0) return width;
  const std::vector<Value>& operands = value->operands;
  auto of = [&](unsigned index) { return magnitudeBits(operands[index], depth - 1); };
  switch (value->op) {
    case Op::ZExt:
    case Op::SExt: return operands[0]->type.bits();
    case Op::Add:
    case Op::Sub: return std::max(of(0), of(1)) + 1;
    case Op::Mul: return of(0) + of(1);
    case Op::Shl: return operands[1]->isConstant() ? of(0) + std::min<uint64_t>(operands[1]->immediate, width) : width;
    case Op::And: return operands[1]->isConstant() ? std::bit_width(operands[1]->immediate) : width;
    case Op::Select: return std::max(of(1), of(2));
    default: return width;
  }
}

// Whether it is an index times an element's size, or the like. Any other number may be the distance to another space.
bool isShortOffset(Value value) {
  constexpr unsigned kDepth = 5, kMostBits = 46;
  return magnitudeBits(value, kDepth) <= kMostBits;
}

struct Spaces {
  bool global = true, shared = false, local = false;
};

class AddressOrigins {
 public:
  explicit AddressOrigins(const Function& function) : origins_(function.instructionCount()) {
    for (Value instruction : function.instructions()) {
      if (instruction->op != Op::ToGeneric) continue;
      used_.shared |= instruction->access.space == Space::Shared;
      used_.local |= instruction->access.space == Space::Local;
    }
    for (bool changed = used_.shared || used_.local; std::exchange(changed, false);) {
      for (Value instruction : function.instructions()) {
        Origin& origin = origins_[instruction->id];
        const Origin next = join(origin, infer(*instruction));
        changed |= std::exchange(origin, next) != next;
      }
    }
    escapes_ = std::ranges::any_of(function.instructions(), [&](Value each) { return storesWindowBits(*each); });
  }

  Spaces spacesOf(Value address) const {
    switch (of(address)) {
      case Origin::Shared: return {.global = false, .shared = true};
      case Origin::Local: return {.global = false, .local = true};
      case Origin::Loaded: return escapes_ ? used_ : Spaces{};
      case Origin::Any: return used_;
      default: return {};
    }
  }

 private:
  Origin of(Value value) const { return value->block ? origins_[value->id] : Origin::Plain; }

  bool storesWindowBits(const Instruction& instruction) const {
    const bool hasAddress = instruction.op == Op::Store || instruction.op == Op::Atomic;
    return (hasAddress || instruction.op == Op::CallWithEffects) &&
           std::ranges::any_of(instruction.operands | std::views::drop(hasAddress),
                               [&](Value operand) { return of(operand) > Origin::Loaded; });
  }

  Origin infer(const Instruction& instruction) const {
    if (instruction.type == kBool || instruction.type == kVoid) return Origin::Plain;
    std::span<const Value> operands = instruction.operands;
    auto staysInWindow = [&](size_t address, size_t offset) {
      return isWindow(of(operands[address])) && isShortOffset(operands[offset]);
    };
    Origin result = Origin::Plain;
    switch (instruction.op) {
      case Op::ToGeneric: return instruction.access.space == Space::Shared ? Origin::Shared : Origin::Local;
      case Op::Load:
      case Op::Atomic:
        return instruction.access.invariant || instruction.accesses(Space::Param) ? Origin::Plain : Origin::Loaded;
      case Op::CallReading:
      case Op::CallWithEffects: result = Origin::Loaded; break;
      case Op::Select: operands = operands.subspan(1); [[fallthrough]];
      case Op::Phi:
        result = Origin::None;
        for (Value operand : operands) {
          if (!operand->is(0) && operand->op != Op::Undefined) result = join(result, of(operand));
        }
        return result;
      case Op::Add:
        if (staysInWindow(1, 0)) return of(operands[1]);
        [[fallthrough]];
      case Op::Sub:
      case Op::Or:  // Compilers add like this where they know the low bits to be clear.
        if (staysInWindow(0, 1)) return of(operands[0]);
        break;
      case Op::And:  // Alignment.
        if (operands[1]->isConstant() && operands[1]->immediate >> 32 == UINT32_MAX) return of(operands[0]);
        break;
      case Op::Trunc:
        if (isWindow(of(operands[0]))) return Origin::Plain;
        break;
      default: break;
    }
    for (Value operand : operands) result = join(result, of(operand));
    return result;
  }

  std::vector<Origin> origins_;
  Spaces used_;
  bool escapes_ = false;
};

Value accessIn(Builder& builder, Instruction access, Space space) {
  access.access.space = space;
  if (space != Space::Global) access.operands[0] = builder.resize(kI32, access.operands[0]);
  if (space == Space::Local) access.access.order = Order::Weak;
  return builder.append(std::move(access));
}

// Tests each window in turn; what is in none is global.
Value accessInAny(Builder& builder, const Instruction& access, std::span<const Space> spaces) {
  if (spaces.size() == 1) return accessIn(builder, access, spaces[0]);
  bool yields = access.type != kVoid;
  Variable result = builder.function().addVariable(access.type);
  auto arm = [&](std::span<const Space> part) {
    return [&, part] {
      Value value = accessInAny(builder, access, part);
      if (yields) builder.write(result, value);
    };
  };
  builder.ifThen(builder.inWindow(spaces[0], access.operands[0]), arm(spaces.first(1)), arm(spaces.subspan(1)));
  return yields ? builder.read(result) : erased(builder);
}

}  // namespace

void resolveGenericAddresses(Function& function) {
  const AddressOrigins origins(function);
  std::vector<Spaces> spaces(function.instructionCount());
  for (Value instruction : function.instructions()) {
    if (instruction->accesses(Space::Generic)) spaces[instruction->id] = origins.spacesOf(instruction->operands[0]);
  }
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction->op == Op::ToGeneric) {
      return builder.add(builder.resize(kI64, instruction->operands[0], true),
                         instruction->access.space == Space::Shared ? kSharedWindow : kLocalWindow);
    }
    if (!instruction->accesses(Space::Generic)) return nullptr;
    const auto& possible = spaces[instruction->id];
    std::vector<Space> list;
    if (possible.shared) list.push_back(Space::Shared);
    if (possible.local && instruction->op != Op::Atomic) list.push_back(Space::Local);  // PTX has no local atomics.
    if (possible.global || list.empty()) list.push_back(Space::Global);
    return accessInAny(builder, *instruction, list);
  });
}

}  // namespace ferry::ir::passes
