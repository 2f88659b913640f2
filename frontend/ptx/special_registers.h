#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ferry::frontend::ptx {

// Operand::index of a Special operand. Those up to ClusterShape have axes.
enum class Special : uint8_t {
  Tid,
  NTid,
  CtaId,
  NCtaId,
  PlaceInCluster,
  ClusterShape,
  LaneId,
  WarpId,
  NWarpId,
  SmId,
  One,  // The number of multiprocessors, and of blocks in a cluster.
  GridId,
  LaneMaskEq,
  LaneMaskLe,
  LaneMaskLt,
  LaneMaskGe,
  LaneMaskGt,
  Clock,
  ClockHigh,
  Timer,
  TimerHigh,
  DynamicSharedSize,
  TotalSharedSize,
  WorkspaceHigh,
  WorkspaceLow,
  IsExplicitCluster,
  Zero,    // Performance counters, environment registers that no driver sets, and the absent device graph.
  Status,  // These four are Ferry's own, for the system calls.
  Output,
  Heap,
  Children,
};

std::optional<Special> findSpecial(std::string_view name);

}  // namespace ferry::frontend::ptx
