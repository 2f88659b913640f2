#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace ferry::ir {

// The values that follow from the thread's index alone, simply worked out for each thread of a block.
class ThreadValues {
 public:
  explicit ThreadValues(const Function& function);

  // By thread. It is empty for any other value.
  const std::vector<uint64_t>& of(Value value) const { return tables_[value->id]; }

 private:
  std::vector<uint64_t> tabulate(const Function& function, const Instruction& instruction) const;

  std::vector<std::vector<uint64_t>> tables_;
};

}  // namespace ferry::ir
