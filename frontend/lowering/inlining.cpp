#include "frontend/lowering/inlining.h"

#include "ir/graph.h"

namespace ferry::frontend {
namespace {

struct Cost {
  uint64_t statements = 0, localBytes = 0;
};

struct Limits {
  Cost alwaysInlined, allCopies;  // Of one function, with all that is inlined into it.
};

constexpr Limits kForSpeed{{100, 256}, {50'000, 32 << 10}}, kForSize{{40, 256}, {300, 32 << 10}};
// Inlining multiplies a kernel if it leaves so many statements, and so many times as many as there were.
constexpr uint64_t kManyStatements = 20'000, kGrowth = 4;

class CallGraph {
 public:
  CallGraph(const Program& program, uint32_t kernel)
      : program_(program), functions_(program.reachableFrom(kernel)), callSites_(functions_.size()) {
    std::map<uint32_t, uint32_t> nodes;
    for (uint32_t function : functions_) nodes.emplace(function, nodes.size());
    for (uint32_t function : functions_) {
      std::vector<uint32_t> callees;
      for (uint32_t callee : program.callees(function)) callees.push_back(nodes.at(callee));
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
    std::vector<Cost> inlined(functions_.size());  // Zero for a routine.
    for (const Graph all = components(calls_); Graph::Nodes component : all.lists()) {
      const bool recurses = isCycle(calls_, component);
      plan.cycleCount += recurses;
      for (uint32_t node : component) {
        const ptx::References& own = program_.function(functions_[node]).references;
        Cost cost{own.statements + 1, own.localBytes};
        plan.statementsBefore += cost.statements;
        for (uint32_t callee : calls_[node]) {
          cost.statements += inlined[callee].statements;
          cost.localBytes += inlined[callee].localBytes;
        }
        const bool isRoutine = recurses || isTooLargeToCopy(cost, callSites_[node], limits);
        if (isRoutine) {
          plan.cycles[functions_[node]] = recurses ? plan.cycleCount : 0;
        } else {
          inlined[node] = cost;
        }
        if (isRoutine || callSites_[node] == 0) plan.statementsAfter += cost.statements;
      }
    }
    return plan;
  }

 private:
  static bool isTooLargeToCopy(Cost cost, uint64_t copies, const Limits& limits) {
    auto exceeds = [&](uint64_t Cost::* part) {
      return cost.*part > limits.alwaysInlined.*part && copies * cost.*part > limits.allCopies.*part;
    };
    return copies > 1 && (exceeds(&Cost::statements) || exceeds(&Cost::localBytes));
  }

  const Program& program_;
  const std::vector<uint32_t> functions_;  // By node.
  std::vector<uint64_t> callSites_;
  Graph calls_;
};

}  // namespace

RoutineChoice chooseRoutines(const Program& program, uint32_t kernel) {
  const CallGraph graph(program, kernel);
  CallGraph::Plan fast = graph.plan(kForSpeed);
  const bool multiplies =
      fast.statementsAfter > kManyStatements && fast.statementsAfter > kGrowth * fast.statementsBefore;
  if (fast.cycleCount == 0 || !multiplies) return {std::move(fast.cycles)};
  return {graph.plan(kForSize).cycles, true};
}

}  // namespace ferry::frontend
