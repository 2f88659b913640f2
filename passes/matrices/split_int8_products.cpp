#include <algorithm>
#include <string_view>

#include "passes/matrices/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

struct Product {
  std::string_view whole;
  const char* half;
};

// For each combination of the signs of A and B.
constexpr Product kProducts[] = {{"ferry_mma_uu_twice", "ferry_mma_uu"},
                                 {"ferry_mma_us_twice", "ferry_mma_us"},
                                 {"ferry_mma_su_twice", "ferry_mma_su"},
                                 {"ferry_mma_ss_twice", "ferry_mma_ss"}};

enum Operand : uint8_t { kMask, kLane, kA, kB, kAccumulator };

}  // namespace

void splitInt8Products(Function& function) {
  rewrite(function, [](Builder& builder, Value call) -> Value {
    if (call->op != Op::CallCollective) return nullptr;
    const Product* product = std::ranges::find(kProducts, call->callee, &Product::whole);
    if (product == std::end(kProducts)) return nullptr;
    const std::vector<Value>& operands = call->operands;
    const std::vector<Value> a = builder.elements(operands[kA]), b = builder.elements(operands[kB]);
    Value accumulator = operands[kAccumulator];
    for (size_t half : {0, 1}) {
      Value rows = builder.vector(std::span(a).subspan(2 * half, 2));
      accumulator = builder.call(product->half, call->type,
                                 {operands[kMask], operands[kLane], rows, b[half], accumulator}, Op::CallCollective);
    }
    return accumulator;
  });
}

}  // namespace ferry::ir::passes
