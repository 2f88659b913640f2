// A unit computes the transposed product (passes/matrices/units.h), so PTX's B is its left operand.
#include "spirv_emit/matrix_units.h"

#include "ir/text/spellings.h"
#include "support/format.h"

namespace ferry::spirv {
namespace {

constexpr std::string_view kWmma = "ferry_wmma_", kDpas = "__builtin_IB_sub_group";

// vISA's names for the precisions of A and B, by ir::MatrixInput.
constexpr std::string_view kPrecisions[][2] = {{"hf", "hf"}, {"bf", "bf"}, {"tf32", "tf32"}, {"u8", "u8"},
                                               {"u8", "s8"}, {"s8", "u8"}, {"s8", "s8"}};

// Intel's matrix extensions are specified only for sub-groups of 8 and 16, so these are the built-ins beneath them. IGC
// (1.0.15136 to 2.40) hands their operands' registers to dpas as they are. So 32 lanes can pass half as many elements.
std::string nameOf(abi::MatrixUnit unit, const ir::Instruction& product) {
  const auto [ofA, ofB] = kPrecisions[product.immediate];
  const bool ofIntegers = product.type.element() == ir::kI32;
  switch (unit) {
    case abi::MatrixUnit::XeHpg: return format("{}_{}_{}_{}_8_8", kDpas, ofIntegers ? "idpas" : "fdpas", ofB, ofA);
    case abi::MatrixUnit::XeHpc:
      return format("{}16_{}_{}_{}_8_8", kDpas, ofIntegers ? "idpas" : "fdpas_f_f", ofB, ofA);
    default: return format("{}{}", kWmma, ir::text::kMatrixInputs[product.immediate]);
  }
}

}  // namespace

Id emitUnitProduct(ModuleBuilder& module, abi::MatrixUnit unit, const ir::Instruction& product, const Words& operands) {
  using enum ir::ProductOperand;
  auto typeOf = [&](ir::ProductOperand operand) { return module.type(product.operands[operand]->type); };
  const Id result = typeOf(kProductC);
  const Id function = module.helper(nameOf(unit, product), result, {result, typeOf(kProductB), typeOf(kProductA)});
  return module.value(spv::Op::OpFunctionCall, result,
                      {function, operands[kProductC], operands[kProductB], operands[kProductA]});
}

bool isUnitProduct(std::string_view import) { return import.starts_with(kWmma) || import.starts_with(kDpas); }

}  // namespace ferry::spirv
