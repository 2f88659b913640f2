#include "passes/matrices/pairs.h"

namespace ferry::ir::passes::matrices {
namespace {

// Of a chain of elementwise operations. One that is longer is converted there.
constexpr unsigned kDeepestChain = 256;

}  // namespace

Pair Pairs::inLayout(Pair pair, const Layout& layout, Point use, unsigned depth) {
  if (pair[0] == pair[1] && editor_.isWarpUniform(pair[0], use.block)) return pair;
  if (auto known = known_.find({pair, layout}); known != known_.end()) return known->second;

  const Point ready = editor_.afterAll(pair);
  if (loads_.canLoad(pair)) {
    const std::vector<Value> words = loads_.load(pair, layout, loads_.latest(pair, ready));
    return known_[{pair, layout}] = {words[0], words[1]};
  }
  if (const std::optional<Pair> computed = propagate(pair, layout, depth)) return *computed;

  const Point point = editor_.forShuffle(ready, use);
  const Pair converted = editor_.at(point, [&](Builder& builder) { return convertFromPtx(builder, pair, layout); });
  if (point.block == ready.block) known_[{pair, layout}] = converted;
  return converted;
}

// Does the pair's own operation in the layout.
std::optional<Pair> Pairs::propagate(Pair pair, const Layout& layout, unsigned depth) {
  const Instruction& model = *pair[0];
  if (!model.block || (model.op != Op::Phi && !isElementwise(model)) || depth == kDeepestChain) return std::nullopt;
  const std::optional<std::vector<Pair>> operands = pairOperands(pair);
  if (!operands || !origins_.belongsInUnit(pair[0]) || !origins_.belongsInUnit(pair[1])) return std::nullopt;

  Pair result;
  if (model.op == Op::Phi) {
    for (Value& phi : result) phi = editor_.addPhi(model.block, model.type);
  } else {
    const Point point = editor_.afterAll(pair);
    std::array<Instruction, 2> copies{model, model};
    for (size_t index = 0; index < operands->size(); ++index) {
      const Pair operand = inLayout((*operands)[index], layout, point, depth + 1);
      for (size_t side : {0, 1}) copies[side].operands[index] = operand[side];
    }
    result =
        editor_.at(point, [&](Builder& builder) { return Pair{builder.append(copies[0]), builder.append(copies[1])}; });
  }
  define(pair, result, layout);
  if (model.op == Op::Phi) unfinishedPhis_.push_back(&converted_.back());
  return result;
}

void Pairs::define(Pair ptx, Pair converted, const Layout& layout) {
  known_[{ptx, layout}] = converted;
  converted_.push_back({ptx, converted, layout, {}});
  for (Value each : ptx) homes_.emplace(each, &converted_.back());
}

void Pairs::finish(const Layout& layout) {
  for (Pair sum : origins_.runningSums()) {
    if (!known_.contains({sum, layout})) propagate(sum, layout, 0);
  }
  finishPhis();
  for (const auto& block : editor_.function().blocks) convertJoins(*block, layout);
}

// Where converted pairs meet, as after a loop that may be skipped, one conversion back then serves every way.
void Pairs::convertJoins(const Block& block, const Layout& layout) {
  for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
    std::map<Value, Value> phiOf;
    for (Value phi : block.phis()) phiOf[phi->operands[edge]] = phi;
    for (Value phi : block.phis()) {
      auto home = homes_.find(phi->operands[edge]);
      if (home == homes_.end() || homes_.contains(phi) || home->first != home->second->ptx[0]) continue;
      const Pair phis{phi, phiOf[home->second->ptx[1]]};
      auto isFree = [&](Value a, Value b) {
        return known_.contains({{a, b}, layout}) || (a == b && editor_.isWarpUniform(a, &block));
      };
      if (phis[1] && std::ranges::equal(phi->operands, phis[1]->operands, isFree)) propagate(phis, layout, 0);
    }
  }
  finishPhis();
}

void Pairs::finishPhis() {
  while (!unfinishedPhis_.empty()) {
    const Converted& phis = *unfinishedPhis_.back();
    unfinishedPhis_.pop_back();
    for (size_t edge = 0; Block * from : phis.ptx[0]->block->predecessors) {
      const Pair operand =
          inLayout({phis.ptx[0]->operands[edge], phis.ptx[1]->operands[edge]}, phis.layout, Editor::endOf(from));
      for (size_t side : {0, 1}) phis.pair[side]->operands.push_back(operand[side]);
      ++edge;
    }
  }
}

Value Pairs::inPtxLayout(Value value, Point use) {
  const Value source = value->op == Op::Extract ? value->operands[0] : value;
  if (source->op == Op::LoadTiles && !value->type.isVector()) {
    Value& word = loadedAgain_[value];
    return word = word ? word : loads_.loadAgain(value);
  }
  auto home = homes_.find(value);
  if (home == homes_.end()) return value;
  Converted& converted = *home->second;

  Block* exit = editor_.exitTowards(value->block, use.block);
  if (!exit && isElementwise(*value)) return value;  // It is no dearer than a conversion.
  Block* block = exit ? exit : value->block;
  auto [entry, isNew] = converted.convertedBack.try_emplace(block);
  if (isNew) {
    entry->second = editor_.at(Editor::endOf(block), [&](Builder& builder) {
      return convertToPtx(builder, converted.pair, converted.layout);
    });
  }
  return entry->second[value != converted.ptx[0]];
}

}  // namespace ferry::ir::passes::matrices
