#include <utility>

#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// What a value may be, if it is used as a generic address.
enum class Origin : uint8_t {
  Unknown,  // Not yet found, or null: it agrees with any other.
  Plain,    // A global address, or a number that owes nothing to a window.
  Loaded,   // From memory: plain, or in a window whose addresses the kernel stores.
  Shared,
  Local,
  Mixed,
};

bool isWindow(Origin origin) { return origin == Origin::Shared || origin == Origin::Local; }

Origin either(Origin a, Origin b) {
  if (a == b || a == Origin::Unknown || b == Origin::Unknown) return std::max(a, b);
  return std::max(a, b) == Origin::Loaded ? Origin::Loaded : Origin::Mixed;
}

class AddressOrigins {
 public:
  explicit AddressOrigins(const Function& function) : origins_(function.instructionCount()) {
    for (Value instruction : function.instructions()) {
      if (instruction->op == Op::ToGeneric)
        (instruction->access.space == Space::Shared ? made_.shared : made_.local) = true;
    }
    for (bool changed = made_.shared || made_.local; std::exchange(changed, false);) {
      for (Value instruction : function.instructions()) {
        Origin& origin = origins_[instruction->id];
        Origin next = either(origin, infer(*instruction));
        changed |= std::exchange(origin, next) != next;
      }
    }
    for (Value instruction : function.instructions()) {
      if ((instruction->op != Op::Store && instruction->op != Op::Atomic) ||
          of(instruction->operands[1]) <= Origin::Loaded)
        continue;
      Spaces spaces = spacesOf(instruction->operands[1]);
      stored_.shared |= spaces.shared;
      stored_.local |= spaces.local;
    }
  }

  struct Spaces {
    bool global = true, shared = false, local = false;
  };

  Spaces spacesOf(Value address) const {
    switch (of(address)) {
      case Origin::Shared: return {.global = false, .shared = true};
      case Origin::Local: return {.global = false, .local = true};
      case Origin::Loaded: return stored_;
      case Origin::Mixed: return made_;
      default: return {};
    }
  }

 private:
  Origin of(Value value) const { return value->block ? origins_[value->id] : Origin::Plain; }

  Origin infer(const Instruction& instruction) const {
    if (instruction.type == kBool || instruction.type == kVoid) return Origin::Plain;
    std::span<const Value> operands = instruction.operands;
    Origin first = operands.empty() ? Origin::Plain : of(operands.front()),
           last = operands.empty() ? first : of(operands.back());
    Origin result = Origin::Unknown;
    switch (instruction.op) {
      case Op::ToGeneric: return instruction.access.space == Space::Shared ? Origin::Shared : Origin::Local;
      case Op::Load:
      case Op::Atomic:
        return instruction.access.invariant || instruction.access.space == Space::Param ? Origin::Plain
                                                                                        : Origin::Loaded;
      case Op::Select: operands = operands.subspan(1); [[fallthrough]];
      case Op::Phi:
        for (Value operand : operands) {
          if (!operand->is(0) && operand->op != Op::Undefined) result = either(result, of(operand));
        }
        return result == Origin::Unknown && instruction.op == Op::Select ? Origin::Plain : result;
      case Op::Add:
        if (isWindow(std::max(first, last)) && std::min(first, last) <= Origin::Loaded) return std::max(first, last);
        break;
      case Op::Sub:
        if (isWindow(first) && last <= Origin::Plain) return first;
        if (isWindow(first) && last == first) return Origin::Loaded;  // The first may be a sum with a loaded address.
        break;
      case Op::And:
      case Op::Or:  // Alignment keeps the window.
        if (operands[1]->isConstant() && operands[1]->immediate >> 32 == (instruction.op == Op::And ? UINT32_MAX : 0))
          return first;
        break;
      case Op::Trunc:
        if (isWindow(first)) return Origin::Plain;
        break;
      default: break;
    }
    result = Origin::Plain;
    for (Value operand : operands) result = either(result, of(operand));
    return result;
  }

  std::vector<Origin> origins_;
  Spaces made_, stored_;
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
  std::vector<AddressOrigins::Spaces> spaces(function.instructionCount());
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
