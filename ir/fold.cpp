#include "ir/fold.h"

#include <algorithm>
#include <array>
#include <bit>

#include "support/numbers.h"

namespace ferry::ir {
namespace {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

std::optional<uint64_t> evaluateBinary(Op op, unsigned bits, uint64_t a, uint64_t b) {
  int64_t signedA = signExtend(a, bits), signedB = signExtend(b, bits);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::UMulHi: return static_cast<uint64_t>(UInt128{a} * b >> bits);
    case Op::SMulHi: return static_cast<uint64_t>(Int128{signedA} * signedB >> bits);
    case Op::UDiv: return b ? std::optional(a / b) : std::nullopt;
    case Op::URem: return b ? std::optional(a % b) : std::nullopt;
    case Op::SDiv: return b ? std::optional(static_cast<uint64_t>(Int128{signedA} / signedB)) : std::nullopt;
    case Op::SRem: return b ? std::optional(static_cast<uint64_t>(Int128{signedA} % signedB)) : std::nullopt;
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::SMin: return std::min(signedA, signedB);
    case Op::SMax: return std::max(signedA, signedB);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return b < bits ? a << b : 0;
    case Op::LShr: return b < bits ? a >> b : 0;
    case Op::AShr: return signedA >> std::min<uint64_t>(b, bits - 1);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::ULt: return a < b;
    case Op::ULe: return a <= b;
    case Op::SLt: return signedA < signedB;
    case Op::SLe: return signedA <= signedB;
    default: return std::nullopt;
  }
}

std::optional<uint64_t> evaluateUnary(Op op, unsigned bits, uint64_t a) {
  switch (op) {
    case Op::Trunc:
    case Op::ZExt:
    case Op::Bitcast: return a;
    case Op::SExt: return signExtend(a, bits);
    case Op::Popcount: return std::popcount(a);
    case Op::Clz: return bits - std::bit_width(a);
    default: return std::nullopt;
  }
}

uint64_t boundWithin(const Function& function, Value value, unsigned depth) {
  uint64_t all = lowBits(value->type.bits());
  if (value->isConstant()) return value->immediate;
  if (value->op == Op::LocalId) {
    const uint32_t length = function.threadsInRow();
    return (value->immediate ? function.maxThreads / length : length) - 1;
  }
  if (depth == 0 || !value->type.isInteger()) return all;
  auto bound = [&](unsigned index) { return boundWithin(function, value->operands[index], depth - 1); };
  auto constantRight = [&] { return value->operands[1]->isConstant() ? value->operands[1]->immediate : 0; };
  switch (value->op) {
    case Op::And:
    case Op::UMin: return std::min(bound(0), bound(1));
    case Op::Or:
    case Op::Xor: return lowBits(std::bit_width(bound(0) | bound(1)));
    case Op::Add: return static_cast<uint64_t>(std::min<UInt128>(all, UInt128{bound(0)} + bound(1)));
    case Op::Mul: return static_cast<uint64_t>(std::min<UInt128>(all, UInt128{bound(0)} * bound(1)));
    case Op::Shl:
      return bound(1) < 64 ? static_cast<uint64_t>(std::min<UInt128>(all, UInt128{bound(0)} << bound(1))) : all;
    case Op::LShr: return constantRight() < 64 ? bound(0) >> constantRight() : 0;
    case Op::UDiv: return bound(0) / std::max<uint64_t>(constantRight(), 1);
    case Op::URem: return std::min(bound(0), constantRight() - 1);
    case Op::ZExt:
    case Op::Trunc: return std::min(all, bound(0));
    case Op::Popcount:
    case Op::Clz: return value->type.bits();
    case Op::Select: return std::max(bound(1), bound(2));
    default: return all;
  }
}

Value foldWithConstantRight(Function& function, Instruction& instruction) {
  Value a = instruction.operands[0], b = instruction.operands[1];
  uint64_t number = b->immediate, all = lowBits(a->type.bits());
  auto becomes = [&](Op op, Value left, uint64_t right) {
    instruction.op = op;
    instruction.operands = {left, function.constant(b->type, right)};
    return fold(function, instruction);
  };
  bool chained = a->op == instruction.op && a->operands.size() == 2 && a->operands[1]->isConstant();
  switch (instruction.op) {
    case Op::Sub: return becomes(Op::Add, a, -number);
    case Op::Add:
    case Op::Xor:
      if (chained) return becomes(a->op, a->operands[0], *evaluateBinary(a->op, 64, a->operands[1]->immediate, number));
      return number == 0 ? a : nullptr;
    case Op::Or: return number == 0 ? a : number == all ? b : nullptr;
    case Op::And:
      if (number == 0) return b;
      return (lowBits(std::bit_width(upperBound(function, a))) & ~number) == 0 ? a : nullptr;
    case Op::Mul: return number == 1 ? a : number == 0 ? b : nullptr;
    case Op::UDiv:
      if (number > upperBound(function, a)) return function.constant(a->type, 0);
      return number == 1 ? a : nullptr;
    case Op::URem:
      if (number == 1) return function.constant(a->type, 0);
      return number > upperBound(function, a) ? a : nullptr;
    case Op::Shl:
    case Op::LShr:
      if (number >= a->type.bits()) return function.constant(a->type, 0);
      return number == 0 ? a : nullptr;
    case Op::AShr: return number == 0 ? a : nullptr;
    default: return nullptr;
  }
}

// The value that Builder::concatenate put in the low or high half of `whole`, if it did.
Value halfOf(Value whole, Type half, bool high) {
  if (whole->op != Op::Or) return nullptr;
  Value low = whole->operands[0], shifted = whole->operands[1];
  if (shifted->op != Op::Shl || !shifted->operands[1]->is(half.bits())) return nullptr;
  auto narrow = [&](Value wide) { return wide->op == Op::ZExt && wide->operands[0]->type == half; };
  if (!narrow(low) || !narrow(shifted->operands[0])) return nullptr;
  return (high ? shifted->operands[0] : low)->operands[0];
}

Value foldConversion(Function& function, Instruction& instruction) {
  Value a = instruction.operands[0];
  if (a->type == instruction.type) return a;
  auto skipsOperand = [&](Op op) {
    instruction.op = op;
    instruction.operands[0] = a->operands[0];
    return fold(function, instruction);
  };
  if (a->op == instruction.op) return skipsOperand(a->op);
  if (instruction.op != Op::Trunc) return nullptr;
  if (a->op == Op::ZExt || a->op == Op::SExt) {
    return skipsOperand(a->operands[0]->type.bits() < instruction.type.bits() ? a->op : Op::Trunc);
  }
  bool high = a->op == Op::LShr && a->operands[1]->is(instruction.type.bits());
  return halfOf(high ? a->operands[0] : a, instruction.type, high);
}

Value foldVector(const Instruction& instruction) {
  Value source = instruction.operands[0]->op == Op::Extract ? instruction.operands[0]->operands[0] : nullptr;
  if (!source || source->type != instruction.type) return nullptr;
  for (size_t index = 0; index < instruction.operands.size(); ++index) {
    Value element = instruction.operands[index];
    if (element->op != Op::Extract || element->operands[0] != source || element->immediate != index) return nullptr;
  }
  return source;
}

// Only a value that comes by every edge is sure to dominate the block, so phi(x, undefined) is not folded to x.
Value foldPhi(Function& function, const Instruction& phi) {
  Value only = nullptr;
  for (Value operand : phi.operands) {
    if (operand == &phi || operand == only) continue;
    if (only) return nullptr;
    only = operand;
  }
  return only ? only : function.undefined(phi.type);
}

}  // namespace

