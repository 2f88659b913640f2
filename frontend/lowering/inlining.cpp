#include "frontend/lowering/inlining.h"

#include <algorithm>

#include "ir/graph.h"

namespace ferry::frontend {
namespace {

struct Cost {
  uint64_t statements = 0, localBytes = 0;
  // A routine seems able to return to any of its callers, so what is live across one call takes phis at all the others.
  uint64_t routineCalls = 0;
  // Lanes that call a routine from different places meet in it, which such a function could tell.
  bool mayAskWhichLanesRun = false;
};

struct Limits {
  Cost alwaysInlined, allCopies;  // Of one function, with all that is inlined into it.
};

constexpr Limits kForSpeed{{100, 256, 1}, {50'000, 32 << 10, 16}}, kForSize{{40, 256, 1}, {300, 32 << 10, 16}};
// Inlining multiplies a kernel if it leaves so many statements, and so many times as many as there were.
constexpr uint64_t kManyStatements = 20'000, kGrowth = 4;
// A dispatcher costs a second call at run time, so it must spare the kernel so many calls.
constexpr size_t kManyCalls = 32;

bool areCalledAlike(const ptx::Function& a, const ptx::Function& b) {
  auto same = [](const ptx::Variable& x, const ptx::Variable& y) {
    return x.size == y.size && x.isUnsized == y.isUnsized;
  };
  return std::ranges::equal(a.parameters, b.parameters, same) && std::ranges::equal(a.results, b.results, same);
}

// The text will do, since a false match only keeps a function inlined. A vote with no mask takes the active lanes.
bool mayAskWhichLanesRun(const ptx::Function& function) {
  return function.body.find("activemask") != function.body.npos || function.body.find("vote.") != function.body.npos;
}

// Without a dispatcher there is a call for each site and candidate: a class hierarchy grows by its square.
Dispatchers proposeDispatchers(const Program& program, uint32_t kernel) {
  std::map<std::vector<uint32_t>, size_t> siteCounts;
  for (uint32_t function : program.reachableFrom(kernel)) {
    for (const ptx::Signature& call : program.function(function).references.indirectCalls)
      ++siteCounts[program.indirectCallees(call)];
  }
  Dispatchers dispatchers;
  for (const auto& [candidates, sites] : siteCounts) {
    if (sites * candidates.size() < sites + candidates.size() + kManyCalls) continue;
    auto isLikeFirst = [&](uint32_t each) {
      const ptx::Function& function = program.function(each);
      return function.isDefined() && areCalledAlike(function, program.function(candidates[0]));
    };
    if (std::ranges::all_of(candidates, isLikeFirst))
      dispatchers.emplace(candidates, program.syntax().functions.size() + dispatchers.size());
  }
  return dispatchers;
}

class CallGraph {
 public:
  CallGraph(const Program& program, uint32_t kernel, const Dispatchers& dispatchers)
      : functions_(program.reachableFrom(kernel)) {
    std::vector<std::vector<uint32_t>> calleeLists;
    for (uint32_t function : functions_) {
      const ptx::References& own = program.function(function).references;
      ownCosts_.push_back({.statements = own.statements + 1,
                           .localBytes = own.localBytes,
                           .mayAskWhichLanesRun = mayAskWhichLanesRun(program.function(function))});
      neverReturns_.push_back(program.function(function).neverReturns);
      calleeLists.push_back(calleesOf(program, own, dispatchers));
    }
    for (const auto& [candidates, number] : dispatchers) {
      functions_.push_back(number);
      ownCosts_.push_back({.statements = candidates.size()});
      neverReturns_.push_back(false);
      calleeLists.push_back(candidates);
    }
    std::map<uint32_t, uint32_t> nodes;
    for (uint32_t function : functions_) nodes.emplace(function, nodes.size());
    callSites_.resize(nodes.size());
    for (std::vector<uint32_t>& callees : calleeLists) {
      for (uint32_t& callee : callees) callee = nodes.at(callee);
      for (uint32_t callee : callees) ++callSites_[callee];
      calls_.addNode(callees);
    }
  }

  struct Plan {
    std::map<uint32_t, uint32_t> cycles;
    uint32_t cycleCount = 0;
    uint64_t statementsBefore = 0, statementsAfter = 0;
  };

  // Works bottom up, so that a function's cost includes what is inlined into it.
  Plan plan(const Limits& limits) const {
    Plan plan;
    std::vector<Cost> inlined(functions_.size());  // What each call of a function adds to its caller.
    for (const Graph all = components(calls_); Graph::Nodes component : all.lists()) {
      const bool recurses = isCycle(calls_, component);
      plan.cycleCount += recurses;
      for (uint32_t node : component) {
        Cost cost = ownCosts_[node];
        plan.statementsBefore += cost.statements;
        for (uint32_t callee : calls_[node]) {
          cost.statements += inlined[callee].statements;
          cost.localBytes += inlined[callee].localBytes;
          cost.routineCalls += inlined[callee].routineCalls;
          cost.mayAskWhichLanesRun |= inlined[callee].mayAskWhichLanesRun;
        }
        // One copy of a function that never returns costs nothing: its callers only jump to it.
        const bool isRoutine = recurses || (neverReturns_[node] && callSites_[node] > 1) ||
                               isTooLargeToCopy(cost, callSites_[node], limits);
        if (isRoutine) {
          plan.cycles[functions_[node]] = recurses ? plan.cycleCount : 0;
          inlined[node].routineCalls = neverReturns_[node] ? 0 : 1;
        } else {
          inlined[node] = cost;
        }
        if (isRoutine || callSites_[node] == 0) plan.statementsAfter += cost.statements;
      }
    }
    return plan;
  }

 private:
  static std::vector<uint32_t> calleesOf(const Program& program, const ptx::References& caller,
                                         const Dispatchers& dispatchers) {
    std::vector<uint32_t> callees;
    for (uint32_t callee : caller.callees) callees.push_back(program.syntax().functionDefinition(callee));
    for (const ptx::Signature& call : caller.indirectCalls) {
      const std::vector<uint32_t> candidates = program.indirectCallees(call);
      if (auto dispatcher = dispatchers.find(candidates); dispatcher != dispatchers.end()) {
        callees.push_back(dispatcher->second);
      } else {
        std::ranges::copy(candidates, std::back_inserter(callees));
      }
    }
    return callees;
  }

  static bool isTooLargeToCopy(Cost cost, uint64_t copies, const Limits& limits) {
    auto exceeds = [&](uint64_t Cost::* part) {
      return cost.*part > limits.alwaysInlined.*part && copies * cost.*part > limits.allCopies.*part;
    };
    const bool multipliesCalls = exceeds(&Cost::routineCalls) && !cost.mayAskWhichLanesRun;
    return copies > 1 && (exceeds(&Cost::statements) || exceeds(&Cost::localBytes) || multipliesCalls);
  }

  std::vector<uint32_t> functions_;  // By node, with the dispatchers last.
  std::vector<Cost> ownCosts_;
  std::vector<bool> neverReturns_;
  std::vector<uint64_t> callSites_;
  Graph calls_;
};

}  // namespace

RoutineChoice chooseRoutines(const Program& program, uint32_t kernel) {
  // Only dispatchers that recurse are kept. Another would bring a loop to a kernel that may have had none.
  Dispatchers dispatchers = proposeDispatchers(program, kernel);
  if (!dispatchers.empty()) {
    std::map<uint32_t, uint32_t> cycles = CallGraph(program, kernel, dispatchers).plan(kForSpeed).cycles;
    std::erase_if(dispatchers, [&](const auto& dispatcher) { return cycles[dispatcher.second] == 0; });
  }
  const CallGraph graph(program, kernel, dispatchers);
  CallGraph::Plan fast = graph.plan(kForSpeed);
  const bool multiplies =
      fast.statementsAfter > kManyStatements && fast.statementsAfter > kGrowth * fast.statementsBefore;
  if (fast.cycleCount == 0 || !multiplies) return {std::move(fast.cycles), std::move(dispatchers)};
  return {graph.plan(kForSize).cycles, std::move(dispatchers), true};
}

}  // namespace ferry::frontend
