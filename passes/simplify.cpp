#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/analysis/thread_values.h"
#include "ir/fold.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

bool foldValues(Function& function) {
  bool phiFolded = false;
  rewrite(function, [&](Builder&, Value instruction) {
    Value known = fold(function, *instruction);
    phiFolded |= known && instruction->op == Op::Phi;
    return known;
  });
  return phiFolded;
}

bool foldBranches(Function& function) {
  bool changed = false;
  for (const auto& block : function.blocks) {
    Value terminator = block->terminator();
    if (terminator->operands.empty() || !terminator->operands[0]->isConstant()) continue;
    uint64_t selector = terminator->operands[0]->immediate;
    size_t taken =
        terminator->op == Op::Branch ? !selector : std::min<uint64_t>(selector, block->successors.size() - 1);
    block->successors = {block->successors[taken]};
    terminator->op = Op::Jump;
    terminator->operands.clear();
    changed = true;
  }
  if (changed) function.sortBlocks();
  return changed;
}

// Edits lists of edges without searching the long ones: a hub or a common exit has thousands.
class EdgeLists {
 public:
  bool contains(const std::vector<Block*>& list, Block* block) {
    return isShort(list) ? std::ranges::count(list, block) > 0 : positionsIn(list).contains(block);
  }

  void replace(std::vector<Block*>& list, Block* old, Block* fresh) {
    if (isShort(list)) return static_cast<void>(std::ranges::replace(list, old, fresh));
    Positions& positions = positionsIn(list);
    if (auto entry = positions.extract(old)) list[positions[fresh] = entry.mapped()] = fresh;
  }

 private:
  using Positions = std::unordered_map<Block*, size_t>;
  static constexpr size_t kShortList = 16;

  static bool isShort(const std::vector<Block*>& list) { return list.size() <= kShortList; }

  Positions& positionsIn(const std::vector<Block*>& list) {
    auto [entry, isNew] = positions_.try_emplace(list.data());
    for (size_t i = 0; isNew && i < list.size(); ++i) entry->second[list[i]] = i;
    return entry->second;
  }

  std::unordered_map<Block* const*, Positions> positions_;  // By the list's storage, which stays when it is moved.
};

// Moves a block's instructions to its only predecessor, if it is that one's only successor. An empty block is
// bypassed.
void joinBlocks(Function& function) {
  EdgeLists edges;
  for (const auto& block : function.blocks) {
    while (block->successors.size() == 1 && block->successors[0]->predecessors.size() == 1) {
      Block* next = block->successors[0];
      if (!next->phis().empty()) break;
      block->instructions.pop_back();
      for (Value instruction : std::exchange(next->instructions, {}))
        block->instructions.emplace_back(instruction)->block = block.get();
      block->successors = std::exchange(next->successors, {});
      for (Block* successor : block->successors) edges.replace(successor->predecessors, next, block.get());
    }
    if (block->instructions.size() != 1 || block->successors.size() != 1 || block->predecessors.size() != 1) continue;
    Block *from = block->predecessors[0], *to = block->successors[0];
    if (edges.contains(from->successors, to)) continue;
    edges.replace(from->successors, block.get(), to);
    edges.replace(to->predecessors, block.get(), from);
  }
  function.sortBlocks();
}

void removeDeadValues(Function& function) {
  std::vector<bool> needed(function.instructionCount());
  std::vector<Value> pending;
  for (Value instruction : function.instructions()) {
    // An unused collective or ordered load still synchronises.
    bool synchronises =
        instruction->access.order > Order::Relaxed || (instruction->has(kConvergent) && !instruction->operands.empty());
    if (instruction->has(kEffects) || synchronises) pending.push_back(instruction);
  }
  while (!pending.empty()) {
    Value value = pending.back();
    pending.pop_back();
    if (needed[value->id]) continue;
    needed[value->id] = true;
    pending.insert(pending.end(), value->operands.begin(), value->operands.end());
  }
  for (const auto& block : function.blocks)
    std::erase_if(block->instructions, [&](Value value) { return !needed[value->id]; });
}

}  // namespace

void foldThreadInvariants(Function& function) {
  const ThreadValues values(function);
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    const std::vector<uint64_t>& table = values.of(instruction);
    const bool agree = !table.empty() && std::ranges::adjacent_find(table, std::not_equal_to()) == table.end();
    return agree ? builder.constant(instruction->type, table[0]) : nullptr;
  });
}

void simplify(Function& function) {
  // Each round is linear, and real code settles in two or three.
  constexpr int kMaxRounds = 8;
  bool edgesRemoved = false;
  for (int round = 0; round < kMaxRounds; ++round) {
    const bool phiFolded = foldValues(function), branchFolded = foldBranches(function);
    edgesRemoved |= branchFolded;
    if (!phiFolded && !branchFolded) break;
  }
  removeDeadValues(function);
  joinBlocks(function);
  if (edgesRemoved && function.stage >= Stage::Exiting) addLoopExits(function);  // One may have been a loop's last.
}

}  // namespace ferry::ir::passes
