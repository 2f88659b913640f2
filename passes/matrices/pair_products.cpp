#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "passes/matrices/passes.h"
#include "passes/matrices/units.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// In instructions. A partner that is further away would keep too many values waiting for it.
constexpr ptrdiff_t kFurthestPartner = 1024;

using Position = std::vector<Value>::iterator;

bool areEqual(Value a, Value b) {
  return a == b || (a->op == Op::Vector && b->op == Op::Vector && a->operands == b->operands);
}

// Finds the next product with the same A that is not taken yet, and sinks `first` and all that depends on it below
// that. Null if there is none, or if a dependent that cannot move is in the way.
Value sinkToPartner(Position first, Position end, const std::unordered_map<Value, Value>& partners) {
  Value product = *first;
  std::unordered_set<Value> dependents{product};
  auto depends = [&](Value each) { return dependents.contains(each); };
  const auto last = first + std::min(end - first, kFurthestPartner);
  for (auto next = first + 1; next != last; ++next) {
    Value each = *next;
    if (std::ranges::any_of(each->operands, depends)) {
      const bool isFreeProduct = each->op == Op::MatrixProduct && !partners.contains(each);
      if (each->has(kReads | kEffects) && !isFreeProduct) break;
      dependents.insert(each);
    } else if (each->op == Op::MatrixProduct && each->immediate == product->immediate && !partners.contains(each) &&
               areEqual(each->operands[kProductA], product->operands[kProductA])) {
      std::stable_partition(first, next + 1, std::not_fn(depends));
      return each;
    }
  }
  return nullptr;
}

// Maps the products of each pair to each other, and leaves them next to each other. A lone one maps to itself.
void findPartners(Block& block, std::unordered_map<Value, Value>& partners) {
  for (auto next = block.instructions.begin(); next != block.instructions.end();) {
    Value product = *next;
    if (product->op != Op::MatrixProduct || partners.contains(product)) {
      ++next;
      continue;
    }
    Value partner = sinkToPartner(next, block.instructions.end(), partners);
    partners[product] = partner ? partner : product;
    if (partner) partners[partner] = product;
  }
}

Value multiplyBoth(Builder& builder, const Instruction& left, const Instruction& right) {
  Instruction both = left;
  std::vector<Value> columns, sums = builder.elements(left.operands[kProductC]);
  for (unsigned slice = 0; slice < left.operands[kProductB]->type.elements; ++slice) {
    for (const Instruction* tile : {&left, &right})
      columns.push_back(builder.extract(tile->operands[kProductB], slice));
  }
  for (unsigned index = 0; index < left.type.elements; ++index) {
    sums.push_back(&left == &right ? builder.constant(left.type.element(), 0)
                                   : builder.extract(right.operands[kProductC], index));
  }
  both.operands[kProductB] = builder.vector(columns);
  both.operands[kProductC] = builder.vector(sums);
  both.type = both.operands[kProductC]->type;
  return builder.append(std::move(both));
}

}  // namespace

void pairProducts(Function& function, const abi::Target& target) {
  if (matrices::unitOf(target)->tiles == 1 || !function.contains(Op::MatrixProduct)) return;
  std::unordered_map<Value, Value> partners;
  for (const auto& block : function.blocks) findPartners(*block, partners);

  std::unordered_map<Value, Value> leftTiles;
  rewrite(function, [&](Builder& builder, Value each) -> Value {
    if (each->op != Op::MatrixProduct) return nullptr;
    if (auto made = leftTiles.find(each); made != leftTiles.end()) return made->second;
    // The product that was sunk comes second, and is the left tile.
    Value left = partners.at(each);
    const std::vector<Value> sums = builder.elements(multiplyBoth(builder, *left, *each));
    leftTiles[left] = builder.vector(std::span(sums).first(sums.size() / 2));
    return left == each ? leftTiles[left] : builder.vector(std::span(sums).last(sums.size() / 2));
  });
  simplify(function);
}

}  // namespace ferry::ir::passes
