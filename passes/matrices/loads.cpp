#include "passes/matrices/loads.h"

#include <algorithm>

namespace ferry::ir::passes::matrices {
namespace {

constexpr unsigned kWordBytes = kI32.bytes(), kTileRows = 8, kWordsInRow = 4;

Value loadOf(Value word) { return word->op == Op::Extract ? word->operands[0] : word; }

bool isOfTile(Value word) { return loadOf(word)->op == Op::LoadTiles; }

// Such a word has an element from each of two rows.
bool isTransposed(Value word) { return isOfTile(word) && TileOrder(loadOf(word)->immediate) == TileOrder::Transposed; }

// One that orders the lane after other threads' stores counts too. So does a terminator, for what lies beyond it.
bool mayChangeSharedMemory(const Instruction& instruction) {
  const bool isElsewhere = instruction.accesses(Space::Global) || instruction.accesses(Space::Local);
  return instruction.access.order != Order::Weak || (instruction.has(kEffects) && !isElsewhere);
}

// Where the word that a lane got lies; or, of a transposed tile, its low or high half.
LaneAddresses::Source sourceOf(Value word, unsigned lane, unsigned half) {
  const Instruction& load = *loadOf(word);
  const auto index = static_cast<uint32_t>(word->op == Op::Extract ? word->immediate : 0);
  if (!isOfTile(word)) return {load.operands[0], lane, load.access.offset + index * word->type.bytes()};
  const unsigned quad = lane / kWordsInRow, quarter = lane % kWordsInRow;
  if (isTransposed(word)) return {load.operands[1], kTileRows * index + 2 * quarter + half, quad * kI16.bytes()};
  return {load.operands[1], kTileRows * index + quad, quarter * kWordBytes};
}

}  // namespace

FragmentLoads::FragmentLoads(Editor& editor)
    : editor_(editor), addresses_(editor), clobbers_(editor.function().instructionCount()) {
  for (const auto& block : editor.function().blocks) {
    for (Value clobber = nullptr; Value each : block->instructions | std::views::reverse) {
      if (mayChangeSharedMemory(*each)) clobber = each;
      clobbers_[each->id] = clobber;
    }
  }
}

bool FragmentLoads::isLoaded(Value value) const {
  const Instruction& load = *loadOf(value);
  return isOfTile(value) || (load.op == Op::Load && load.access.space == Space::Shared &&
                             load.access.order == Order::Weak && editor_.hasWholeWarps(load.block));
}

bool FragmentLoads::canLoad(std::span<const Value> words) const {
  return std::ranges::all_of(words, [&](Value word) {
    return isLoaded(word) && isTransposed(word) == isTransposed(words[0]) &&
           clobbers_[loadOf(word)->id] == clobbers_[loadOf(words[0])->id];
  });
}

Point FragmentLoads::latest(std::span<const Value> words, Point use) const {
  const Point limit = editor_.before(clobbers_[loadOf(words[0])->id]);
  return use.block == limit.block && use.index < limit.index ? use : limit;
}

LaneAddresses::Sources FragmentLoads::sourcesOf(std::span<const Value> words, const PlaceOfLane& place,
                                                unsigned half) const {
  LaneAddresses::Sources sources;
  for (unsigned lane = 0; lane < sources.size(); ++lane)
    sources[lane] = sourceOf(words[place(lane).index], place(lane).lane, half);
  return sources;
}

Value FragmentLoads::loadAt(const LaneAddresses::Sources& sources, Type type, Point point) {
  const Address address = addresses_.gather(sources, point);
  return editor_.at(point, [&](Builder& builder) {
    return builder.load(type, address.base, {.space = Space::Shared, .offset = static_cast<int32_t>(address.offset)});
  });
}

Value FragmentLoads::loadRegister(std::span<const Value> words, const PlaceOfLane& place, Point point) {
  if (!isTransposed(words[0])) return loadAt(sourcesOf(words, place, 0), words[0]->type, point);
  Value low = loadAt(sourcesOf(words, place, 0), kI16, point), high = loadAt(sourcesOf(words, place, 1), kI16, point);
  return editor_.at(point, [&](Builder& builder) { return builder.bitcast(kI32, builder.vector({{low, high}})); });
}

std::vector<Value> FragmentLoads::load(std::span<const Value> words, const Layout& layout, Point point) {
  // The rows of a tile are aligned, so registers that count through a row are one access.
  unsigned run = 1;
  if (std::ranges::all_of(words, isOfTile) && !isTransposed(words[0]) && layout.registers[0] == K0)
    run = layout.registers.size() > 1 && layout.registers[1] == K1 ? 4 : 2;

  std::vector<Value> registers;
  for (unsigned index = 0; index < layout.registerCount(); index += run) {
    std::array<Layout::Place, abi::kWarpSize> places;
    for (unsigned lane = 0; lane < places.size(); ++lane) places[lane] = layout.placeInPtx({lane, index});
    auto place = [&](unsigned lane) { return places[lane]; };
    Value loaded =
        run == 1 ? loadRegister(words, place, point) : loadAt(sourcesOf(words, place, 0), kI32.vector(run), point);
    for (Value word : editor_.at(point, [&](Builder& builder) { return builder.elements(loaded); }))
      registers.push_back(word);
  }
  return registers;
}

Value FragmentLoads::loadAgain(Value word) {
  return loadRegister({&word, 1}, [](unsigned lane) { return Layout::Place{lane, 0}; }, editor_.before(loadOf(word)));
}

}  // namespace ferry::ir::passes::matrices
