// Bulk copies and reductions, and the other operations that report to an mbarrier. The thread that starts one does it
// at once, so a group is complete when it is committed.
#include "frontend/instructions/atomic.h"
#include "frontend/instructions/mbarrier.h"

namespace ferry::frontend {
namespace {

using ir::Value;

constexpr ir::Type kChunk = ir::kI32.vector(4);  // Addresses and sizes are multiples of it.
enum BulkOperand : uint8_t { kTarget, kSource, kBytes, kMbarrier, kBlocks };

void forEachOffset(Lowering& in, Value bytes, unsigned step, const std::function<void(Value)>& body) {
  ir::Variable offset = in.variable(in.i32(0));
  in.ifThen(in.ne(bytes, 0), [&] {
    in.doWhile([&] {
      body(in.read(offset));
      in.write(offset, in.add(in.read(offset), step));
      return in.ult(in.read(offset), bytes);
    });
  });
}

Place advance(Lowering& in, const Place& place, Value offset) {
  return {in.add(place.address, in.resize(place.address->type, offset)), place.access};
}

// .cp_mask has a bit for each byte of a chunk.
void storeMasked(Lowering& in, const Place& to, Value chunk, Value mask) {
  for (unsigned byte = 0; byte < kChunk.bytes(); ++byte) {
    in.ifThen(in.isBitSet(mask, in.i32(byte)), [&] {
      const Place at = advance(in, to, in.i32(byte));
      in.store(at.address, in.field(ir::kI8, in.extract(chunk, byte / 4), 8 * (byte % 4)), at.access);
    });
  }
}

Value maskOperand(Lowering& in, unsigned index) {
  if (index >= in.operandCount()) in.invalid("a mask is missing");
  return in.resize(ir::kI32, in.get(in.operand(index), *ptx::findType("b16")));
}

void transfer(Lowering& in, Place to, const Place& from, Value bytes) {
  const bool reduces = in.has("reduce");
  const ir::Type unit = reduces ? in.type().held : kChunk;
  if (reduces) to.access.order = ir::Order::Relaxed;
  if (reduces) to.access.scope = to.access.space == ir::Space::Shared ? ir::Scope::Block : ir::Scope::Device;
  Value byteMask = in.has("cp_mask") ? maskOperand(in, kBytes + 1 + in.has("L2::cache_hint")) : nullptr;
  forEachOffset(in, bytes, unit.bytes(), [&](Value offset) {
    const Place source = advance(in, from, offset), target = advance(in, to, offset);
    Value data = in.load(unit, source.address, source.access);
    if (reduces) {
      applyAtomically(in, target, data);
    } else if (byteMask) {
      storeMasked(in, target, data, byteMask);
    } else {
      in.store(target.address, data, target.access);
    }
  });
}

void lowerBulkToGlobal(Lowering& in) {
  const Place to = in.place(kTarget, "global"), from = in.place(kSource, "shared");
  transfer(in, to, from, in.source(kBytes));
}

void lowerBulkToShared(Lowering& in) {
  const Place to = in.place(kTarget, "shared"), from = in.place(kSource, in.has("global") ? "global" : "shared");
  Value bytes = in.source(kBytes);
  Value isWanted = in.has("multicast::cluster") ? in.isBitSet(maskOperand(in, kBlocks), in.i32(0)) : in.boolean(true);
  in.ifThen(isWanted, [&] {
    transfer(in, to, from, bytes);
    completeBytes(in, kMbarrier, bytes);
  });
}

void lowerBulkClear(Lowering& in) {
  if (in.number(2) != 0) in.invalid("the value must be 0");
  const Place to = in.place(0, "shared");
  forEachOffset(in, in.resize(ir::kI32, in.source(1)), ir::kI64.bytes(), [&](Value offset) {
    const Place at = advance(in, to, offset);
    in.store(at.address, in.i64(0), at.access);
  });
}

void lowerSignalledStore(Lowering& in) {
  const Place to = in.place(0, "shared");
  Value data = in.vector(in.sources(1));
  in.store(to.address, data, to.access);
  completeBytes(in, 2, in.i32(data->type.bytes()));
}

void lowerSignalledReduction(Lowering& in) {
  Place to = in.place(0, "shared");
  to.access.order = ir::Order::Relaxed;
  to.access.scope = ir::Scope::Block;
  applyAtomically(in, to, in.source(1));
  completeBytes(in, 2, in.i32(in.type().bytes()));
}

#define FERRY_TO_GLOBAL(rest) "cp.reduce.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}" rest
#define FERRY_TO_SHARED(rest) "cp.reduce.async.bulk.shared::cluster.shared::cta<signalled>" rest
#define FERRY_SIGNALLED(rest) "red.async.relaxed.cluster{.shared::cluster}<signalled>" rest

constexpr std::string_view kToGlobal = "[], [], u32, b64?", kToShared = "[], [], u32, []";

constexpr Rule kBulkRules[] = {
    {"cp.async.bulk(.shared::cta|.shared::cluster).global<signalled>{.L2::cache_hint}", "[], [], u32, [], b64?",
     lowerBulkToShared, 90},
    {"cp.async.bulk.shared::cluster.global<signalled>.multicast::cluster{.L2::cache_hint}",
     "[], [], u32, [], b16, b64?", lowerBulkToShared, 90},
    {"cp.async.bulk.shared::cluster.shared::cta<signalled>", kToShared, lowerBulkToShared, 90},
    {"cp.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}", kToGlobal, lowerBulkToGlobal, 90},
    {"cp.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}.cp_mask", "[], [], u32, _, _?", lowerBulkToGlobal,
     100},
    {FERRY_TO_GLOBAL("(.and|.or|.xor)(.b32|.b64)"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_GLOBAL("(.add|.min|.max)<word>"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_GLOBAL("(.inc|.dec).u32"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_GLOBAL(".add(.f32|.f64)"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_GLOBAL(".add.noftz(.f16|.bf16)"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_GLOBAL("(.min|.max)(.f16|.bf16)"), kToGlobal, lowerBulkToGlobal, 90},
    {FERRY_TO_SHARED("(.and|.or|.xor).b32"), kToShared, lowerBulkToShared, 90},
    {FERRY_TO_SHARED("(.add|.min|.max)<int32>"), kToShared, lowerBulkToShared, 90},
    {FERRY_TO_SHARED("(.inc|.dec).u32"), kToShared, lowerBulkToShared, 90},
    {FERRY_TO_SHARED(".add.u64"), kToShared, lowerBulkToShared, 90},
    {"cp.async.bulk.prefetch.L2.global{.L2::cache_hint}", "[], u32, b64?", ignoreHint, 90},
    {"cp.async.bulk.commit_group", "", ignoreHint, 90},
    {"cp.async.bulk.wait_group{.read}", "#", ignoreHint, 90},
    {"st.bulk{.weak}{.shared::cta}", "[], u32+, #", lowerBulkClear, 100},
    {"st.async{.weak}{.cluster}{.shared::cluster}<signalled>{.v2|.v4}(.b32|.b64|<word>|.f32|.f64)", "[], T*, []",
     lowerSignalledStore, 90},
    {FERRY_SIGNALLED("(.and|.or|.xor).b32"), "[], T, []", lowerSignalledReduction, 90},
    {FERRY_SIGNALLED("(.min|.max)<int32>"), "[], T, []", lowerSignalledReduction, 90},
    {FERRY_SIGNALLED("(.inc|.dec).u32"), "[], T, []", lowerSignalledReduction, 90},
    {FERRY_SIGNALLED(".add<word>"), "[], T, []", lowerSignalledReduction, 90},
};

#undef FERRY_TO_GLOBAL
#undef FERRY_TO_SHARED
#undef FERRY_SIGNALLED

}  // namespace

Rules bulkRules() { return kBulkRules; }

}  // namespace ferry::frontend
