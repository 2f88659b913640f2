#include "passes/matrices/editor.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/whole_warps.h"

namespace ferry::ir::passes::matrices {

Editor::Editor(Function& function)
    : function_(function),
      control_(function),
      uniformity_(control_),
      wholeWarps_(findWholeWarps(control_, uniformity_)),
      originals_(function.instructionCount()),
      indices_(originals_),
      waiting_(function.blocks.size()) {
  for (const auto& block : function.blocks) {
    for (uint32_t index = 0; Value each : block->instructions) indices_[each->id] = index++;
  }
}

bool Editor::isEnteredTogether(const Block* block) const {
  return std::ranges::all_of(block->predecessors, [&](const Block* from) { return hasWholeWarps(from); });
}

bool Editor::isWarpUniform(Value value, const Block* user) const {
  return !value->block || uniformity_.ofValue(value, user->id) < Divergence::PerLane;
}

Point Editor::after(Value value) const {
  if (!value->block) return start();
  if (value->op == Op::Phi) return {value->block, static_cast<uint32_t>(value->block->phis().size())};
  return {value->block, indices_[value->id] + isOriginal(value)};
}

// Values that meet at one use lie on one path of the dominator tree, along which the blocks' ids grow.
Point Editor::afterAll(std::span<const Value> values) const {
  return std::ranges::max(values | std::views::transform([this](Value each) { return after(each); }), {},
                          [](Point point) { return std::pair(point.block->id, point.index); });
}

Point Editor::forShuffle(Point ready, Point use) const {
  const bool leavesLoop = !loops().contains(loops().innermost(ready.block->id), use.block->id);
  return hasWholeWarps(ready.block) && !leavesLoop ? ready : use;
}

Block* Editor::exitTowards(const Block* inside, const Block* use) const {
  const uint32_t loop = loops().innermost(inside->id);
  Block* best = nullptr;
  for (uint32_t block = use->id; !loops().contains(loop, block); block = control_.dominators().parent(block)) {
    // An exit that is nearer the definition is better, unless it runs more often.
    const uint32_t around = loops().innermost(block);
    if (wholeWarps_[block] && loops().contains(around, best ? best->id : use->id)) best = function_.blocks[block].get();
  }
  return best;
}

Value Editor::numbered(Value value) const {
  auto first = repeated_.find(value);
  return first == repeated_.end() ? value : first->second;
}

void Editor::add(Point point, Value instruction) {
  instruction->block = point.block;
  indices_.resize(function_.instructionCount());
  indices_[instruction->id] = point.index;
  waiting_[point.block->id].push_back(instruction);

  for (Value& operand : instruction->operands) operand = numbered(operand);
  if (instruction->op == Op::Phi || (instruction->has(kReads) && instruction->op != Op::Shuffle)) return;
  auto [first, isNew] =
      firstOfKind_.try_emplace({point.block, instruction->op, instruction->type, instruction->rounding,
                                instruction->immediate, instruction->callee, instruction->operands},
                               instruction);
  if (!isNew) repeated_[instruction] = first->second;
}

Value Editor::addPhi(Block* block, Type type) {
  Value phi = function_.create({.op = Op::Phi, .type = type});
  add({block, 0}, phi);
  return phi;
}

std::vector<bool> Editor::findLive(const std::function<Value(Value, Point)>& resolve) {
  std::vector<bool> live;
  std::vector<Value> pending;
  for (Value each : function_.instructions()) {
    const bool isReplaced = each->op == Op::LoadTiles || each->op == Op::MatrixProduct;
    if (each->has(kEffects) || (each->synchronises() && !isReplaced)) pending.push_back(each);
  }
  while (!pending.empty()) {
    Value user = pending.back();
    pending.pop_back();
    live.resize(function_.instructionCount());
    if (live[user->id]) continue;
    live[user->id] = true;
    for (size_t edge = 0; Value & operand : user->operands) {
      operand = resolve(operand, user->op == Op::Phi ? endOf(user->block->predecessors[edge++]) : before(user));
      pending.push_back(operand = numbered(operand));
    }
  }
  live.resize(function_.instructionCount());
  return live;
}

void Editor::schedule(Block& block, std::vector<bool>& unplaced) {
  std::vector<Value>& waiting = waiting_[block.id];
  std::ranges::stable_sort(waiting, {}, [&](Value each) { return std::pair(each->op != Op::Phi, indices_[each->id]); });

  // Depth first, so that operands come before their users.
  auto place = [&](Value root) {
    std::vector<Value> stack{root};
    while (!stack.empty()) {
      Value top = stack.back();
      auto missing =
          std::ranges::find_if(top->operands, [&](Value each) { return each->block == &block && unplaced[each->id]; });
      if (unplaced[top->id] && top->op != Op::Phi && missing != top->operands.end()) {
        stack.push_back(*missing);
        continue;
      }
      if (unplaced[top->id]) block.instructions.push_back(top);
      unplaced[top->id] = false;
      stack.pop_back();
    }
  };
  auto next = waiting.begin();
  for (Value original : std::exchange(block.instructions, {})) {
    while (next != waiting.end() && indices_[(*next)->id] <= indices_[original->id]) place(*next++);
    place(original);
  }
}

void Editor::commit(const std::function<Value(Value, Point)>& resolve) {
  std::vector<bool> unplaced = findLive(resolve);
  for (const auto& block : function_.blocks) schedule(*block, unplaced);
}

}  // namespace ferry::ir::passes::matrices
