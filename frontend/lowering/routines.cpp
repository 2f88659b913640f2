// The part of KernelLowering that deals with functions that are not inlined.
#include <algorithm>
#include <utility>

#include "frontend/lowering/kernel_lowering.h"
#include "ir/analysis/liveness.h"

namespace ferry::frontend {

using ir::Builder;
using ir::Value;

namespace {

// With so many calls of one routine, phis cost more than saving does.
constexpr size_t kManyCallsOfRoutine = 8;

ir::Type typeOf(const ir::Function& function, ir::Variable variable) {
  return function.variables[static_cast<uint32_t>(variable)];
}

uint32_t savedBytes(ir::Type type) { return std::max(type.bytes(), 4u); }

// Stores the variables side by side at one address before a call, and loads them from the other after it.
void saveAndRestore(Builder& before, Value to, Builder& after, Value from, std::span<const ir::Variable> variables) {
  ir::Access access{.space = ir::Space::Local};
  for (ir::Variable variable : variables) {
    Value value = before.read(variable);
    bool isBool = value->type == ir::kBool;
    before.store(to, isBool ? before.resize(ir::kI32, value) : value, access);
    Value restored = after.load(isBool ? ir::kI32 : value->type, from, access);
    after.write(variable, isBool ? after.ne(restored, 0) : restored);
    access.offset += static_cast<int32_t>(savedBytes(value->type));
  }
}

}  // namespace

// The builder starts in an empty block, which becomes the entry.
KernelLowering::Routine& KernelLowering::addRoutine(uint32_t number, ir::Variable returnSite, Builder& builder) {
  Routine routine{.entry = builder.block(), .newReturnSite = function_.addVariable(ir::kI32), .returnSite = returnSite};
  builder.write(routine.returnSite, builder.read(routine.newReturnSite));
  return routines_.emplace(number, std::move(routine)).first->second;
}

// Gives the routine the parameters of this function, and reads them.
Words KernelLowering::addArguments(Routine& routine, uint32_t function, Builder& builder) {
  Words arguments;
  for (const ptx::Variable& parameter : program_.function(function).parameters) {
    for (ir::Type type : wordsOfSize(parameter.size))
      arguments.push_back(builder.read(routine.arguments.emplace_back(function_.addVariable(type))));
  }
  return arguments;
}

KernelLowering::Routine& KernelLowering::routineFor(uint32_t function) {
  if (auto found = routines_.find(function); found != routines_.end()) return found->second;
  Frame& frame = addFrame(function, routineChoice_.cycles.at(function) != 0);
  Builder builder(function_, function_.addBlock());
  Routine& routine = addRoutine(function, frame.addVariable(ir::kI32), builder);
  frame.enter(builder, addArguments(routine, function, builder));
  for (Value result : frame.leave(builder)) routine.results.push_back(builder.variable(result));
  builder.write(routine.newReturnSite, builder.read(routine.returnSite));
  routine.exit = builder.block();
  return routine;
}

std::optional<uint32_t> KernelLowering::dispatcherFor(const std::vector<uint32_t>& candidates) {
  const auto found = routineChoice_.dispatchers.find(candidates);
  if (found == routineChoice_.dispatchers.end()) return std::nullopt;
  const uint32_t number = found->second;
  if (routines_.contains(number)) return number;

  Builder builder(function_, function_.addBlock());
  Routine& routine = addRoutine(number, function_.addVariable(ir::kI32), builder);
  const Words arguments = addArguments(routine, candidates[0], builder);
  Value address = builder.read(routine.arguments.emplace_back(function_.addVariable(ir::kI32)));
  chooseCallee(builder, address, candidates, [&](uint32_t candidate) {
    const Words results = call(builder, number, candidate, arguments);
    for (size_t i = 0; i < results.size(); ++i) {
      if (i == routine.results.size()) routine.results.push_back(function_.addVariable(results[i]->type));
      builder.write(routine.results[i], results[i]);
    }
  });
  builder.write(routine.newReturnSite, builder.read(routine.returnSite));
  routine.exit = builder.block();
  return number;
}

Words KernelLowering::callRoutine(Builder& builder, uint32_t caller, uint32_t callee,
                                  std::span<const Value> arguments) {
  Routine& routine = routineFor(callee);
  for (size_t i = 0; i < arguments.size(); ++i) builder.write(routine.arguments[i], arguments[i]);
  // For now the edge leads past the call, so that liveness sees each function by itself.
  RoutineCall call{caller, callee, builder.block(), function_.addBlock()};
  call.from->successors = {call.to};
  routineCalls_.push_back(call);
  builder.moveTo(call.to);
  Words results;
  for (ir::Variable result : routine.results) results.push_back(builder.read(result));
  return results;
}

void KernelLowering::connectRoutines() {
  if (routineCalls_.empty()) return;
  endLiveRangesAtEntries();
  std::vector<std::vector<ir::Variable>> saved = variablesToSave();
  for (size_t i = 0; i < routineCalls_.size(); ++i) connectCall(routineCalls_[i], std::move(saved[i]));
  for (const auto& [function, routine] : routines_) {
    Builder builder(function_, routine.exit);
    builder.switchOn(builder.read(routine.newReturnSite), routine.returnSites);
  }
}

// A register that is first written under a predicate would seem live from the kernel's start, through every call.
void KernelLowering::endLiveRangesAtEntries() {
  ir::Liveness liveness(function_);
  for (const Frame& frame : frames_) {
    auto routine = routines_.find(frame.function());
    const ir::Block* entry = routine == routines_.end() ? frame.start() : routine->second.entry;
    std::vector<Value> rest = std::exchange(frame.start()->instructions, {});
    Builder builder(function_, frame.start());
    for (ir::Variable variable : frame.variables()) {
      liveness.focusOn(variable);
      if (liveness.isLiveInto(entry->id)) builder.write(variable, function_.undefined(typeOf(function_, variable)));
    }
    std::ranges::copy(rest, std::back_inserter(frame.start()->instructions));
  }
}

bool KernelLowering::mayReturn(uint32_t routine) const {
  const bool isDispatcher = routine >= program_.syntax().functions.size();
  return isDispatcher || !program_.function(routine).neverReturns;
}

bool KernelLowering::recurses(const RoutineCall& call) const {
  auto caller = routineChoice_.cycles.find(call.caller);
  return caller != routineChoice_.cycles.end() && caller->second != 0 &&
         caller->second == routineChoice_.cycles.at(call.callee);
}

// A call that does not recurse needs no saving. But a routine seems able to return to any caller, so what one caller
// leaves in variables is live in all the others, and takes a phi at each join there. Where a routine has many calls, a
// variable that most of them do not need is therefore saved too.
std::vector<std::vector<ir::Variable>> KernelLowering::variablesToSave() const {
  std::vector<std::optional<size_t>> callReturningTo(function_.blocks.size());
  std::map<uint32_t, size_t> returningCalls;
  for (size_t i = 0; i < routineCalls_.size(); ++i) {
    callReturningTo[routineCalls_[i].to->id] = i;
    returningCalls[routineCalls_[i].callee] += mayReturn(routineCalls_[i].callee);
  }
  ir::Liveness liveness(function_);
  std::vector<std::vector<ir::Variable>> saved(routineCalls_.size());
  auto saveWhereLive = [&](ir::Variable variable) {
    liveness.focusOn(variable);
    std::map<uint32_t, std::vector<size_t>> callsAcross;  // By callee.
    for (uint32_t block : liveness.liveBlocks()) {
      if (auto call = callReturningTo[block]) callsAcross[routineCalls_[*call].callee].push_back(*call);
    }
    for (const auto& [callee, calls] : callsAcross) {
      const bool isRare = returningCalls[callee] >= std::max(kManyCallsOfRoutine, 2 * calls.size());
      for (size_t call : calls) {
        if (isRare || routineChoice_.optimisesSize || recurses(routineCalls_[call])) saved[call].push_back(variable);
      }
    }
  };
  for (const Frame& frame : frames_) std::ranges::for_each(frame.variables(), saveWhereLive);
  for (const auto& [candidates, number] : routineChoice_.dispatchers) {
    if (auto routine = routines_.find(number); routine != routines_.end()) saveWhereLive(routine->second.returnSite);
  }
  return saved;
}

Value KernelLowering::saveArea(Routine& routine, ir::Slot needed) {
  if (!routine.saveArea) {
    routine.saveArea = function_.addSlot(needed);
    // Opaque, or scalar replacement would make variables of its contents again.
    routine.saveAddress = prologue_.opaque(prologue_.slotAddress(*routine.saveArea));
  }
  ir::Slot& slot = function_.slots[*routine.saveArea];
  slot = {std::max(slot.size, needed.size), std::max(slot.alignment, needed.alignment)};
  return routine.saveAddress;
}

void KernelLowering::connectCall(const RoutineCall& call, std::vector<ir::Variable> saved) {
  Routine& routine = routines_.at(call.callee);
  Builder before(function_, call.from), after(function_, function_.addBlock());
  before.write(routine.newReturnSite, routine.returnSites.size());
  routine.returnSites.push_back(after.block());

  if (!saved.empty()) {
    // The widest go first, which keeps each aligned.
    auto bytesOf = [&](ir::Variable variable) { return savedBytes(typeOf(function_, variable)); };
    std::ranges::stable_sort(saved, std::greater(), bytesOf);
    ir::Slot area{0, bytesOf(saved[0])};
    for (ir::Variable variable : saved) area.size += bytesOf(variable);

    if (recurses(call)) {
      // The old top of the stack goes last, where the new one finds it.
      const uint32_t bytes = area.size + 4;
      const ir::Access link{.space = ir::Space::Local, .offset = static_cast<int32_t>(area.size)};
      Value oldTop = before.read(stackTop());
      Value start = allocateOnStack(before, before.i32(bytes), area.alignment);
      Value startAgain = after.sub(after.read(stackTop()), bytes);
      saveAndRestore(before, start, after, startAgain, saved);
      before.store(start, oldTop, link);
      after.write(stackTop(), after.load(ir::kI32, startAgain, link));
    } else {
      Value start = saveArea(routine, area);
      saveAndRestore(before, start, after, start, saved);
    }
  }
  before.jump(routine.entry);
  after.jump(call.to);
}

}  // namespace ferry::frontend
