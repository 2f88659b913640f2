#include "passes/ssa.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/dominators.h"
#include "ir/analysis/liveness.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// For each block of a sorted function, a lower bound on the ids of the blocks that it reaches.
std::vector<uint32_t> firstReachable(const Function& function) {
  std::vector<uint32_t> first(function.blocks.size());
  uint32_t lowest = ~0u;
  for (const auto& block : function.blocks | std::views::reverse) {
    for (const Block* successor : block->successors) lowest = std::min(lowest, successor->id);
    first[block->id] = lowest = std::min(lowest, block->id);
  }
  for (uint32_t& id : first) id = first[id];
  return first;
}

// Pruned SSA construction, after Cytron and others: phis go in the iterated dominance frontier of the writes, where the
// variable is live.
class Promotion {
 public:
  explicit Promotion(Function& function)
      : function_(function), dominators_(function), replacements_(function), phis_(function.blocks.size()) {}

  void run() {
    placePhis();
    rename();
    for (const auto& block : function_.blocks) {
      for (Value phi : phis_[block->id]) phi->immediate = 0;
      block->instructions.insert(block->instructions.begin(), phis_[block->id].begin(), phis_[block->id].end());
    }
    for (Value instruction : function_.instructions()) replacements_.applyTo(*instruction);
    function_.variables.clear();
  }

 private:
  void placePhis() {
    Liveness liveness(function_);
    const Graph frontiers = dominators_.frontiers();
    const std::vector<uint32_t> first = firstReachable(function_);
    std::vector<uint32_t> lastVariable(function_.blocks.size(), ~0u);
    for (uint32_t index = 0; index < function_.variables.size(); ++index) {
      const Graph::Nodes writers = liveness.writers(Variable(index));
      const Graph::Nodes readers = liveness.readers(Variable(index));
      if (readers.empty() || writers.empty()) continue;
      auto seesFirstWrite = [&](uint32_t block) {
        return block != writers[0] && dominators_.dominates(writers[0], block);
      };
      const bool startsAtFirstWrite = std::ranges::all_of(readers, seesFirstWrite);
      if (startsAtFirstWrite && writers.size() == 1) continue;

      // Thousands of variables may each be live across thousands of blocks, so dominance answers where it can.
      bool isFocused = false;
      auto isLiveInto = [&](uint32_t join) {
        if (startsAtFirstWrite && !seesFirstWrite(join)) return false;
        if (join > writers.back() && dominators_.dominates(join, readers.back())) return true;
        // A variable that only some paths write is live all the way from the entry, but gets no phi before its writes.
        if (!std::exchange(isFocused, true)) liveness.focusOn(Variable(index), first[writers[0]]);
        return liveness.isLiveInto(join);
      };
      for (std::vector<uint32_t> pending(writers.begin(), writers.end()); !pending.empty();) {
        uint32_t writer = pending.back();
        pending.pop_back();
        for (uint32_t join : frontiers[writer]) {
          if (!isLiveInto(join) || std::exchange(lastVariable[join], index) == index) continue;
          Block* block = function_.blocks[join].get();
          phis_[join].push_back(function_.create({.op = Op::Phi,
                                                  .type = function_.variables[index],
                                                  .immediate = index,
                                                  .operands = std::vector<Value>(block->predecessors.size()),
                                                  .block = block}));
          pending.push_back(join);
        }
      }
    }
  }

  // Walks the dominator tree with each variable's current value, and a log by which to restore them.
  void rename() {
    current_.resize(function_.variables.size());
    struct Visit {
      uint32_t block;
      size_t logSize;  // When its parent was done.
    };
    std::vector<Visit> pending{{0, 0}};
    while (!pending.empty()) {
      Visit visit = pending.back();
      pending.pop_back();
      for (; log_.size() > visit.logSize; log_.pop_back()) current_[log_.back().first] = log_.back().second;
      renameIn(*function_.blocks[visit.block]);
      for (uint32_t child : dominators_.children(visit.block)) pending.push_back({child, log_.size()});
    }
  }

