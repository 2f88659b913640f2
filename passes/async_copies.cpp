// An asynchronous copy is a load and a store. The store waits for the load, so the later it stands, the more of the
// load's latency is hidden, and the more loads are in flight together.
#include <algorithm>
#include <map>
#include <set>

#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Of the branches that a store passes at one step, and of its whole way.
constexpr uint32_t kMostBlocksPassed = 32, kMostSteps = 64;

bool isCopy(const Instruction& instruction) { return instruction.access.asynchronous; }

// A wait, or whatever may tell another thread that the copy is done.
bool stopsCopies(const Instruction* instruction) {
  return instruction->op == Op::AwaitCopies || (instruction->has(kEffects) && instruction->synchronises());
}

// The block at which all ways from this one meet, if none of them has a loop, an exit or a stop.
Block* nextJoin(const Function& function, const Block& start) {
  std::set<uint32_t> reached{start.id};
  for (const Block* block = &start; !block->successors.empty() && block->id < start.id + kMostBlocksPassed;) {
    reached.erase(block->id);
    for (const Block* next : block->successors) {
      if (next->predecessors.back()->id >= next->id) return nullptr;  // A loop starts there.
      reached.insert(next->id);
    }
    block = function.blocks[*reached.begin()].get();
    if (reached.size() == 1) return function.blocks[block->id].get();
    if (std::ranges::any_of(block->instructions, stopsCopies)) break;
  }
  return nullptr;
}

// The instruction that the store at `index` can wait for, with at most `budget` bytes of data held for each thread.
Value latestPlace(const Function& function, const Block* block, size_t index, uint32_t budget) {
  uint32_t held = 0;
  for (uint32_t step = 0;; ++step, index = 0) {
    for (Value each : std::span(block->instructions).subspan(index)) {
      if (isCopy(*each)) held += each->operands[1]->type.bytes();
      if (stopsCopies(each) || held > budget) return each;
    }
    const Block* next = step < kMostSteps ? nextJoin(function, *block) : nullptr;
    if (!next) return block->terminator();
    for (uint32_t passed = block->id + 1; passed < next->id; ++passed) {
      for (Value each : function.blocks[passed]->instructions)
        held += isCopy(*each) ? each->operands[1]->type.bytes() : 0;
    }
    if (held > budget) return block->terminator();
    block = next;
  }
}

// The store may be under a condition, and its new place not.
struct DelayedStore {
  Access access;
  Variable isDue, address, data;

  void forget(Builder& builder) const {
    builder.write(isDue, false);
    for (Variable each : {address, data})
      builder.write(each, builder.function().undefined(builder.function().variables[static_cast<uint32_t>(each)]));
  }
};

}  // namespace

void delayAsyncStores(Function& function, const abi::Target& target) {
  std::deque<DelayedStore> stores;
  std::map<Value, const DelayedStore*> delayed;
  std::multimap<Value, const DelayedStore*> due;
  for (const auto& block : function.blocks) {
    for (size_t index = 0; index < block->instructions.size(); ++index) {
      Value store = block->instructions[index];
      if (!isCopy(*store)) continue;
      Value place = latestPlace(function, block.get(), index, target.tuning.copyBytesInFlight);
      store->access.asynchronous = false;
      if (place == store) continue;
      stores.push_back({store->access, function.addVariable(kBool), function.addVariable(store->operands[0]->type),
                        function.addVariable(store->operands[1]->type)});
      due.emplace(place, delayed[store] = &stores.back());
    }
  }

  if (delayed.empty() && !function.contains(Op::AwaitCopies)) return;

  const Value first = function.entry()->instructions.front();
  rewrite(function, [&](Builder& builder, Value each) -> Value {
    if (each == first) {
      for (const DelayedStore& store : stores) builder.write(store.isDue, false);
    }
    for (auto [entry, end] = due.equal_range(each); entry != end; ++entry) {
      const DelayedStore& store = *entry->second;
      builder.ifThen(builder.read(store.isDue), [&] {
        Value address = builder.read(store.address);
        builder.store(address, builder.read(store.data), store.access);
      });
      store.forget(builder);
    }
    if (auto entry = delayed.find(each); entry != delayed.end()) {
      builder.write(entry->second->isDue, true);
      builder.write(entry->second->address, each->operands[0]);
      builder.write(entry->second->data, each->operands[1]);
      return erased(builder);
    }
    return each->op == Op::AwaitCopies ? erased(builder) : nullptr;
  });
}

}  // namespace ferry::ir::passes
