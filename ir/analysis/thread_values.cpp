#include "ir/analysis/thread_values.h"

#include <algorithm>
#include <array>

#include "ir/fold.h"

namespace ferry::ir {

ThreadValues::ThreadValues(const Function& function) : tables_(function.instructionCount()) {
  // Far more than real kernels have. Past it, values are only taken to be unknown.
  constexpr size_t kMaxEntries = 4 << 20;
  size_t entries = 0;
  for (Value instruction : function.instructions()) {
    tables_[instruction->id] = tabulate(function, *instruction);
    entries += of(instruction).size();
    if (entries > kMaxEntries) break;
  }
}

std::vector<uint64_t> ThreadValues::tabulate(const Function& function, const Instruction& instruction) const {
  const uint32_t threads = function.maxThreads;
  std::vector<uint64_t> table;
  std::array<uint64_t, 3> numbers{};
  const std::vector<Value>& operands = instruction.operands;
  auto isKnown = [&](Value operand) { return operand->isConstant() || !of(operand).empty(); };
  if (instruction.op == Op::LocalId) {
    const uint32_t length = function.threadsInRow();
    for (uint32_t thread = 0; thread < threads; ++thread)
      table.push_back(instruction.immediate ? thread / length : thread % length);
  } else if (instruction.op != Op::Phi && operands.size() <= numbers.size() && std::ranges::all_of(operands, isKnown)) {
    for (uint32_t thread = 0; thread < threads; ++thread) {
      std::ranges::transform(operands, numbers.begin(),
                             [&](Value each) { return each->isConstant() ? each->immediate : of(each)[thread]; });
      std::optional<uint64_t> result = evaluate(instruction, std::span(numbers).first(operands.size()));
      if (!result) return {};
      table.push_back(*result);
    }
  }
  return table;
}

}  // namespace ferry::ir
