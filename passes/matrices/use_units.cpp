#include <algorithm>
#include <utility>

#include "passes/matrices/pairs.h"
#include "passes/matrices/passes.h"
#include "passes/matrices/units.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

using namespace matrices;
using Words = std::vector<Value>;

bool isMatrixOperation(Value each) { return each->op == Op::MatrixProduct || each->op == Op::LoadTiles; }

// Makes each element of a fragment one value: an Extract just after what yields the vector, or an operand of the Vector
// that a product takes. Layouts are then a matter of scalars alone.
void scalariseFragments(Function& function) {
  rewrite(function, [&](Builder& builder, Value each) -> Value {
    if (each->op == Op::Extract && each->operands[0]->op == Op::Vector)
      return each->operands[0]->operands[each->immediate];
    if (!isMatrixOperation(each) && !(each->op == Op::Load && each->type.isVector())) return nullptr;
    auto rebuilt = [&](Value vector) {
      if (!vector->type.isVector() || vector->op == Op::Vector) return vector;
      Value result = function.create(
          {.op = Op::Vector, .type = vector->type, .operands = builder.elements(vector), .block = builder.block()});
      return builder.block()->instructions.emplace_back(result);  // A builder would fold it.
    };
    Instruction copy = *each;
    std::ranges::transform(copy.operands, copy.operands.begin(), rebuilt);
    return rebuilt(builder.append(std::move(copy)));
  });
}

Words elementsOf(Value fragment) { return fragment->op == Op::Vector ? fragment->operands : Words{fragment}; }

class Products {
 public:
  Products(Function& function, const Unit& unit)
      : unit_(unit), editor_(function), loads_(editor_), pairs_(editor_, loads_) {}

  void run() {
    for (Value each : editor_.function().instructions()) {
      if (each->op == Op::MatrixProduct) lower(each);
    }
    pairs_.finish(unit_.a.layout.ofPair());
    editor_.commit([&](Value operand, Point use) { return pairs_.inPtxLayout(operand, use); });
  }

 private:
  // The registers that the unit takes for these words of PTX's.
  Words operandOf(const Words& words, const Layout& layout, bool repeats, Point use) {
    if (loads_.canLoad(words)) {
      // As late as may be: a kernel loads many fragments ahead, and here they may take twice the registers.
      Words& loaded = operands_[{words, layout, nullptr}];
      if (loaded.empty()) loaded = loads_.load(words, repeats ? layout.repeated() : layout, loads_.latest(words, use));
      return loaded;
    }
    Words& registers = operands_[{words, layout, use.block}];
    if (!registers.empty()) return registers;
    for (size_t first = 0; first < words.size(); first += 2) {
      const Pair pair = pairs_.inLayout({words[first], words[first + 1]}, layout.ofPair(), use);
      if (repeats) {
        std::ranges::copy(editor_.at(use, [&](Builder& builder) { return repeat(builder, pair); }),
                          std::back_inserter(registers));
      } else {
        std::ranges::copy(pair, std::back_inserter(registers));
      }
    }
    return registers;
  }

  void lower(Value product) {
    const Point point = editor_.before(product);
    Words a = elementsOf(product->operands[kProductA]), b = elementsOf(product->operands[kProductB]);
    const size_t given = a.size() / 2, taken = product->type.element() == kI32 ? unit_.int8Slices : 2;
    Layout ofA = unit_.a.layout, ofB = unit_.b.layout;
    if (given < taken) {
      for (Words* words : {&a, &b}) words->resize(2 * words->size(), editor_.function().constant(kI32, 0));
    } else if (given == 1) {
      ofA = ofA.ofOneSlice();
      ofB = ofB.ofOneSlice();
    } else if (!unit_.a.repeats && loads_.canLoad(a) && loads_.canLoad(b)) {
      // Any order of k will do, if A and B agree.
      ofA = ofA.withWholeRows();
      ofB = ofB.withWholeRows();
    }
    a = operandOf(a, ofA, unit_.a.repeats, point);
    b = operandOf(b, ofB, unit_.b.repeats, point);
    Words sums = accumulatorOf(product);

    const size_t steps = std::max<size_t>(given / taken, 1);
    sums = editor_.at(point, [&](Builder& builder) {
      auto part = [&](const Words& words, size_t step) {
        return builder.vector(std::span(words).subspan(step * words.size() / steps, words.size() / steps));
      };
      Value sum = builder.vector(sums);
      for (size_t step = 0; step < steps; ++step) {
        sum = builder.append({.op = Op::UnitProduct,
                              .type = product->type,
                              .immediate = product->immediate,
                              .operands = {builder.allLanes(), part(a, step), part(b, step), sum}});
      }
      return builder.elements(sum);
    });
    defineResult(product, sums);
  }

  // A pair's two values have the same places in the unit's accumulator as in PTX's.
  static auto pairsOf(Value product) { return std::span(kAccumulatorPairs).first(product->type.elements / 2); }

  Words accumulatorOf(Value product) {
    Words sums = elementsOf(product->operands[kProductC]);
    for (auto [upper, lower] : pairsOf(product)) {
      const Pair pair = pairs_.inLayout({sums[upper], sums[lower]}, unit_.a.layout.ofPair(), editor_.before(product));
      sums[upper] = pair[0];
      sums[lower] = pair[1];
    }
    return sums;
  }

  // scalariseFragments has put the result's elements just after the product, in their order.
  void defineResult(Value product, const Words& sums) {
    const auto results = std::span(product->block->instructions).subspan(editor_.after(product).index);
    for (auto [upper, lower] : pairsOf(product))
      pairs_.define({results[upper], results[lower]}, {sums[upper], sums[lower]}, unit_.a.layout.ofPair());
  }

  const Unit& unit_;
  Editor editor_;
  FragmentLoads loads_;
  Pairs pairs_;
  std::map<std::tuple<Words, Layout, Block*>, Words> operands_;  // One that was loaded serves in every block.
};

}  // namespace

void useMatrixUnits(Function& function, const abi::Target& target) {
  if (std::ranges::none_of(function.instructions(), isMatrixOperation)) return;
  scalariseFragments(function);
  splitCriticalEdges(function);
  Products(function, *unitOf(target)).run();
  simplify(function);
}

}  // namespace ferry::ir::passes
