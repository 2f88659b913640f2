#include <algorithm>
#include <limits>
#include <optional>

#include "passes/intel_gpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// How a value is used.
struct PointerUses {
  std::vector<Value> accesses;  // As their address.
  unsigned others = 0;
};

std::vector<PointerUses> findPointerUses(const Function& function) {
  std::vector<PointerUses> uses(function.instructionCount());
  for (Value user : function.instructions()) {
    for (size_t index = 0; index < user->operands.size(); ++index) {
      PointerUses& of = uses[user->operands[index]->id];
      if (index == 0 && (user->accesses(Space::Global) || user->accesses(Space::Shared))) {
        of.accesses.push_back(user);
      } else {
        ++of.others;
      }
    }
  }
  return uses;
}

// The edge by which a phi gets its first value, if all that it does otherwise is step and serve as an address.
std::optional<size_t> entryOfPointer(Value phi, const std::vector<PointerUses>& uses) {
  if (phi->operands.size() != 2 || uses[phi->id].accesses.empty() || uses[phi->id].others != 1) return std::nullopt;
  for (size_t edge : {0, 1}) {
    Value next = phi->operands[1 - edge];
    const bool steps = next->op == Op::Add && std::ranges::count(next->operands, phi) == 1;
    if (steps && uses[next->id].accesses.empty() && uses[next->id].others == 1) return edge;
  }
  return std::nullopt;
}

}  // namespace

void rebaseLoopPointers(Function& function) {
  const std::vector<PointerUses> uses = findPointerUses(function);
  for (const auto& block : function.blocks) {
    for (Value phi : std::vector(block->phis().begin(), block->phis().end())) {
      const std::optional<size_t> entry = entryOfPointer(phi, uses);
      if (!entry) continue;
      const std::vector<Value>& accesses = uses[phi->id].accesses;
      const auto [lowest, highest] = std::ranges::minmax(
          accesses | std::views::transform([](Value each) { return int64_t{each->access.offset}; }));
      if (lowest == 0 || highest - lowest > std::numeric_limits<int32_t>::max()) continue;

      Value& start = phi->operands[*entry];
      start = beforeEnd(function, block->predecessors[*entry],
                        [&](Builder& builder) { return builder.add(start, lowest); });
      for (Value access : accesses) access->access.offset = static_cast<int32_t>(access->access.offset - lowest);
    }
  }
}

}  // namespace ferry::ir::passes
