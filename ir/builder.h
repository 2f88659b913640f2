// Appends instructions to a block, folding what it can.
#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <span>
#include <vector>

#include "ir/function.h"

namespace ferry::ir {

// A value, or a number that takes the type of the operand beside it.
class Input {
 public:
  Input(Value value) : value_(value) {}
  template <std::integral T>
  Input(T number) : bits_(static_cast<uint64_t>(number)) {}

 private:
  friend class Builder;
  Value value_ = nullptr;
  uint64_t bits_ = 0;
};

class Builder {
 public:
  Builder(Function& function, Block* block) : function_(function), block_(block) {}

  Function& function() const { return function_; }
  Block* block() const { return block_; }
  void moveTo(Block* block) { block_ = block; }

  Value append(Instruction instruction);

  Value constant(Type type, uint64_t bits) { return function_.constant(type, bits); }
  Value boolean(bool value) { return constant(kBool, value); }
  Value i32(uint64_t value) { return constant(kI32, value); }
  Value i64(uint64_t value) { return constant(kI64, value); }
  Value real(Type type, double value);  // Rounded to nearest.

  // Any operation whose result's type follows from its operands'.
  Value unary(Op op, Value a);
  Value binary(Op op, Input a, Input b);
  Value add(Input a, Input b) { return binary(Op::Add, a, b); }
  Value sub(Input a, Input b) { return binary(Op::Sub, a, b); }
  Value mul(Input a, Input b) { return binary(Op::Mul, a, b); }
  Value bitAnd(Input a, Input b) { return binary(Op::And, a, b); }
  Value bitOr(Input a, Input b) { return binary(Op::Or, a, b); }
  Value bitXor(Input a, Input b) { return binary(Op::Xor, a, b); }
  Value bitNot(Value a) { return bitXor(a, -1); }  // Of a Bool too.
  Value shl(Value a, Input count) { return binary(Op::Shl, a, count); }
  Value lshr(Value a, Input count) { return binary(Op::LShr, a, count); }
  Value ashr(Value a, Input count) { return binary(Op::AShr, a, count); }
  Value eq(Input a, Input b) { return binary(Op::Eq, a, b); }
  Value ne(Input a, Input b) { return binary(Op::Ne, a, b); }
  Value ult(Input a, Input b) { return binary(Op::ULt, a, b); }
  Value slt(Input a, Input b) { return binary(Op::SLt, a, b); }
  Value isBitSet(Value bits, Value index) { return ne(bitAnd(lshr(bits, index), 1), 0); }
  Value select(Value condition, Input ifTrue, Input ifFalse);

  Value convert(Op op, Type type, Value a);
  Value bitcast(Type type, Value a) { return convert(Op::Bitcast, type, a); }
  Value asInteger(Value a) { return bitcast(integerOfBits(a->type.bits()), a); }
  // An integer or Bool, truncated or extended to any integer type.
  Value resize(Type type, Value a, bool isSigned = false);
  // The bits of `a` from `firstBit` on, as `type`.
  Value field(Type type, Value a, unsigned firstBit);
  // The bits of the parts side by side, the first lowest, as an integer.
  Value concatenate(std::span<const Value> parts);
  Value concatenate(Value low, Value high) { return concatenate({{low, high}}); }

  // A vector of one is the scalar itself.
  Value vector(std::span<const Value> elements);
  Value extract(Value vector, unsigned index);
  std::vector<Value> elements(Value vector);

  Value read(Variable variable);
  void write(Variable variable, Input value);
  Variable variable(Value initial);

  Value threadIndex();  // LocalId on axis 0.
  Value lane() { return bitAnd(threadIndex(), abi::kWarpSize - 1); }
  Value hidden(abi::Hidden which);
  Value slotAddress(uint32_t slot);
  Value threadsInBlock() { return mul(mul(blockSize(0), blockSize(1)), blockSize(2)); }
  Value blockSize(unsigned axis);
  Value toGeneric(Space space, Value address);
  Value inWindow(Space space, Value generic);  // Whether a generic address is of shared, or of local, memory.

  Value load(Type type, Value address, Access access);
  void store(Value address, Value value, Access access);
  Value atomic(AtomicOp op, Value address, Value value, Access access, Value expected = nullptr);
  // Replaces an i32 or i64 by `update` of it, in a loop of compare and exchange. Returns the old value.
  Value atomicUpdate(Type type, Value address, Access access, const std::function<Value(Value)>& update);
  void fence(Order order, Scope scope);

  // `kind` is one of the Call operations. `helper` must outlive the function; intern() makes such a name.
  Value call(const char* helper, Type result, std::vector<Value> arguments, Op kind = Op::Call);
  static const char* intern(std::string_view helper);

  // Optimisation barriers, from the cheapest on. Each keeps a back end from undoing what a pass has built.
  //
  // A zero that cannot be folded away. It is uniform, and may be hoisted and merged like any other value.
  Value opaqueZero() { return append({.op = Op::OpaqueZero, .type = kI32}); }
  // The same i32, whose value and origin are then unknown. It stays uniform if it was.
  Value disguise(Value value) { return bitXor(value, opaqueZero()); }
  // The same i32, of which nothing is then known, not even that it is uniform.
  Value opaque(Value value) { return call("ferry_opaque", kI32, {value}, Op::CallReading); }
  // Does nothing, but no code is merged or moved across it. The builder goes on in a new block.
  void codeMotionBarrier();

  Value shuffle(Value mask, Value value, Value lane);
  Value ballot(Value mask, Value predicate);
  Value allLanes() { return i32(-1); }
  Value activeMask() { return append({.op = Op::ActiveMask, .type = kI32}); }
  void barrier() { append({.op = Op::Barrier}); }

  // These end the block.
  void jump(Block* target);
  void branch(Value condition, Block* ifTrue, Block* ifFalse);
  void switchOn(Value index, std::vector<Block*> targets);
  void exit() { terminate(Op::Exit, {}, {}); }
  void exitAfterError() { terminate(Op::Trap, {}, {}); }

  // Structured control flow. The builder ends in the block that follows.
  void ifThen(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  // Repeats the body for as long as it returns true.
  void doWhile(const std::function<Value()>& body);

 private:
  Value valueOf(Input input, Type type);
  void terminate(Op op, std::vector<Value> operands, std::vector<Block*> successors);

  Function& function_;
  Block* block_;
};

}  // namespace ferry::ir