std::optional<uint64_t> evaluate(const Instruction& instruction, std::span<const uint64_t> operands) {
  if (operands.empty() || instruction.type.isVector() || instruction.operands[0]->type.isVector()) return std::nullopt;
  unsigned bits = instruction.operands[0]->type.bits();
  std::optional<uint64_t> result;
  if (instruction.op == Op::Select) {
    result = operands[operands[0] ? 1 : 2];
  } else if (bits && operands.size() == 1) {
    result = evaluateUnary(instruction.op, bits, operands[0]);
  } else if (bits && operands.size() == 2) {
    result = evaluateBinary(instruction.op, bits, operands[0], operands[1]);
  }
  if (result) *result &= lowBits(instruction.type.bits());
  return result;
}

uint64_t upperBound(const Function& function, Value value) {
  constexpr unsigned kDepth = 4;
  return boundWithin(function, value, kDepth);
}

Value fold(Function& function, Instruction& instruction) {
  std::vector<Value>& operands = instruction.operands;
  if (instruction.op == Op::Phi) return foldPhi(function, instruction);
  if (operands.empty() || instruction.has(kReads | kEffects)) return nullptr;

  std::array<uint64_t, 3> numbers{};
  if (operands.size() <= numbers.size() && std::ranges::all_of(operands, &Instruction::isConstant)) {
    std::ranges::transform(operands, numbers.begin(), &Instruction::immediate);
    auto result = evaluate(instruction, std::span(numbers).first(operands.size()));
    if (result) return function.constant(instruction.type, *result);
  }
  if (instruction.has(kCommutative) && operands[0]->isConstant()) std::swap(operands[0], operands[1]);

  switch (instruction.op) {
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt:
    case Op::Bitcast: return foldConversion(function, instruction);
    case Op::Select:
      if (operands[0]->isConstant()) return operands[operands[0]->immediate ? 1 : 2];
      return operands[1] == operands[2] ? operands[1] : nullptr;
    case Op::Extract: return operands[0]->op == Op::Vector ? operands[0]->operands[instruction.immediate] : nullptr;
    case Op::Vector: return foldVector(instruction);
    default:
      return operands.size() == 2 && operands[1]->isConstant() ? foldWithConstantRight(function, instruction) : nullptr;
  }
}

}  // namespace ferry::ir
