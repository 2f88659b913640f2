#include "ir/text/spellings.h"
#include "passes/matrices/passes.h"
#include "passes/matrices/units.h"
#include "passes/rewrite.h"
#include "support/format.h"

namespace ferry::ir::passes {
namespace {

Value callLoad(Builder& builder, const Instruction& load) {
  const unsigned count = load.type.elements;
  Value address = load.operands[1], offset = builder.i32(0);
  // Loads whose addresses differ by a constant can then share their shuffles.
  if (address->op == Op::Add && address->operands[1]->isConstant()) {
    offset = address->operands[1];
    address = address->operands[0];
  }
  Value tiles =
      builder.call("ferry_mma_load_tiles", kI32.vector(4),
                   {load.operands[0], builder.lane(), builder.convert(Op::SharedPointer, kSharedPointer, offset),
                    address, builder.i32(count), builder.i32(TileOrder(load.immediate) == TileOrder::Transposed)},
                   Op::CallCollective);
  const std::vector<Value> words = builder.elements(tiles);
  return builder.vector(std::span(words).first(count));
}

Value callProduct(Builder& builder, const Instruction& product) {
  std::vector<Value> arguments = product.operands;
  const bool hasTwoSlices = arguments[kProductB]->type.elements == 2;
  arguments.insert(arguments.begin() + 1, builder.lane());
  const std::string helper =
      format("ferry_mma_{}{}", text::kMatrixInputs[product.immediate], hasTwoSlices ? "_twice" : "");
  return builder.call(Builder::intern(helper), product.type, std::move(arguments), Op::CallCollective);
}

}  // namespace

void lowerPortableMatrices(Function& function, const abi::Target& target) {
  const matrices::Unit* unit = matrices::unitOf(target);
  rewrite(function, [&](Builder& builder, Value each) -> Value {
    if (each->op == Op::LoadTiles && !unit) return callLoad(builder, *each);
    const bool lacksUnit = each->op == Op::MatrixProduct && !(unit && unit->multiplies(MatrixInput(each->immediate)));
    return lacksUnit ? callProduct(builder, *each) : nullptr;
  });
}

}  // namespace ferry::ir::passes
