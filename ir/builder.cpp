#include "ir/builder.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>
#include <unordered_set>

#include "ir/fold.h"

namespace ferry::ir {

Value Builder::append(Instruction instruction) {
  if (Value known = fold(function_, instruction)) return known;
  instruction.block = block_;
  return block_->instructions.emplace_back(function_.create(std::move(instruction)));
}

Value Builder::real(Type type, double value) {
  if (type == kF64) return constant(type, std::bit_cast<uint64_t>(value));
  if (type == kF32) return constant(type, std::bit_cast<uint32_t>(static_cast<float>(value)));
  return constant(type, std::bit_cast<uint16_t>(static_cast<_Float16>(value)));
}

Value Builder::valueOf(Input input, Type type) { return input.value_ ? input.value_ : constant(type, input.bits_); }

Value Builder::unary(Op op, Value a) { return append({.op = op, .type = a->type, .operands = {a}}); }

Value Builder::binary(Op op, Input a, Input b) {
  Typing typing = infoOf(op).typing;
  Type type = a.value_ ? a.value_->type : b.value_ ? b.value_->type : kI32;
  Value right = typing == Typing::Shift ? resize(kI32, valueOf(b, kI32)) : valueOf(b, type);
  bool compares = typing == Typing::IntCompare || typing == Typing::FloatCompare;
  return append({.op = op, .type = compares ? kBool : type, .operands = {valueOf(a, type), right}});
}

Value Builder::select(Value condition, Input ifTrue, Input ifFalse) {
  Type type = ifTrue.value_ ? ifTrue.value_->type : ifFalse.value_ ? ifFalse.value_->type : kI32;
  return append(
      {.op = Op::Select, .type = type, .operands = {condition, valueOf(ifTrue, type), valueOf(ifFalse, type)}});
}

Value Builder::convert(Op op, Type type, Value a) { return append({.op = op, .type = type, .operands = {a}}); }

Value Builder::resize(Type type, Value a, bool isSigned) {
  if (a->type == type) return a;
  if (a->type == kBool) return select(a, constant(type, isSigned ? -1 : 1), 0);
  return convert(type.bits() < a->type.bits() ? Op::Trunc : isSigned ? Op::SExt : Op::ZExt, type, a);
}

Value Builder::field(Type type, Value a, unsigned firstBit) {
  if (type.bits() == a->type.bits()) return bitcast(type, a);
  if (!a->type.isVector()) return bitcast(type, resize(integerOfBits(type.bits()), lshr(asInteger(a), firstBit)));
  unsigned elementBits = a->type.element().bits();
  if (type.bits() <= elementBits) return field(type, extract(a, firstBit / elementBits), firstBit % elementBits);
  std::vector<Value> parts;
  for (unsigned bit = 0; bit < type.bits(); bit += elementBits)
    parts.push_back(extract(a, (firstBit + bit) / elementBits));
  return bitcast(type, concatenate(parts));
}

Value Builder::concatenate(std::span<const Value> parts) {
  unsigned bits = 0;
  for (Value part : parts) bits += part->type.bits();
  if (bits > 64) {
    size_t half = parts.size() / 2;
    return parts.size() == 1 ? asInteger(parts[0])
                             : vector({{concatenate(parts.first(half)), concatenate(parts.subspan(half))}});
  }
  Type type = integerOfBits(bits);
  Value whole = constant(type, 0);
  unsigned position = 0;
  for (Value part : parts) {
    whole = bitOr(whole, shl(resize(type, asInteger(part)), position));
    position += part->type.bits();
  }
  return whole;
}

Value Builder::vector(std::span<const Value> elements) {
  if (elements.size() == 1) return elements[0];
  Type type = elements[0]->type.vector(elements.size());
  return append({.op = Op::Vector, .type = type, .operands = {elements.begin(), elements.end()}});
}

Value Builder::extract(Value vector, unsigned index) {
  if (!vector->type.isVector()) return vector;
  return append({.op = Op::Extract, .type = vector->type.element(), .immediate = index, .operands = {vector}});
}

std::vector<Value> Builder::elements(Value vector) {
  std::vector<Value> result;
  for (unsigned index = 0; index < vector->type.elements; ++index) result.push_back(extract(vector, index));
  return result;
}

Value Builder::read(Variable variable) {
  auto index = static_cast<uint32_t>(variable);
  return append({.op = Op::Read, .type = function_.variables[index], .immediate = index});
}

void Builder::write(Variable variable, Input value) {
  auto index = static_cast<uint32_t>(variable);
  append({.op = Op::Write, .immediate = index, .operands = {valueOf(value, function_.variables[index])}});
}

Variable Builder::variable(Value initial) {
  Variable result = function_.addVariable(initial->type);
  write(result, initial);
  return result;
}

Value Builder::threadIndex() { return append({.op = Op::LocalId, .type = kI32}); }

Value Builder::hidden(abi::Hidden which) {
  return append({.op = Op::Hidden, .type = kI64, .immediate = static_cast<uint64_t>(which)});
}

Value Builder::slotAddress(uint32_t slot) { return append({.op = Op::SlotAddress, .type = kI32, .immediate = slot}); }

Value Builder::blockSize(unsigned axis) {
  if (function_.blockShape) return i32((*function_.blockShape)[axis]);
  constexpr abi::Hidden kAxes[] = {abi::Hidden::BlockX, abi::Hidden::BlockY, abi::Hidden::BlockZ};
  return resize(kI32, hidden(kAxes[axis]));
}

Value Builder::toGeneric(Space space, Value address) {
  if (space == Space::Global || space == Space::Generic) return address;
  return append({.op = Op::ToGeneric, .type = kI64, .access = {.space = space}, .operands = {address}});
}

Value Builder::inWindow(Space space, Value generic) {
  return eq(field(kI32, generic, 32), (space == Space::Shared ? kSharedWindow : kLocalWindow) >> 32);
}

Value Builder::load(Type type, Value address, Access access) {
  return append({.op = Op::Load, .type = type, .access = access, .operands = {address}});
}

void Builder::store(Value address, Value value, Access access) {
  append({.op = Op::Store, .access = access, .operands = {address, value}});
}

Value Builder::atomic(AtomicOp op, Value address, Value value, Access access, Value expected) {
  std::vector<Value> operands{address, value};
  if (expected) operands.push_back(expected);
  access.order = std::max(access.order, Order::Relaxed);
  return append({.op = Op::Atomic,
                 .type = value->type,
                 .access = access,
                 .immediate = static_cast<uint64_t>(op),
                 .operands = std::move(operands)});
}

Value Builder::atomicUpdate(Type type, Value address, Access access, const std::function<Value(Value)>& update) {
  Access relaxed = access;
  relaxed.order = Order::Relaxed;
  Variable seen = variable(load(type, address, relaxed));
  doWhile([&] {
    Value guess = read(seen);
    Value found = atomic(AtomicOp::CompareExchange, address, update(guess), access, guess);
    write(seen, found);
    return ne(found, guess);
  });
  return read(seen);
}

void Builder::fence(Order order, Scope scope) { append({.op = Op::Fence, .access = {.order = order, .scope = scope}}); }

Value Builder::call(const char* helper, Type result, std::vector<Value> arguments, Op kind) {
  return append({.op = kind, .type = result, .callee = helper, .operands = std::move(arguments)});
}

const char* Builder::intern(std::string_view helper) {
  static std::mutex mutex;
  static std::set<std::string, std::less<>> names;
  std::lock_guard lock(mutex);
  return names.emplace(helper).first->c_str();
}

// A store under a condition that never holds: a grid is at most 65,535 blocks deep. Each has a condition of its own,
// or the compiler would join them.
void Builder::codeMotionBarrier() {
  constexpr uint32_t kBeyondAnyGrid = 1 << abi::kBitsOfBlockIndexZ;
  Value depth = append({.op = Op::BlockIndex, .type = kI32, .immediate = 2});
  ifThen(eq(depth, kBeyondAnyGrid + function_.instructionCount()), [&] { store(resize(kI64, depth), depth, {}); });
}

Value Builder::shuffle(Value mask, Value value, Value lane) {
  return bitcast(value->type, append({.op = Op::Shuffle, .type = kI32, .operands = {mask, asInteger(value), lane}}));
}

Value Builder::ballot(Value mask, Value predicate) {
  return append({.op = Op::Ballot, .type = kI32, .operands = {mask, predicate}});
}

void Builder::terminate(Op op, std::vector<Value> operands, std::vector<Block*> successors) {
  append({.op = op, .operands = std::move(operands)});
  block_->successors = std::move(successors);
}

void Builder::jump(Block* target) { terminate(Op::Jump, {}, {target}); }

void Builder::branch(Value condition, Block* ifTrue, Block* ifFalse) {
  if (ifTrue == ifFalse) return jump(ifTrue);
  terminate(Op::Branch, {condition}, {ifTrue, ifFalse});
}

void Builder::switchOn(Value index, std::vector<Block*> targets) {
  if (targets.size() == 1) return jump(targets[0]);
  std::unordered_set<Block*> seen;
  for (Block*& target : targets) {
    if (seen.insert(target).second) continue;
    Block* detour = function_.addBlock();
    Builder(function_, detour).jump(target);
    target = detour;
  }
  terminate(Op::Switch, {index}, std::move(targets));
}

void Builder::ifThen(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  if (condition->isConstant()) {
    if (const auto& arm = condition->immediate ? then : otherwise) arm();
    return;
  }
  Block *first = function_.addBlock(), *join = function_.addBlock();
  Block* second = otherwise ? function_.addBlock() : join;
  branch(condition, first, second);
  auto fill = [&](Block* block, const std::function<void()>& arm) {
    moveTo(block);
    arm();
    jump(join);
  };
  fill(first, then);
  if (otherwise) fill(second, otherwise);
  moveTo(join);
}

void Builder::doWhile(const std::function<Value()>& body) {
  Block *header = function_.addBlock(), *after = function_.addBlock();
  jump(header);
  moveTo(header);
  branch(body(), header, after);
  moveTo(after);
}

}  // namespace ferry::ir
