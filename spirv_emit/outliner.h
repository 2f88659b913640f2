// Keeps large kernels small for a compiler that vectorises lanes.
//
// Such a compiler writes out a branch for each lane wherever the processor has no instruction for a whole vector: at
// every scatter, and at every gather of less than a word. It then allocates registers in time that grows with the
// number of branches times the size of the kernel. So these, and the long matrix helpers, become calls of one copy.
#pragma once

#include <map>
#include <vector>

#include "abi/target.h"
#include "ir/function.h"
#include "spirv_emit/module_builder.h"

namespace ferry::spirv {

class Outliner {
 public:
  struct Operand {
    uint32_t word;
    Id parameterType = 0;  // 0 for a literal, a constant or a function, which the copy can name itself.
  };

  Outliner(ModuleBuilder& module, const ir::Function& function, const abi::Target& target);

  bool takes(const ir::Instruction& instruction) const { return taken_[instruction.id]; }

  // Emits a call of a function that is this one instruction. Like instructions share it.
  Id call(spv::Op op, ir::Type result, const std::vector<Operand>& operands);

  // Emits the functions. It follows the end of the kernel.
  void finish();

 private:
  struct Routine {
    spv::Op op;
    ir::Type result;
    std::vector<Operand> operands;
    Id id = 0;
  };

  void define(const Routine& routine);

  ModuleBuilder& module_;
  const std::vector<bool> taken_;
  std::map<Words, Routine> routines_;
};

}  // namespace ferry::spirv
