// Loads, stores and fences.
#include "frontend/instructions/memory.h"

#include "frontend/lowering/frame.h"

namespace ferry::frontend {
namespace {

using ir::Order;
using ir::Scope;

Order orderOf(const Lowering& in, Order otherwise) {
  constexpr Order kOrders[] = {Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease,
                               Order::Sequential};
  int named = in.which({"relaxed", "acquire", "release", "acq_rel", "sc"});
  return named < 0 ? otherwise : kOrders[named];
}

Scope scopeOf(const Lowering& in) {
  return in.has("cta") ? Scope::Block : in.has("sys") ? Scope::System : Scope::Device;
}

ir::Type accessedType(const Lowering& in) {
  if (in.type().bits * in.vectorLength() > 128) in.unsupported("an access of more than 128 bits needs sm_100 or later");
  return in.type().held.vector(in.type().held.elements * in.vectorLength());
}

void lowerLoad(Lowering& in) {
  Place from = orderedPlace(in, 1, Order::Weak);
  from.access.invariant |= in.has("nc") || in.mnemonic() == "ldu";
  ir::Value value = in.load(accessedType(in), from.address, from.access);
  in.results(0, in.vectorLength() > 1 ? in.elements(value) : std::vector{value});
}

void lowerStore(Lowering& in) {
  Place to = orderedPlace(in, 0, Order::Weak);
  if (to.access.space == ir::Space::Param || to.access.invariant)
    in.invalid("constants and a kernel's parameters cannot be written");
  ir::Type type = accessedType(in);
  in.store(to.address, in.bitcast(type, in.vector(in.sources(1))), to.access);
}

void lowerFence(Lowering& in) {
  in.fence(orderOf(in, in.mnemonic() == "membar" ? Order::Sequential : Order::AcquireRelease), scopeOf(in));
}

// The policy is only ever a hint.
void lowerCreatePolicy(Lowering& in) { in.result(in.i64(0)); }

constexpr Rule kMemoryRules[] = {
    {"ld{.weak}{.global|<shared>|.local|.const|.param|.param::entry|.param::func}{.ca|.cg|.cs|.lu|.cv}{<eviction>}"
     "{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>",
     "=T+*, [], b64?", lowerLoad},
    {"ld.global.nc{.ca|.cg|.cs}{<eviction>}{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>", "=T+*, [], b64?", lowerLoad},
    {"ld.volatile{.global|<shared>|.local}{<prefetch>}{.v2|.v4}<data>", "=T+*, []", lowerLoad},
    {"ld{.mmio}(.relaxed|.acquire)<scope>{.global|<shared>}{<eviction>}{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>",
     "=T+*, [], b64?", lowerLoad},
    {"ldu{.global}{.v2|.v4}<data>", "=T+*, []", lowerLoad},
    {"st{.weak}{.global|<shared>|.local|.param|.param::func}{.wb|.cg|.cs|.wt}{<eviction>}{.L2::cache_hint}{.v2|.v4}<"
     "data>",
     "[], T+*, b64?", lowerStore},
    {"st.volatile{.global|<shared>|.local}{.v2|.v4}<data>", "[], T+*", lowerStore},
    {"st{.mmio}(.relaxed|.release)<scope>{.global|<shared>}{<eviction>}{.L2::cache_hint}{.v2|.v4}<data>",
     "[], T+*, b64?", lowerStore},
    {"fence{.sc|.acq_rel|.acquire|.release}<scope>", "", lowerFence},
    {"fence.proxy.alias", "", lowerFence},
    {"membar(.cta|.gl|.sys)", "", lowerFence},
    {"membar.proxy.alias", "", lowerFence},
    {"prefetch{.global|.local}(.L1|.L2|.L2::evict_last|.L2::evict_normal)", "[]", ignoreHint},
    {"prefetchu.L1", "[]", ignoreHint},
    {"applypriority{.global}.L2::evict_normal", "[], #", ignoreHint},
    {"discard{.global}.L2", "[], #", ignoreHint},
    {"createpolicy.fractional<priority>{<priority>}.b64", "=T, f32?", lowerCreatePolicy},
    {"createpolicy.range{.global}<priority>{<priority>}.b64", "=T, [], u32, u32", lowerCreatePolicy},
    {"createpolicy.cvt.L2.b64", "=T, T", lowerCreatePolicy},
};

}  // namespace

Place orderedPlace(Lowering& in, unsigned index, Order otherwise) {
  Place place = in.place(index);
  bool isVolatile = in.has("volatile") || in.has("cv");
  if (place.access.space == ir::Space::Local || place.access.space == ir::Space::Param || place.access.invariant)
    return place;
  place.access.lockFree = in.frame().isSystemCall();
  place.access.order = isVolatile ? Order::Relaxed : orderOf(in, otherwise);
  place.access.scope = isVolatile ? Scope::System : scopeOf(in);
  return place;
}

Rules memoryRules() { return kMemoryRules; }

}  // namespace ferry::frontend