  void renameIn(Block& block) {
    for (Value phi : phis_[block.id]) assign(phi->immediate, phi);
    std::erase_if(block.instructions, [&](Value instruction) {
      if (instruction->op == Op::Write) {
        replacements_.applyTo(*instruction);
        assign(instruction->immediate, instruction->operands[0]);
      } else if (instruction->op == Op::Read) {
        // Back ends may give an undefined value another meaning at each use, so a read that no write reaches gives 0.
        // A phi still gets Undefined from an edge that has no write.
        Value value = current_[instruction->immediate];
        replacements_.add(instruction, value ? value : function_.constant(instruction->type, 0));
      }
      return instruction->op == Op::Write || instruction->op == Op::Read;
    });
    for (Block* successor : block.successors) {
      const std::vector<Block*>& sorted = successor->predecessors;
      size_t edge = std::ranges::lower_bound(sorted, block.id, {}, &Block::id) - sorted.begin();
      for (Value phi : phis_[successor->id]) {
        phi->operands[edge] = current_[phi->immediate] ? current_[phi->immediate] : function_.undefined(phi->type);
      }
    }
  }

  void assign(uint64_t variable, Value value) { log_.emplace_back(variable, std::exchange(current_[variable], value)); }

  Function& function_;
  const Dominators dominators_;
  Replacements replacements_;
  std::vector<std::vector<Value>> phis_;  // The new ones, by block. Each names its variable in `immediate`.
  std::vector<Value> current_;
  std::vector<std::pair<uint64_t, Value>> log_;
};

// Makes each phi a read of a variable that its predecessors write. A phi's variable is read nowhere else, so the
// writes can go at the predecessors' ends without disturbing their other successors.
void demotePhis(Function& function) {
  for (const auto& block : function.blocks) {
    std::vector<Value> phis(block->phis().begin(), block->phis().end());
    for (Value phi : phis) {
      Variable variable = function.addVariable(phi->type);
      for (size_t edge = 0; edge < phi->operands.size(); ++edge) {
        beforeEnd(function, block->predecessors[edge],
                  [&](Builder& builder) { builder.write(variable, phi->operands[edge]); });
      }
      phi->op = Op::Read;
      phi->immediate = static_cast<uint32_t>(variable);
      phi->operands.clear();
    }
  }
}

}  // namespace

Block* splitBlock(Function& function, Block& block, size_t index) {
  Block* rest = function.addBlock();
  rest->instructions.assign(block.instructions.begin() + static_cast<ptrdiff_t>(index), block.instructions.end());
  for (Value instruction : rest->instructions) instruction->block = rest;
  rest->successors = std::move(block.successors);
  for (Block* successor : rest->successors) std::ranges::replace(successor->predecessors, &block, rest);
  rest->predecessors = {&block};
  block.instructions.resize(index);
  Builder(function, &block).jump(rest);
  return rest;
}

void splitCriticalEdges(Function& function) {
  for (size_t index = 0, count = function.blocks.size(); index < count; ++index) {
    Block* from = function.blocks[index].get();
    for (Block*& to : from->successors) {
      if (from->successors.size() == 1 || to->predecessors.size() == 1) continue;
      Block* middle = function.addBlock();
      Builder(function, middle).jump(to);
      std::ranges::replace(to->predecessors, from, middle);
      to = middle;
    }
  }
  function.sortBlocks();
}

void promoteVariables(Function& function) {
  function.sortBlocks();
  Promotion(function).run();
}

void demoteValues(Function& function) {
  demotePhis(function);
  auto travels = [&](Value operand, const Block* user) {
    return operand->block && operand->block != user && operand->block != function.entry();
  };
  std::vector<std::optional<Variable>> variables(function.instructionCount());
  for (Value instruction : function.instructions()) {
    for (Value operand : instruction->operands) {
      auto& variable = variables[operand->id];
      if (!variable && travels(operand, instruction->block)) variable = function.addVariable(operand->type);
    }
  }
  for (const auto& block : function.blocks) {
    Builder builder(function, block.get());
    for (Value instruction : std::exchange(block->instructions, {})) {
      for (Value& operand : instruction->operands) {
        if (travels(operand, block.get())) operand = builder.read(*variables[operand->id]);
      }
      block->instructions.push_back(instruction);
      if (auto variable = variables[instruction->id]) builder.write(*variable, instruction);
    }
  }
}

}  // namespace ferry::ir::passes
