#include "frontend/ptx/special_registers.h"

#include <map>
#include <string>

namespace ferry::frontend::ptx {

std::optional<Special> findSpecial(std::string_view name) {
  using enum Special;
  static const auto kNames = [] {
    std::map<std::string, Special, std::less<>> names{{"%tid", Tid},
                                                      {"%ntid", NTid},
                                                      {"%ctaid", CtaId},
                                                      {"%nctaid", NCtaId},
                                                      {"%laneid", LaneId},
                                                      {"%warpid", WarpId},
                                                      {"%nwarpid", NWarpId},
                                                      {"%smid", SmId},
                                                      {"%nsmid", One},
                                                      {"%gridid", GridId},
                                                      {"%lanemask_eq", LaneMaskEq},
                                                      {"%lanemask_le", LaneMaskLe},
                                                      {"%lanemask_lt", LaneMaskLt},
                                                      {"%lanemask_ge", LaneMaskGe},
                                                      {"%lanemask_gt", LaneMaskGt},
                                                      {"%clock", Clock},
                                                      {"%clock64", Clock},
                                                      {"%clock_hi", ClockHigh},
                                                      {"%globaltimer", Timer},
                                                      {"%globaltimer_lo", Timer},
                                                      {"%globaltimer_hi", TimerHigh},
                                                      {"%dynamic_smem_size", DynamicSharedSize},
                                                      {"%total_smem_size", TotalSharedSize},
                                                      {"%envreg1", WorkspaceHigh},
                                                      {"%envreg2", WorkspaceLow},
                                                      {"%ferry_status", Status},
                                                      {"%ferry_output", Output},
                                                      {"%ferry_heap", Heap},
                                                      {"%ferry_children", Children}};
    for (int i = 0; i < 32; ++i) names.emplace("%envreg" + std::to_string(i), Zero);
    for (int i = 0; i < 8; ++i) {
      for (const char* width : {"", "_64"}) names.emplace("%pm" + std::to_string(i) + width, Zero);
    }
    for (const char* offset : {"begin", "end", "cap", "0", "1"})
      names.emplace(std::string("%reserved_smem_offset_") + offset, Zero);
    names.emplace("%current_graph_exec", Zero);
    // A cluster is one block.
    names.insert({{"%clusterid", CtaId},
                  {"%nclusterid", NCtaId},
                  {"%cluster_ctaid", PlaceInCluster},
                  {"%cluster_nctaid", ClusterShape},
                  {"%cluster_ctarank", Zero},
                  {"%cluster_nctarank", One},
                  {"%is_explicit_cluster", IsExplicitCluster},
                  {"%aggr_smem_size", TotalSharedSize}});
    return names;
  }();
  auto found = kNames.find(name);
  return found == kNames.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ferry::frontend::ptx
