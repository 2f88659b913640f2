// The part of KernelLowering that deals with functions that are not inlined.
#include <algorithm>

#include "frontend/lowering/kernel_lowering.h"
#include "ir/analysis/liveness.h"
#include "ir/graph.h"

namespace ferry::frontend {

using ir::Builder;
using ir::Value;

void KernelLowering::chooseRoutines() {
  struct Cost {
    uint64_t statements = 0, localBytes = 0;
  };
  // What all the copies of one function may take, and what is always inlined.
  constexpr Cost kBudget{50'000, 32 << 10}, kTrifle{100, 256};

  const std::vector<uint32_t> functions = program_.reachableFrom(entry_);
  std::map<uint32_t, uint32_t> nodes;
  for (uint32_t function : functions) nodes.emplace(function, nodes.size());
  Graph calls;
  std::vector<uint64_t> callers(functions.size());
  std::vector<Cost> inlined(functions.size());
  for (uint32_t node = 0; node < functions.size(); ++node) {
    std::vector<uint32_t> callees = program_.callees(functions[node]);
    for (uint32_t& callee : callees) ++callers[callee = nodes.at(callee)];
    calls.addNode(callees);
  }

  uint32_t cycleCount = 0;
  for (const Graph all = components(calls); Graph::Nodes component : all.lists()) {
    if (isCycle(calls, component)) {
      ++cycleCount;
      for (uint32_t node : component) cycles_[functions[node]] = cycleCount;
      continue;
    }
    uint32_t node = component[0];
    const ptx::References& own = program_.function(functions[node]).references;
    Cost cost{own.statements + 1, own.localBytes};
    for (uint32_t callee : calls[node]) {
      cost.statements += inlined[callee].statements;
      cost.localBytes += inlined[callee].localBytes;
    }
    auto isTooMuch = [&](uint64_t Cost::* part) {
      return cost.*part > kTrifle.*part && callers[node] * cost.*part > kBudget.*part;
    };
    if (callers[node] > 1 && (isTooMuch(&Cost::statements) || isTooMuch(&Cost::localBytes))) {
      cycles_[functions[node]] = 0;
    } else {
      inlined[node] = cost;
    }
  }
}

KernelLowering::Routine& KernelLowering::routineFor(uint32_t function) {
  if (auto found = routines_.find(function); found != routines_.end()) return found->second;
  Frame& frame = addFrame(function, cycles_.at(function) != 0);
  Routine routine{.frame = &frame,
                  .entry = function_.addBlock(),
                  .newReturnSite = function_.addVariable(ir::kI32),
                  .returnSite = frame.addVariable(ir::kI32)};

  Builder builder(function_, routine.entry);
  builder.write(routine.returnSite, builder.read(routine.newReturnSite));
  Words arguments;
  for (const ptx::Variable& parameter : program_.function(function).parameters) {
    for (ir::Type type : wordsOfSize(parameter.size))
      arguments.push_back(builder.read(routine.arguments.emplace_back(function_.addVariable(type))));
  }
  frame.enter(builder, arguments);
  for (Value result : frame.leave(builder)) routine.results.push_back(builder.variable(result));
  builder.write(routine.newReturnSite, builder.read(routine.returnSite));
  routine.exit = builder.block();
  return routines_.emplace(function, std::move(routine)).first->second;
}

Words KernelLowering::callRoutine(Builder& builder, Frame& caller, uint32_t callee, std::span<const Value> arguments) {
  Routine& routine = routineFor(callee);
  for (size_t i = 0; i < arguments.size(); ++i) builder.write(routine.arguments[i], arguments[i]);
  // For now the edge leads past the call, so that liveness sees each function by itself.
  RoutineCall call{&caller, callee, builder.block(), function_.addBlock()};
  call.from->successors = {call.to};
  routineCalls_.push_back(call);
  builder.moveTo(call.to);
  Words results;
  for (ir::Variable result : routine.results) results.push_back(builder.read(result));
  return results;
}

void KernelLowering::connectRoutines() {
  if (routineCalls_.empty()) return;
  ir::Liveness liveness(function_);
  std::vector<std::vector<ir::Variable>> saved(routineCalls_.size());
  for (const auto& [function, routine] : routines_) {
    if (cycles_.at(function) == 0) continue;
    for (ir::Variable variable : routine.frame->variables()) {
      liveness.focusOn(variable);
      for (size_t i = 0; i < routineCalls_.size(); ++i) {
        const RoutineCall& call = routineCalls_[i];
        bool recurses = call.caller == routine.frame && cycles_.at(call.callee) == cycles_.at(function);
        if (recurses && liveness.isLiveInto(call.to->id)) saved[i].push_back(variable);
      }
    }
  }
  for (size_t i = 0; i < routineCalls_.size(); ++i) connectCall(routineCalls_[i], saved[i]);
  for (const auto& [function, routine] : routines_) {
    Builder builder(function_, routine.exit);
    builder.switchOn(builder.read(routine.newReturnSite), routine.returnSites);
  }
}

void KernelLowering::connectCall(const RoutineCall& call, const std::vector<ir::Variable>& saved) {
  Routine& routine = routines_.at(call.callee);
  Builder before(function_, call.from), after(function_, function_.addBlock());
  before.write(routine.newReturnSite, routine.returnSites.size());
  routine.returnSites.push_back(after.block());

  if (!saved.empty()) {
    // The widest go first, which keeps each aligned. The old top of the stack goes last, where the new one finds it.
    auto bytesOf = [&](ir::Variable variable) {
      return std::max(function_.variables[static_cast<uint32_t>(variable)].bytes(), 4u);
    };
    std::vector<ir::Variable> order = saved;
    std::ranges::stable_sort(order, std::greater(), bytesOf);
    uint32_t alignment = bytesOf(order[0]), bytes = 4;
    for (ir::Variable variable : order) bytes += bytesOf(variable);

    Value oldTop = before.read(stackTop());
    Value start = allocateOnStack(before, before.i32(bytes), alignment);
    Value startAgain = after.sub(after.read(stackTop()), bytes);
    ir::Access access{.space = ir::Space::Local};
    for (ir::Variable variable : order) {
      Value value = before.read(variable);
      bool isBool = value->type == ir::kBool;
      before.store(start, isBool ? before.resize(ir::kI32, value) : value, access);
      Value restored = after.load(isBool ? ir::kI32 : value->type, startAgain, access);
      after.write(variable, isBool ? after.ne(restored, 0) : restored);
      access.offset += static_cast<int32_t>(bytesOf(variable));
    }
    before.store(start, oldTop, access);
    after.write(stackTop(), after.load(ir::kI32, startAgain, access));
  }
  before.jump(routine.entry);
  after.jump(call.to);
}

}  // namespace ferry::frontend
