#include "passes/cpu/strides.h"

#include <algorithm>
#include <bit>

#include "ir/fold.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

// Accesses that are further apart gain nothing.
constexpr int64_t kMaxStride = 64;
constexpr unsigned kAllBits = 64;

unsigned zerosIn(Strided value) { return std::min<unsigned>(value.zeros, std::countr_zero<uint64_t>(value.stride)); }

// What holds of both.
Strided meet(Strided a, Strided b) {
  if (a.stride != b.stride) return {0, std::min(zerosIn(a), zerosIn(b))};
  return {a.stride, std::min(a.zeros, b.zeros)};
}

}  // namespace

Strides::Strides(const Function& function)
    : function_(function), values_(function.instructionCount()), limits_(values_.size()) {
  // Optimistic: a loop's phi starts as what enters the loop. Each sweep confirms or lowers one level of nested loops.
  constexpr int kMaxSweeps = 8;
  for (int sweeps = 0; sweeps < kMaxSweeps; ++sweeps) {
    if (sweep()) return;
  }
  std::ranges::fill(limits_, Strided{});
  sweep();
}

// Returns whether the back edges agree with their phis.
bool Strides::sweep() {
  for (Value instruction : function_.instructions()) {
    if (!instruction->type.isInteger() || instruction->type.isVector()) continue;
    const Strided result = infer(*instruction);
    const bool isUseful = result.stride && std::abs(result.stride) <= kMaxStride;
    values_[instruction->id] = isUseful ? result : Strided{0, zerosIn(result)};
  }
  bool settled = true;
  for (const auto& block : function_.blocks) {
    for (Value phi : block->phis()) {
      const Strided assumed = of(phi), found = meet(assumed, merge(*phi, true));
      if (found == assumed) continue;
      limits_[phi->id] = found;
      settled = false;
    }
  }
  return settled;
}

Strided Strides::of(Value value) const {
  return value->isConstant() ? Strided{0, static_cast<unsigned>(std::countr_zero(value->immediate))}
                             : values_[value->id];
}

unsigned Strides::zerosOf(Value value) const { return zerosIn(of(value)); }

uint64_t Strides::laneBitsOf(Value value) const {
  const auto [stride, zeros] = of(value);
  if (stride <= 0) return 0;
  const uint64_t last = function_.threadsInRow() - 1;
  const unsigned bits = std::bit_width(stride * last);
  return bits <= zeros && bits < value->type.bits() ? lowBits(bits) : 0;
}

Strided Strides::merge(const Instruction& phi, bool withBackEdges) const {
  std::optional<Strided> all;
  for (size_t edge = 0; edge < phi.operands.size(); ++edge) {
    const bool isBackEdge = phi.block->predecessors[edge]->id >= phi.block->id;
    if (phi.operands[edge]->op == Op::Undefined || (isBackEdge && !withBackEdges)) continue;
    const Strided one = of(phi.operands[edge]);
    all = meet(all.value_or(one), one);
  }
  return all.value_or(Strided{});
}

Strided Strides::infer(const Instruction& instruction) const {
  const std::vector<Value>& operands = instruction.operands;
  if (instruction.op == Op::LocalId) return instruction.immediate == 0 ? Strided{1, kAllBits} : Strided{};
  if (instruction.op == Op::Phi) {
    const Strided entering = merge(instruction, false);
    return meet(entering, limits_[instruction.id].value_or(entering));
  }
  if (operands.empty()) return {};

  const Strided a = of(operands.front()), b = of(operands.back());
  const unsigned bits = instruction.type.bits();
  auto sum = [&](int64_t sign) { return Strided{a.stride + sign * b.stride, std::min(a.zeros, b.zeros)}; };
  auto times = [&](int64_t factor) -> Strided {
    const unsigned zeros = std::countr_zero<uint64_t>(factor);
    if (factor < -kMaxStride || factor > kMaxStride || std::abs(a.stride * factor) > kMaxStride)
      return {0, std::min(kAllBits, zerosOf(operands[0]) + zeros)};
    return {a.stride * factor, std::min(kAllBits, a.zeros + zeros)};
  };
  auto fitsUnder = [&](Value low, Value high) {
    return static_cast<unsigned>(std::bit_width(upperBound(function_, low))) <= zerosOf(high);
  };
  const bool byConstant = operands.back()->isConstant();
  const uint64_t constant = operands.back()->immediate, laneBits = laneBitsOf(operands[0]);
  switch (instruction.op) {
    case Op::Add: return sum(1);
    case Op::Sub: return sum(-1);
    case Op::Or: return fitsUnder(operands[0], operands[1]) || fitsUnder(operands[1], operands[0]) ? sum(1) : Strided{};
    case Op::Mul:
      if (byConstant) return times(signExtend(constant, bits));
      return {0, std::min(kAllBits, zerosOf(operands[0]) + zerosOf(operands[1]))};
    case Op::Shl: return byConstant && constant < bits - 1 ? times(int64_t{1} << constant) : Strided{};
    case Op::And:
      if (byConstant && laneBits && (constant & laneBits) == laneBits) return a;
      return {0, std::max(zerosOf(operands[0]), zerosOf(operands[1]))};
    case Op::URem:
      if (!byConstant || !constant || !laneBits || constant & laneBits) return {};
      return {a.stride, std::min(a.zeros, b.zeros)};
    case Op::Xor: return operands[1]->is(lowBits(bits)) ? Strided{-a.stride, 0} : Strided{};
    case Op::Trunc: return a;
    case Op::SExt:
    case Op::ZExt: return laneBits ? a : Strided{0, zerosOf(operands[0])};
    default: return {};
  }
}

bool Strides::needsOnlyBase(const Instruction& instruction, unsigned operand) const {
  if (instruction.operands.size() != 2) return false;
  const uint64_t laneBits = laneBitsOf(instruction.operands[operand]);
  Value other = instruction.operands[1 - operand];
  if (!laneBits || of(other).stride) return false;
  // Whether the other operand is a multiple of the span that x adds to the base, or one less than a multiple.
  const bool isMultiple = (lowBits(zerosOf(other)) & laneBits) == laneBits;
  const bool isMultipleLessOne = other->isConstant() && (other->immediate & laneBits) == laneBits;
  switch (instruction.op) {
    case Op::LShr:
    case Op::AShr: return operand == 0 && other->isConstant() && other->immediate >= uint64_t(std::bit_width(laneBits));
    case Op::UDiv: return operand == 0 && isMultiple;
    case Op::And: return isMultiple;
    case Op::ULt:
    case Op::SLt: return operand == 0 ? isMultiple : isMultipleLessOne;
    case Op::ULe:
    case Op::SLe: return operand == 0 ? isMultipleLessOne : isMultiple;
    default: return false;
  }
}

}  // namespace ferry::ir::passes
