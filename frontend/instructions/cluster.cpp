// Clusters, each of which is one block: so its only rank is 0, and its shared memory is the block's own.
#include "frontend/instructions/mbarrier.h"
#include "frontend/lowering/kernel_lowering.h"

namespace ferry::frontend {
namespace {

// A request to take over a cluster that has not started may always fail, and here it does. Its answer is opaque.
void lowerTryCancel(Lowering& in) {
  constexpr ir::Type kAnswer = ir::kI32.vector(4);
  const Place answer = in.place(0, "shared");
  in.store(answer.address, in.constant(kAnswer, 0), answer.access);
  completeBytes(in, 1, in.i32(kAnswer.bytes()));
}

void giveZeros(Lowering& in) { in.results(0, std::vector(in.vectorLength(), in.constant(in.type().held, 0))); }

constexpr Rule kClusterRules[] = {
    {"barrier.cluster.arrive{.release|.relaxed}{.aligned}", "",
     [](Lowering& in) { in.frame().kernel().clusterBarrier().arrive(in); }, 90},
    {"barrier.cluster.wait{.acquire}{.aligned}", "",
     [](Lowering& in) { in.frame().kernel().clusterBarrier().wait(in); }, 90},
    {"mapa{.shared::cluster}(.u32|.u64)", "=T, T, u32", [](Lowering& in) { in.result(in.source(1)); }, 90},
    {"getctarank{.shared::cluster}(.u32|.u64)", "=u32, T", [](Lowering& in) { in.result(in.i32(0)); }, 90},
    {"clusterlaunchcontrol.try_cancel.async{.shared::cta}<signalled>{.multicast::cluster::all}.b128", "[], []",
     lowerTryCancel, 100},
    {"clusterlaunchcontrol.query_cancel.is_canceled.pred.b128", "=T, U", giveZeros, 100},
    {"clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128", "=T*, U", giveZeros, 100},
    {"clusterlaunchcontrol.query_cancel(.get_first_ctaid::x|.get_first_ctaid::y|.get_first_ctaid::z).b32.b128", "=T, U",
     giveZeros, 100},
};

}  // namespace

Rules clusterRules() { return kClusterRules; }

}  // namespace ferry::frontend
