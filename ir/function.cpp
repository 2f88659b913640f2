#include "ir/function.h"

#include <algorithm>

#include "support/numbers.h"

namespace ferry::ir {

Block* Function::addBlock() {
  blocks.push_back(std::make_unique<Block>(Block{.id = static_cast<uint32_t>(blocks.size())}));
  return blocks.back().get();
}

Variable Function::addVariable(Type type) {
  variables.push_back(type);
  return Variable(variables.size() - 1);
}

uint32_t Function::addSlot(Slot slot) {
  slots.push_back(slot);
  return static_cast<uint32_t>(slots.size() - 1);
}

uint32_t Function::reserveSharedWords(uint32_t count) {
  uint32_t address = alignUp(sharedBytes, 4);
  sharedBytes = address + 4 * count;
  return address;
}

Value Function::create(Instruction instruction) {
  instruction.id = instructionCount();
  return &instructions_.emplace_back(std::move(instruction));
}

Value Function::pooled(Op op, Type type, uint64_t bits) {
  uint32_t kind = static_cast<uint32_t>(op) << 16 | static_cast<uint32_t>(type.scalar) << 8 | type.elements;
  Value& value = pool_[{bits, kind}];
  if (!value) value = create({.op = op, .type = type, .immediate = bits});
  return value;
}

Value Function::constant(Type type, uint64_t bits) { return pooled(Op::Constant, type, bits & lowBits(type.bits())); }

Value Function::undefined(Type type) { return pooled(Op::Undefined, type, 0); }

bool Function::contains(Op op) const {
  return std::ranges::any_of(blocks, [&](const auto& block) { return block->contains(op); });
}

Graph Function::graph() const {
  Graph result;
  for (const auto& block : blocks) result.addNode(block->successors | std::views::transform(&Block::id));
  return result;
}

void Function::sortBlocks() {
  std::vector<Block*> order;
  for (uint32_t id : reversePostOrder(graph(), 0)) order.push_back(blocks[id].get());
  // Lists keep their storage: in a large kernel, new ones would scatter it over the heap.
  std::vector<std::pair<Block*, std::vector<Block*>>> joins;
  for (Block* block : order) {
    if (!block->phis().empty()) joins.emplace_back(block, block->predecessors);
    block->predecessors.clear();
  }
  for (Block* block : order) {
    for (Block* successor : block->successors) successor->predecessors.push_back(block);
  }

  std::vector<size_t> formerPosition(blocks.size());
  for (const auto& [block, former] : joins) {
    if (block->predecessors == former) continue;
    for (size_t i = 0; i < former.size(); ++i) formerPosition[former[i]->id] = i;
    for (Value phi : block->phis()) {
      std::vector<Value> operands;
      for (Block* predecessor : block->predecessors) operands.push_back(phi->operands[formerPosition[predecessor->id]]);
      phi->operands = std::move(operands);
    }
  }

  std::vector<std::unique_ptr<Block>> sorted;
  for (Block* block : order) sorted.push_back(std::move(blocks[block->id]));
  blocks = std::move(sorted);
  for (uint32_t id = 0; id < blocks.size(); ++id) blocks[id]->id = id;
}

std::span<const Value> Block::phis() const {
  return {instructions.begin(), std::ranges::find_if(instructions, [](Value value) { return value->op != Op::Phi; })};
}

size_t Block::edgeFrom(const Block* predecessor) const {
  return std::ranges::find(predecessors, predecessor) - predecessors.begin();
}

bool Block::contains(Op op) const {
  return std::ranges::find(instructions, op, &Instruction::op) != instructions.end();
}

}  // namespace ferry::ir
