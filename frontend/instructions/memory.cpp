// Loads, stores and fences.
#include "frontend/instructions/memory.h"

#include <algorithm>

#include "frontend/instructions/check.h"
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
  return in.has("cta") || in.has("cluster") ? Scope::Block : in.has("sys") ? Scope::System : Scope::Device;
}

ir::Type accessedType(const Lowering& in) {
  if (in.type().bits * in.vectorLength() > 128) in.invalid("only global memory has accesses of 256 bits");
  return in.type().held.vector(in.type().held.elements * in.vectorLength());
}

void lowerLoad(Lowering& in) {
  Place from = orderedPlace(in, 1, Order::Weak);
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

// An access of 256 bits is two of 128. Only its elements need be atomic.
template <class Access>
void forEachHalf(Lowering& in, Place place, Access access) {
  const unsigned count = in.vectorLength() / 2;
  for (unsigned first : {0U, count}) {
    access(place, first, count);
    place.access.offset += static_cast<int32_t>(count * in.type().bytes());
  }
}

void lowerWideLoad(Lowering& in) {
  Place from = orderedPlace(in, 1, Order::Weak);
  std::vector<ir::Value> values;
  forEachHalf(in, from, [&](const Place& half, unsigned, unsigned count) {
    for (ir::Value value : in.elements(in.load(in.type().held.vector(count), half.address, half.access)))
      values.push_back(value);
  });
  in.results(0, values);
}

// An element may be `_`, which is not written.
void lowerWideStore(Lowering& in) {
  const std::span<const ptx::Operand> elements = scalarsOf(in.operand(1));
  if (elements.size() != in.vectorLength()) in.invalid(format("it stores {} elements", in.vectorLength()));
  forEachHalf(in, orderedPlace(in, 0, Order::Weak), [&](Place to, unsigned first, unsigned count) {
    std::vector<ir::Value> values;
    for (const ptx::Operand& element : elements.subspan(first, count))
      values.push_back(element.kind == ptx::Operand::Kind::Sink ? nullptr : in.get(element, in.type()));
    if (!std::ranges::count(values, nullptr)) return in.store(to.address, in.vector(values), to.access);
    for (ir::Value value : values) {
      if (value) in.store(to.address, value, to.access);
      to.access.offset += static_cast<int32_t>(in.type().bytes());
    }
  });
}

void lowerFence(Lowering& in) {
  in.fence(orderOf(in, in.mnemonic() == "membar" ? Order::Sequential : Order::AcquireRelease), scopeOf(in));
}

// The policy is only ever a hint.
void lowerCreatePolicy(Lowering& in) { in.result(in.i64(0)); }

#define FERRY_WIDE_LOAD(shape)                                                                                      \
  "ld{.weak|.volatile|.relaxed|.acquire}{<scope>}{.global}{.nc}{.ca|.cg|.cs|.lu|.cv}{<eviction>}{<priority>}{.L2::" \
  "cache_hint}{<prefetch>}" shape
#define FERRY_WIDE_STORE(shape)                                                                                  \
  "st{.weak|.volatile|.relaxed|.release}{<scope>}{.global}{.wb|.cg|.cs|.wt}{<eviction>}{<priority>}{.L2::cache_" \
  "hint}" shape

constexpr Rule kMemoryRules[] = {
    // These come first, since the plain forms would match .v4 of 64 bits too.
    {FERRY_WIDE_LOAD(".v8(.b32|<int32>|.f32)"), "=T+*, [], b64?", lowerWideLoad, 100},
    {FERRY_WIDE_LOAD(".v4(.b64|.u64|.s64|.f64)"), "=T+*, [], b64?", lowerWideLoad, 100},
    {FERRY_WIDE_STORE(".v8(.b32|<int32>|.f32)"), "[], _, b64?", lowerWideStore, 100},
    {FERRY_WIDE_STORE(".v4(.b64|.u64|.s64|.f64)"), "[], _, b64?", lowerWideStore, 100},
    {"ld{.weak}{.global|<shared>|.local|.const|.param|.param::entry|.param::func}{.ca|.cg|.cs|.lu|.cv}{<eviction>}"
     "{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>",
     "=T+*, [], b64?", lowerLoad},
    {"ld.global.nc{.ca|.cg|.cs}{<eviction>}{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>", "=T+*, [], b64?", lowerLoad,
     32},
    {"ld.volatile{.global|<shared>|.local}{<prefetch>}{.v2|.v4}<data>", "=T+*, []", lowerLoad},
    {"ld{.mmio}(.relaxed|.acquire)<scope>{.global|<shared>}{<eviction>}{.L2::cache_hint}{<prefetch>}{.v2|.v4}<data>",
     "=T+*, [], b64?", lowerLoad, 70},
    {"ldu{.global}{.v2|.v4}<data>", "=T+*, []", lowerLoad, 20},
    {"st{.weak}{.global|<shared>|.local|.param|.param::func}{.wb|.cg|.cs|.wt}{<eviction>}{.L2::cache_hint}{.v2|.v4}<"
     "data>",
     "[], T+*, b64?", lowerStore},
    {"st.volatile{.global|<shared>|.local}{.v2|.v4}<data>", "[], T+*", lowerStore},
    {"st{.mmio}(.relaxed|.release)<scope>{.global|<shared>}{<eviction>}{.L2::cache_hint}{.v2|.v4}<data>",
     "[], T+*, b64?", lowerStore, 70},
    {"st.async{.mmio}.release(.gpu|.sys|.cluster){.global}<data>", "[], T+", lowerStore, 100},
    {"fence{.sc|.acq_rel|.acquire|.release}<scope>", "", lowerFence, 70},
    {"fence(.acquire|.release)(.sync_restrict::shared::cta|.sync_restrict::shared::cluster).cluster", "", lowerFence,
     90},
    {"fence.mbarrier_init.release.cluster", "", lowerFence, 90},
    // A thread does its asynchronous copies itself, so they have no proxy of their own.
    {"fence.proxy.async{.global|<shared>}", "", ignoreHint, 90},
    {"fence.proxy.async::generic(.acquire|.release)(.sync_restrict::shared::cta|.sync_restrict::shared::cluster)."
     "cluster",
     "", lowerFence, 90},
    {"fence.proxy.alias", "", lowerFence, 70},
    {"membar(.cta|.gl|.sys)", "", lowerFence},
    {"membar.proxy.alias", "", lowerFence, 60},
    {"prefetch{.global|.local}(.L1|.L2|.L2::evict_last|.L2::evict_normal)", "[]", ignoreHint, 20},
    {"prefetch{.const|.param}.tensormap", "[]", ignoreHint, 90},
    {"prefetchu.L1", "[]", ignoreHint, 20},
    {"applypriority{.global}.L2::evict_normal", "[], #", ignoreHint, 80},
    {"discard{.global}.L2", "[], #", ignoreHint, 80},
    {"createpolicy.fractional<priority>{<priority>}.b64", "=T, f32?", lowerCreatePolicy, 80},
    {"createpolicy.range{.global}<priority>{<priority>}.b64", "=T, [], u32, u32", lowerCreatePolicy, 80},
    {"createpolicy.cvt.L2.b64", "=T, T", lowerCreatePolicy, 80},
};

#undef FERRY_WIDE_LOAD
#undef FERRY_WIDE_STORE

}  // namespace

Place orderedPlace(Lowering& in, unsigned index, Order otherwise) {
  Place place = in.place(index);
  // PTX calls the cache operators hints, but these pass L1 on NVIDIA's GPUs, and programs count on that. Before 2.1,
  // CUB waits for another block with `ld.cg`.
  bool isVolatile = in.has("volatile") || in.has("cv") || in.has("wt");
  if (in.has("nc") && (isVolatile || orderOf(in, otherwise) != Order::Weak)) in.invalid("`.nc` is only for weak loads");
  place.access.invariant |= in.has("nc") || in.mnemonic() == "ldu";
  if (in.has("cg") && place.access.space != ir::Space::Shared) otherwise = Order::Relaxed;
  if (place.access.space == ir::Space::Local || place.access.space == ir::Space::Param || place.access.invariant)
    return place;
  place.access.lockFree = in.frame().isSystemCall();
  place.access.order = isVolatile ? Order::Relaxed : orderOf(in, otherwise);
  place.access.scope = isVolatile ? Scope::System : scopeOf(in);
  return place;
}

Rules memoryRules() { return kMemoryRules; }

}  // namespace ferry::frontend
