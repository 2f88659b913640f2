#include "passes/hubs.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "ir/analysis/liveness.h"
#include "ir/builder.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

// Coalesces the variables that are live through one hub, by first fit. Two share a phi if no destination needs both, so
// the hub has about as many phis as one destination needs, and not as many as all together do.
class Coalescer {
 public:
  Coalescer(Function& function, const Hub& hub) : function_(function), hub_(hub) {}

  bool exceeds(size_t operands) const {
    constexpr size_t kFew = 16;  // So many for each arrival are still in proportion to the kernel.
    return phis_.size() > std::max(kFew, operands / hub_.arrivals.size());
  }

  void add(Variable variable, const std::vector<uint32_t>& destinations) {
    const Type type = typeOf(variable);
    auto isFreeFor = [&](size_t index, std::span<const uint32_t> blocks) {
      if (index == phis_.size()) return true;
      auto isTaken = [&](uint32_t block) { return phis_[index].members.contains(block); };
      return typeOf(phis_[index].variable) == type && std::ranges::none_of(blocks, isTaken);
    };
    size_t index = 0;
    for (uint32_t block : destinations) {
      size_t& first = firstFree_[{block, type}];
      while (!isFreeFor(first, {&block, 1})) ++first;
      index = std::max(index, first);
    }
    while (!isFreeFor(index, destinations)) ++index;
    if (index == phis_.size()) phis_.push_back({function_.addVariable(type)});
    for (uint32_t block : destinations) phis_[index].members[block] = variable;
  }

  void connect() {
    for (Block* block : hub_.arrivals) {
      uint32_t destination = block->successors.empty() ? ~0u : block->successors[0]->id;
      block->instructions.pop_back();
      Builder builder(function_, block);
      for (const auto& [phi, members] : phis_) {
        auto member = members.find(destination);
        builder.write(phi, member == members.end() ? function_.undefined(typeOf(phi)) : builder.read(member->second));
      }
      builder.jump(hub_.block);
    }
    std::map<uint32_t, std::vector<std::pair<Variable, Variable>>> copies;
    for (const auto& [phi, members] : phis_) {
      for (auto [destination, variable] : members) copies[destination].emplace_back(variable, phi);
    }
    for (const auto& [destination, moves] : copies) {
      Block* block = function_.blocks[destination].get();
      std::vector<Value> rest = std::exchange(block->instructions, {});
      Builder builder(function_, block);
      for (auto [variable, phi] : moves) builder.write(variable, builder.read(phi));
      block->instructions.insert(block->instructions.end(), rest.begin(), rest.end());
    }
  }

 private:
  struct HubPhi {
    Variable variable;
    std::map<uint32_t, Variable> members;  // By destination: the variable that it stands for.
  };

  Type typeOf(Variable variable) const { return function_.variables[static_cast<uint32_t>(variable)]; }

  Function& function_;
  const Hub& hub_;
  std::vector<HubPhi> phis_;
  std::map<std::pair<uint32_t, Type>, size_t> firstFree_;  // By destination and type: none before it is free.
};

// A coalescer for each hub; or none at all, if one hub's phis would have too many operands.
std::vector<Coalescer> coalesce(Function& function, std::span<const Hub> hubs, size_t variables, size_t maxOperands) {
  std::vector<Coalescer> coalescers;
  for (const Hub& hub : hubs) coalescers.emplace_back(function, hub);
  std::vector<Coalescer*> coalescerOf(function.blocks.size());
  for (size_t i = 0; i < hubs.size(); ++i) {
    for (Block* block : hubs[i].arrivals) {
      if (!block->successors.empty()) coalescerOf[block->successors[0]->id] = &coalescers[i];
    }
  }
  Liveness liveness(function);
  for (uint32_t index = 0; index < variables; ++index) {
    liveness.focusOn(Variable(index));
    std::map<Coalescer*, std::vector<uint32_t>> destinations;
    for (uint32_t block : liveness.liveBlocks()) {
      if (coalescerOf[block]) destinations[coalescerOf[block]].push_back(block);
    }
    for (const auto& [coalescer, blocks] : destinations) {
      coalescer->add(Variable(index), blocks);
      if (coalescer->exceeds(maxOperands)) return {};
    }
  }
  return coalescers;
}

// Spills each of the first `variables`: it is stored at each write, and reloaded before each read. It is then live in
// no other block.
void spill(Function& function, size_t variables) {
  auto storedAs = [](Type type) { return type == kBool ? kI32 : type; };
  std::vector<std::optional<Access>> places(function.variables.size());
  Slot slot;
  for (size_t index = 0; index < variables; ++index) {
    const uint32_t bytes = storedAs(function.variables[index]).bytes();
    if (!bytes) continue;  // A SharedPointer cannot be stored.
    const uint32_t offset = alignUp(slot.size, bytes);
    places[index] = {.space = Space::Local, .offset = static_cast<int32_t>(offset)};
    slot = {offset + bytes, std::max(slot.alignment, bytes)};
  }
  Value base = nullptr;
  for (const auto& block : function.blocks) {
    Builder builder(function, block.get());
    const std::vector<Value> instructions = std::exchange(block->instructions, {});
    // A back end that knew the addresses would promote the slot to registers again.
    if (!base) base = builder.opaque(builder.slotAddress(function.addSlot(slot)));
    for (Value instruction : instructions) {
      const uint64_t index = instruction->immediate;
      if (instruction->op == Op::Write && places[index]) {
        Value value = instruction->operands[0];
        builder.store(base, builder.resize(storedAs(value->type), value), *places[index]);
      } else if (instruction->op == Op::Read && places[index]) {
        Value stored = builder.load(storedAs(instruction->type), base, *places[index]);
        builder.write(Variable(index), instruction->type == kBool ? builder.ne(stored, 0) : stored);
      }
      block->instructions.push_back(instruction);
    }
  }
}

}  // namespace

void routeThroughHubs(Function& function, std::span<const Hub> hubs, size_t variables, size_t maxOperands) {
  std::vector<Coalescer> coalescers = coalesce(function, hubs, variables, maxOperands);
  if (coalescers.empty()) {
    spill(function, variables);
    coalescers = coalesce(function, hubs, variables, SIZE_MAX);
  }
  for (Coalescer& coalescer : coalescers) coalescer.connect();
}

}  // namespace ferry::ir::passes
