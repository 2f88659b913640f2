#include "spirv_emit/outliner.h"

#include <string_view>

#include "ir/analysis/uniformity.h"

namespace ferry::spirv {
namespace {

// Of accesses that go lane by lane, times instructions. Below it they stay in line, which is faster.
constexpr size_t kAffordableWork = 100'000;

bool mayGoLaneByLane(ir::Value access) {
  if (!access->accesses(ir::Space::Global) && !access->accesses(ir::Space::Shared)) return false;
  if (access->access.order != ir::Order::Weak) return false;
  if (access->op != ir::Op::Store) return access->op == ir::Op::Load && access->type.bits() < 32;
  const ir::Type type = access->operands[1]->type;
  return type.bits() < 32 || access->access.stride != static_cast<int>(type.bytes());
}

std::vector<bool> findOutlined(const ir::Function& function, const abi::Target& target) {
  std::vector<bool> outlined(function.instructionCount());
  if (!target.tuning.vectorisesLanes) return outlined;

  std::vector<ir::Value> accesses;
  size_t instructions = 0;
  for (ir::Value instruction : function.instructions()) {
    ++instructions;
    outlined[instruction->id] = instruction->callee && std::string_view(instruction->callee).starts_with("ferry_mma_");
    if (mayGoLaneByLane(instruction)) accesses.push_back(instruction);
  }
  if (accesses.size() * instructions <= kAffordableWork) return outlined;

  // The compiler takes what a call returns to differ between lanes, and an access at one address is short anyway.
  const ir::ControlFlow control(function);
  const ir::Uniformity uniformity(control);
  for (ir::Value access : accesses)
    outlined[access->id] =
        access->access.stride || uniformity.ofValue(access->operands[0], access->block->id) != ir::Divergence::Uniform;
  return outlined;
}

}  // namespace

Outliner::Outliner(ModuleBuilder& module, const ir::Function& function, const abi::Target& target)
    : module_(module), taken_(findOutlined(function, target)) {}

Id Outliner::call(spv::Op op, ir::Type result, const std::vector<Operand>& operands) {
  Operands form{op, module_.type(result)};
  Words arguments;
  for (auto [word, parameterType] : operands) {
    form.add(Words{parameterType, parameterType ? 0 : word});
    if (parameterType) arguments.push_back(word);
  }
  Routine& routine = routines_[form.words];
  if (!routine.id) routine = {op, result, operands, module_.newId()};
  return module_.value(spv::Op::OpFunctionCall, module_.type(result), {routine.id, arguments});
}

void Outliner::finish() {
  for (const auto& [form, routine] : routines_) define(routine);
}

void Outliner::define(const Routine& routine) {
  Id result = module_.type(routine.result);
  Words signature{result};
  for (const Operand& operand : routine.operands) {
    if (operand.parameterType) signature.push_back(operand.parameterType);
  }
  module_.code(spv::Op::OpFunction, {result, routine.id, spv::FunctionControlMask::DontInline,
                                     module_.type(spv::Op::OpTypeFunction, {signature})});
  Words words;
  for (auto [word, parameterType] : routine.operands)
    words.push_back(parameterType ? module_.value(spv::Op::OpFunctionParameter, parameterType, {}) : word);
  module_.code(spv::Op::OpLabel, {module_.newId()});
  if (routine.result == ir::kVoid) {
    module_.code(routine.op, {words});
    module_.code(spv::Op::OpReturn);
  } else {
    module_.code(spv::Op::OpReturnValue, {module_.value(routine.op, result, {words})});
  }
  module_.code(spv::Op::OpFunctionEnd);
}

}  // namespace ferry::spirv
