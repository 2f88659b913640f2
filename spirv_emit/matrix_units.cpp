// A unit computes the transposed product (passes/matrices/units.h), so PTX's B is its left operand.
#include "spirv_emit/matrix_units.h"

#include "ir/text/spellings.h"
#include "support/format.h"

namespace ferry::spirv {
namespace {

constexpr std::string_view kWmma = "ferry_wmma_", kDpas = "__builtin_IB_sub_group_";

// vISA's names for the precisions of A and B, by ir::MatrixInput.
constexpr std::string_view kPrecisions[][2] = {{"hf", "hf"}, {"bf", "bf"}, {"tf32", "tf32"}, {"u8", "u8"},
                                               {"u8", "s8"}, {"s8", "u8"}, {"s8", "s8"}};

}  // namespace

Id emitUnitProduct(ModuleBuilder& module, abi::MatrixUnit unit, const ir::Instruction& product, const Words& operands) {
  using enum ir::ProductOperand;
  auto typeOf = [&](ir::ProductOperand operand) { return module.type(product.operands[operand]->type); };
  const Id result = typeOf(kProductC);
  const Words types{result, typeOf(kProductB), typeOf(kProductA)};
  const Words arguments{operands[kProductC], operands[kProductB], operands[kProductA]};
  auto call = [&](const std::string& name) {
    return module.value(spv::Op::OpFunctionCall, result, {module.helper(name, result, types), arguments});
  };
  const auto [ofA, ofB] = kPrecisions[product.immediate];

  switch (unit) {
    // Khronos's and Intel's matrix extensions are specified only for sub-groups of 8 and 16. At 32 lanes a value is two
    // variables on Xe-HPG, of which inline vISA would get only the first; IGC's built-in makes a product of each.
    case abi::MatrixUnit::XeHpg:
      return call(format("{}{}dpas_{}_{}_8_8", kDpas, product.type.element() == ir::kI32 ? 'i' : 'f', ofB, ofA));
    case abi::MatrixUnit::XeHpc: {
      const std::string text = format("dpas.{}.{}.8.8 (M1_NM, 16) $0.0 $1.0 $3.0 $2(0,0)", ofA, ofB);
      return module.value(spv::Op::OpAsmCallINTEL, result,
                          {module.assembly(text, "=rw,rw,rw,rw", result, types), arguments});
    }
    default: return call(format("{}{}", kWmma, ir::text::kMatrixInputs[product.immediate]));
  }
}

bool isUnitProduct(std::string_view import) { return import.starts_with(kWmma) || import.starts_with(kDpas); }

}  // namespace ferry::spirv
