#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace ferry::ir {

// Evaluates each value that depends on LocalId and constants alone, for every thread of a block. A block has at most
// 1,024 threads, so this is cheap; and it is exact where reasoning about bits or ranges would give up.
class ThreadValues {
 public:
  explicit ThreadValues(const Function& function);

  // Its bits, by thread. The table is empty for any other value.
  const std::vector<uint64_t>& of(Value value) const { return tables_[value->id]; }

 private:
  std::vector<uint64_t> tabulate(const Function& function, const Instruction& instruction) const;

  std::vector<std::vector<uint64_t>> tables_;
};

}  // namespace ferry::ir
