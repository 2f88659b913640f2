// atom and red. What the IR has no operation for becomes a loop of compare and exchange.
#include "frontend/instructions/atomic.h"

#include <utility>

#include "frontend/instructions/memory.h"
#include "frontend/instructions/reals.h"

namespace ferry::frontend {
namespace {

using ir::AtomicOp;
using ir::Op;
using ir::Value;
using Update = std::function<Value(Value)>;

// A 16-bit value is updated through the 32-bit word that holds it.
Value updateAtomically(Lowering& in, Place place, ir::Type type, const Update& update) {
  auto onBits = [&](Value old) { return in.asInteger(update(in.bitcast(type, old))); };
  if (type.bits() != 16) return in.atomicUpdate(ir::integerOfBits(type.bits()), place.address, place.access, onBits);
  Value address = in.add(place.address, std::exchange(place.access.offset, 0));
  Value shift = in.shl(in.bitAnd(in.resize(ir::kI32, address), 2), 3);
  auto halfIn = [&](Value word) { return in.resize(ir::kI16, in.lshr(word, shift)); };
  return halfIn(in.atomicUpdate(ir::kI32, in.bitAnd(address, -4), place.access, [&](Value word) {
    Value old = halfIn(word);
    return in.bitXor(word, in.shl(in.resize(ir::kI32, in.bitXor(old, onBits(old))), shift));
  }));
}

// In global memory NVIDIA's f32 addition flushes subnormals. That cannot change a sum with an operand of
// kLargeEnough or more, so only smaller ones need a loop.
Value addF32Atomically(Lowering& in, const Place& place, Value value) {
  constexpr double kLargeEnough = 0x1p-100;
  auto native = [&] { return in.atomic(AtomicOp::FAdd, place.address, value, place.access); };
  if (place.access.space == ir::Space::Shared) return native();
  Value needsCare = in.binary(Op::FLt, in.unary(Op::FAbs, value), in.real(ir::kF32, kLargeEnough));
  if (place.access.space == ir::Space::Generic)
    needsCare = in.bitAnd(needsCare, in.bitNot(in.inWindow(ir::Space::Shared, place.address)));
  auto flushingSum = [&](Value old) {
    return in.append({.op = Op::FAdd, .type = ir::kF32, .flushes = true, .operands = {old, value}});
  };
  ir::Variable old = in.function().addVariable(ir::kF32);
  in.ifThen(
      needsCare, [&] { in.write(old, in.bitcast(ir::kF32, updateAtomically(in, place, ir::kF32, flushingSum))); },
      [&] { in.write(old, native()); });
  return in.read(old);
}

Value updateFloatAtomically(Lowering& in, const Place& place, Value value) {
  if (in.type() == "f32") return addF32Atomically(in, place, value);
  const Reals reals(in, in.type());
  auto combine = [&](Value a, Value b) {
    if (in.has("add")) return reals.roundToFormat(in.binary(Op::FAdd, a, b));
    return reals.call(in.has("min") ? "min" : "max", {a, b});
  };
  return updateAtomically(in, place, value->type, [&](Value old) {
    std::vector<Value> results;
    for (unsigned element = 0; element < reals.count(); ++element) {
      Value a = reals.decode(old, element);
      results.push_back(reals.encode(combine(a, reals.decode(value, element))));
    }
    return results.size() == 1 ? results[0] : in.concatenate(results);
  });
}

Place atomicPlace(Lowering& in, unsigned operand) {
  Place place = orderedPlace(in, operand, ir::Order::Relaxed);
  if (place.access.order == ir::Order::Weak) in.invalid("an atomic needs global or shared memory");
  return place;
}

void lowerCompareAndSwap(Lowering& in) {
  const Place place = atomicPlace(in, 1);
  Value expected = in.source(2), replacement = in.source(3);
  if (in.type().bits != 16)
    return in.result(in.atomic(AtomicOp::CompareExchange, place.address, replacement, place.access, expected));
  in.result(updateAtomically(in, place, expected->type,
                             [&](Value old) { return in.select(in.eq(old, expected), replacement, old); }));
}

// Each element of a vector is atomic by itself.
void lowerAtomic(Lowering& in) {
  const bool returns = in.mnemonic() == "atom";
  Place place = atomicPlace(in, returns);
  std::vector<Value> values = in.sources(returns + 1);
  for (Value& value : values) {
    value = applyAtomically(in, place, value);
    place.access.offset += static_cast<int32_t>(in.type().bytes());
  }
  if (returns) in.results(0, values);
}

void refuseWideAtomic(Lowering& in) { in.unsupported("Intel's and AMD's GPUs have no atomics of 128 bits"); }

#define FERRY_ATOM(rest) "atom{<order>}{<scope>}{.global|<shared>}{.L2::cache_hint}" rest
#define FERRY_RED(rest) "red{.relaxed|.release}{<scope>}{.global|<shared>}{.L2::cache_hint}" rest

constexpr Rule kAtomicRules[] = {
    {FERRY_ATOM("(.and|.or|.xor|.exch)(.b32|.b64)"), "=T, [], T, b64?", lowerAtomic, 11},
    {FERRY_ATOM(".cas<bits>"), "=T, [], T, T", lowerCompareAndSwap, 11},
    {FERRY_ATOM("(.add|.min|.max)<word>"), "=T, [], T, b64?", lowerAtomic, 11},
    {FERRY_ATOM("(.inc|.dec).u32"), "=T, [], T, b64?", lowerAtomic, 11},
    {FERRY_ATOM(".add(.f32|.f64)"), "=T, [], T, b64?", lowerAtomic, 20},
    {FERRY_ATOM(".add.noftz(.f16|.f16x2)"), "=T, [], T, b64?", lowerAtomic, 60},
    {FERRY_ATOM(".add.noftz<bfloat>"), "=T, [], T, b64?", lowerAtomic, 90},
    {FERRY_ATOM(".add(.v2|.v4).f32"), "=T*, [], T*, b64?", lowerAtomic, 90},
    {FERRY_ATOM("(.add|.min|.max).noftz(.v2|.v4|.v8)(<half>|<bfloat>)"), "=T*, [], T*, b64?", lowerAtomic, 90},
    {FERRY_ATOM("(.cas|.exch).b128"), "=T, [], T, _?", refuseWideAtomic, 90},
    {FERRY_RED("(.and|.or|.xor)(.b32|.b64)"), "[], T, b64?", lowerAtomic, 11},
    {FERRY_RED("(.add|.min|.max)<word>"), "[], T, b64?", lowerAtomic, 11},
    {FERRY_RED("(.inc|.dec).u32"), "[], T, b64?", lowerAtomic, 11},
    {FERRY_RED(".add(.f32|.f64)"), "[], T, b64?", lowerAtomic, 20},
    {FERRY_RED(".add.noftz(.f16|.f16x2)"), "[], T, b64?", lowerAtomic, 60},
    {FERRY_RED(".add.noftz<bfloat>"), "[], T, b64?", lowerAtomic, 90},
    {FERRY_RED(".add(.v2|.v4).f32"), "[], T*, b64?", lowerAtomic, 90},
    {FERRY_RED("(.add|.min|.max).noftz(.v2|.v4|.v8)(<half>|<bfloat>)"), "[], T*, b64?", lowerAtomic, 90},
    {"red.async{.mmio}.release(.gpu|.sys|.cluster){.global}.add<word>", "[], T", lowerAtomic, 100},
};

#undef FERRY_ATOM
#undef FERRY_RED

}  // namespace

Value applyAtomically(Lowering& in, const Place& place, Value value) {
  if (in.type().isFloat()) return updateFloatAtomically(in, place, value);
  if (in.has("inc") || in.has("dec")) {
    return updateAtomically(in, place, value->type, [&](Value old) {
      Value next = in.add(old, in.has("inc") ? 1 : -1);
      return in.has("inc") ? in.select(in.ult(old, value), next, 0) : in.binary(Op::UMin, next, value);
    });
  }
  bool isSigned = in.type().isSigned();
  const AtomicOp ops[] = {AtomicOp::Add,
                          AtomicOp::And,
                          AtomicOp::Or,
                          AtomicOp::Xor,
                          AtomicOp::Exchange,
                          isSigned ? AtomicOp::SMin : AtomicOp::UMin,
                          isSigned ? AtomicOp::SMax : AtomicOp::UMax};
  return in.atomic(ops[in.which({"add", "and", "or", "xor", "exch", "min", "max"})], place.address, value,
                   place.access);
}

Rules atomicRules() { return kAtomicRules; }

}  // namespace ferry::frontend
