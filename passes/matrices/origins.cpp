#include "passes/matrices/origins.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

namespace ferry::ir::passes::matrices {
namespace {

bool fitsRegister(const Instruction* value) {
  return !value->type.isVector() && value->type.bits() > 0 && value->type.bits() <= 32;
}

bool isResultOfProduct(Value value) { return value->op == Op::Extract && value->operands[0]->op == Op::MatrixProduct; }

// By id, the roots and all that they follow from, by the edges that `follows(user, operand)` accepts.
template <class Follows>
std::vector<bool> backwardSlice(const Function& function, std::vector<Value> pending, Follows follows) {
  std::vector<bool> marked(function.instructionCount());
  while (!pending.empty()) {
    Value user = pending.back();
    pending.pop_back();
    if (marked[user->id]) continue;
    marked[user->id] = true;
    std::ranges::copy_if(user->operands, std::back_inserter(pending), [&](Value each) { return follows(user, each); });
  }
  return marked;
}

}  // namespace

bool isElementwise(const Instruction& instruction) {
  return !instruction.has(~kCommutative) && instruction.op != Op::Phi && !instruction.operands.empty() &&
         std::ranges::all_of(instruction.operands, fitsRegister) && fitsRegister(&instruction);
}

std::optional<std::vector<Pair>> pairOperands(Pair pair) {
  auto formOf = [](Value each) {
    return std::tuple(each->op, each->type, each->rounding, each->immediate, each->block, each->operands.size(),
                      std::string_view(each->callee ? each->callee : ""));
  };
  if (formOf(pair[0]) != formOf(pair[1])) return std::nullopt;
  std::vector<Value> first = pair[0]->operands, second = pair[1]->operands;
  // nvcc orders the operands of each instruction by itself.
  if ((pair[0]->has(kCommutative) || pair[0]->op == Op::Fma) && first[0]->op != second[0]->op)
    std::swap(second[0], second[1]);
  std::vector<Pair> operands;
  for (size_t index = 0; index < first.size(); ++index) {
    if (first[index]->type != second[index]->type) return std::nullopt;
    operands.push_back({first[index], second[index]});
  }
  return operands;
}

Origins::Origins(const Editor& editor, const FragmentLoads& loads)
    : editor_(editor), origins_(editor.function().instructionCount()) {
  findRunningSums();
  const std::vector<bool> needed = findNeededInPtxLayout();
  for (bool changed = true; std::exchange(changed, false);) {
    for (Value each : editor.function().instructions()) {
      const Origin origin = needed[each->id] && isElementwise(*each) ? Origin::Other : infer(each, loads);
      changed |= origin > origins_[each->id];
      origins_[each->id] = std::max(origins_[each->id], origin);
    }
  }
}

bool Origins::isInLoopOf(Value value, Value user) const {
  return value->block && editor_.loops().contains(editor_.loops().innermost(value->block->id), user->block->id);
}

// Follows each pair of a result to those of its users that are alike: the first of each value, the second, and so on.
void Origins::findRunningSums() {
  const Function& function = editor_.function();
  std::vector<std::vector<Value>> users(function.instructionCount());
  std::map<std::pair<Value, uint64_t>, Value> results;
  for (Value each : function.instructions()) {
    if (isResultOfProduct(each)) results[{each->operands[0], each->immediate}] = each;
    for (Value operand : each->operands) {
      if (isInLoopOf(operand, each) && each->op != Op::Vector) users[operand->id].push_back(each);
    }
  }

  std::vector<Pair> pending;
  for (Value product : function.instructions()) {
    if (product->op != Op::MatrixProduct) continue;
    for (auto [upper, lower] : std::span(kAccumulatorPairs).first(product->type.elements / 2))
      pending.push_back({results.at({product, upper}), results.at({product, lower})});
  }
  for (std::vector<bool> seen(function.instructionCount()); !pending.empty();) {
    const std::vector<Value>&first = users[pending.back()[0]->id], &second = users[pending.back()[1]->id];
    pending.pop_back();
    for (size_t index = 0; first.size() == second.size() && index < first.size(); ++index) {
      const Pair pair{first[index], second[index]};
      const bool isPhi = pair[0]->op == Op::Phi;
      if (pair[0] == pair[1] || seen[pair[0]->id] || !(isPhi || isElementwise(*pair[0])) || !pairOperands(pair))
        continue;
      seen[pair[0]->id] = true;
      pending.push_back(pair);
      if (isPhi && editor_.loops().isHeader(pair[0]->block->id)) runningSums_.push_back(pair);
    }
  }
}

// What a loop computes for other ends as well would then be computed twice.
std::vector<bool> Origins::findNeededInPtxLayout() const {
  const Function& function = editor_.function();
  std::vector<Value> roots;
  for (Pair sum : runningSums_) roots.insert(roots.end(), sum.begin(), sum.end());
  std::ranges::copy_if(function.instructions(), std::back_inserter(roots),
                       [](Value each) { return each->op == Op::MatrixProduct; });
  auto carries = [](Value each) {
    return isElementwise(*each) || each->op == Op::Phi || each->op == Op::Vector || each->op == Op::MatrixProduct;
  };
  const std::vector<bool> feedsProduct =
      backwardSlice(function, std::move(roots), [&](Value user, Value) { return carries(user); });

  std::vector<Value> used;
  for (Value user : function.instructions()) {
    if (feedsProduct[user->id] && carries(user)) continue;
    std::ranges::copy_if(user->operands, std::back_inserter(used), [&](Value each) { return isInLoopOf(each, user); });
  }
  return backwardSlice(function, std::move(used),
                       [&](Value user, Value operand) { return isElementwise(*user) && isInLoopOf(operand, user); });
}

Origins::Origin Origins::infer(Value value, const FragmentLoads& loads) const {
  if (isResultOfProduct(value)) return Origin::Product;
  if (!fitsRegister(value) || !editor_.hasWholeWarps(value->block) || editor_.isWarpUniform(value, value->block))
    return Origin::Other;
  if (loads.isLoaded(value)) return Origin::Loads;
  if (value->op == Op::Phi ? !editor_.isEnteredTogether(value->block) : !isElementwise(*value)) return Origin::Other;

  auto has = [&](Origin origin) { return [&, origin](Value each) { return origins_[each->id] == origin; }; };
  auto isFree = [&](Value each) { return has(Origin::Loads)(each) || editor_.isWarpUniform(each, value->block); };
  if (std::ranges::any_of(value->operands, has(Origin::Product))) return Origin::Product;
  return std::ranges::all_of(value->operands, isFree) ? Origin::Loads : Origin::Other;
}

}  // namespace ferry::ir::passes::matrices
