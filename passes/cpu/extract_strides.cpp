#include <utility>

#include "passes/cpu/passes.h"
#include "passes/cpu/strides.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Computes the base of every value that has a stride. Those that nothing comes to use are left for simplify.
class StrideExtraction {
 public:
  explicit StrideExtraction(Function& function)
      : function_(function), strides_(function), bases_(function.instructionCount()) {}

  void run() {
    rewrite(function_, [&](Builder& builder, Value instruction) {
      visit(builder, *instruction);
      return nullptr;
    });
    for (Value phi : phis_) {
      for (Value& operand : phi->operands) operand = baseOf(operand);
    }
  }

 private:
  void visit(Builder& builder, Instruction& instruction) {
    if (strides_.of(&instruction).stride) {
      bases_[instruction.id] = makeBase(builder, instruction);
    } else if (instruction.accesses(Space::Global) || instruction.accesses(Space::Shared)) {
      separateAddress(builder, instruction.operands[0], instruction.access);
    } else if (strides_.needsOnlyBase(instruction, 0)) {
      instruction.operands[0] = baseOf(instruction.operands[0]);
    } else if (strides_.needsOnlyBase(instruction, 1)) {
      instruction.operands[1] = baseOf(instruction.operands[1]);
    } else if ((instruction.type == kBool && instruction.op != Op::Phi) || instruction.op == Op::UDiv ||
               instruction.op == Op::LShr) {
      // As `base + stride * x`, a loop's counter need not be a vector too, and row_tests.h can bound it over a row.
      for (Value& operand : instruction.operands) rebuild(builder, operand);
    }
  }

  // The offset goes into the base: the compiler would lose the stride again if anything were added after it.
  void separateAddress(Builder& builder, Value& address, Access& access) const {
    access.stride = static_cast<int8_t>(strides_.of(address).stride);
    if (access.stride) address = builder.add(baseOf(address), std::exchange(access.offset, 0));
  }

  Value baseOf(Value value) const { return strides_.of(value).stride ? bases_[value->id] : value; }

  Value makeBase(Builder& builder, const Instruction& instruction) {
    if (instruction.op == Op::LocalId) return builder.i32(0);
    Instruction base{.op = instruction.op == Op::Or ? Op::Add : instruction.op,
                     .type = instruction.type,
                     .operands = instruction.operands};
    if (base.op == Op::Phi) {
      base.block = builder.block();
      return builder.block()->instructions.emplace_back(phis_.emplace_back(function_.create(std::move(base))));
    }
    for (Value& operand : base.operands) operand = baseOf(operand);
    return builder.append(std::move(base));
  }

  void rebuild(Builder& builder, Value& value) const {
    const int64_t stride = strides_.of(value).stride;
    if (!stride) return;
    Value offset = builder.mul(builder.resize(value->type, builder.threadIndex(), true), stride);
    value = builder.add(bases_[value->id], offset);
  }

  Function& function_;
  const Strides strides_;
  std::vector<Value> bases_, phis_;
};

}  // namespace

void extractStrides(Function& function) { StrideExtraction(function).run(); }

}  // namespace ferry::ir::passes
