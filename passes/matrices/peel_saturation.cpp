// A saturating product is a product from zero and a saturating addition for each element, since no unit saturates just
// once in a depth of 32. But sums that start small cannot overflow in a loop's first thousand iterations or so. Those
// are peeled into a loop of their own, in which the unit adds.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "ir/analysis/loops.h"
#include "passes/matrices/passes.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

constexpr int64_t kFewestIterations = 64;

// The product from zero that an addition takes an element of, in the same block; or else null.
Value productAddedBy(Value addition) {
  if (addition->op != Op::SAddSat || addition->operands[1]->op != Op::Extract) return nullptr;
  Value product = addition->operands[1]->operands[0];
  if (product->op != Op::MatrixProduct || product->block != addition->block) return nullptr;
  const Instruction& start = *product->operands[kProductC];
  const bool isFromZero =
      start.op == Op::Vector && std::ranges::all_of(start.operands, [](Value each) { return each->is(0); });
  return isFromZero ? product : nullptr;
}

int64_t largestElementOf(const Instruction& product) {
  const int64_t depth = int64_t{16} * product.operands[kProductB]->type.elements;
  return depth * (MatrixInput(product.immediate) == MatrixInput::S8S8 ? 128 * 128 : 255 * 255);
}

struct Peeling {
  std::vector<Block*> blocks;  // The header is first.
  int64_t iterations = INT32_MAX;
  std::map<Value, std::array<Value, 4>> additions;  // That cannot overflow in those: by product, for each element.
};

// Follows each sum back from the latch to its phi.
Peeling planPeeling(const Function& function, const Loops& loops, const Block& header) {
  Peeling plan;
  for (uint32_t block : loops.blocks(header.id)) plan.blocks.push_back(function.blocks[block].get());
  for (Value phi : header.phis()) {
    if (phi->operands.size() != 2 || !phi->operands[0]->isConstant()) continue;
    std::vector<Value> chain;
    int64_t growth = 0;
    Value sum = phi->operands[1];
    for (; productAddedBy(sum) && loops.innermost(sum->block->id) == header.id; sum = sum->operands[0])
      growth += largestElementOf(*productAddedBy(chain.emplace_back(sum)));
    if (sum != phi || chain.empty()) continue;
    const int64_t iterations =
        (INT32_MAX - std::abs(int64_t{static_cast<int32_t>(phi->operands[0]->immediate)})) / growth;
    if (iterations < kFewestIterations) continue;
    plan.iterations = std::min(plan.iterations, iterations);
    for (Value each : chain) plan.additions[productAddedBy(each)][each->operands[1]->immediate] = each;
  }
  std::erase_if(plan.additions, [](const auto& entry) { return std::ranges::count(entry.second, nullptr); });
  return plan;
}

// In variable form. The loop goes on in a copy of itself once it has run so many iterations.
void peel(Function& function, const Peeling& plan) {
  std::map<Block*, Block*> copies;
  for (Block* block : plan.blocks) copies[block] = function.addBlock();
  for (Block* block : plan.blocks) {
    std::map<Value, Value> values;
    for (Value each : block->instructions) {
      Instruction copy = *each;
      copy.block = copies[block];
      for (Value& operand : copy.operands) operand = operand->block == block ? values[operand] : operand;
      copies[block]->instructions.push_back(values[each] = function.create(std::move(copy)));
    }
    for (Block* next : block->successors)
      copies[block]->successors.push_back(copies.contains(next) ? copies[next] : next);
  }

  Block *header = plan.blocks.front(), *preheader = header->predecessors.front(), *latch = header->predecessors.back();
  const Variable left =
      beforeEnd(function, preheader, [&](Builder& builder) { return builder.variable(builder.i32(plan.iterations)); });
  Builder counter(function, function.addBlock());
  std::ranges::replace(latch->successors, header, counter.block());
  counter.write(left, counter.sub(counter.read(left), 1));
  counter.branch(counter.ne(counter.read(left), 0), header, copies[header]);
}

}  // namespace

void peelSaturation(Function& function) {
  if (!function.contains(Op::SAddSat)) return;
  const Loops loops(function);
  std::vector<Peeling> plans;
  for (const auto& header : function.blocks) {
    if (!loops.isHeader(header->id)) continue;
    const bool isInnermost = std::ranges::all_of(loops.blocks(header->id),
                                                 [&](uint32_t block) { return loops.innermost(block) == header->id; });
    if (!isInnermost) continue;
    if (Peeling plan = planPeeling(function, loops, *header); !plan.additions.empty()) plans.push_back(std::move(plan));
  }
  if (plans.empty()) return;

  demoteValues(function);
  for (const Peeling& plan : plans) peel(function, plan);
  promoteVariables(function);

  std::map<Value, std::array<Value, 4>> additions;
  for (Peeling& plan : plans) additions.merge(plan.additions);
  rewrite(function, [&](Builder& builder, Value each) -> Value {
    if (const auto group = additions.find(each); group != additions.end()) {
      std::vector<Value> starts;
      for (Value addition : group->second) starts.push_back(addition->operands[0]);
      each->operands[kProductC] = builder.vector(starts);
    }
    const bool isPeeled = each->op == Op::SAddSat && each->operands[1]->op == Op::Extract &&
                          additions.contains(each->operands[1]->operands[0]);
    return isPeeled ? each->operands[1] : nullptr;
  });
  simplify(function);
}

}  // namespace ferry::ir::passes
