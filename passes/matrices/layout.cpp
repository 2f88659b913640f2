#include "passes/matrices/layout.h"

#include <algorithm>
#include <map>
#include <utility>

namespace ferry::ir::passes::matrices {
namespace {

constexpr std::array<Coordinate, kLaneBits> kLanesOfPtx{K0, K1, X0, X1, X2};

// The coordinates that a lane's or a register's number stands for, as a set of bits; and the reverse.
unsigned coordinatesOf(unsigned number, std::span<const Coordinate> meanings) {
  unsigned coordinates = 0;
  for (unsigned bit = 0; bit < meanings.size(); ++bit) coordinates |= (number >> bit & 1) << meanings[bit];
  return coordinates;
}

unsigned numberOf(unsigned coordinates, std::span<const Coordinate> meanings) {
  unsigned number = 0;
  for (unsigned bit = 0; bit < meanings.size(); ++bit) number |= (coordinates >> meanings[bit] & 1) << bit;
  return number;
}

// The lanes in whose entry the bit is set.
uint32_t lanesWithBit(const LaneTable& table, unsigned bit) {
  uint32_t lanes = 0;
  for (unsigned lane = 0; lane < table.size(); ++lane) lanes |= (table[lane] >> bit & 1) << lane;
  return lanes;
}

Value shuffleAnyType(Builder& builder, Value value, Value lane) {
  const Type type = value->type;
  Value word = builder.resize(kI32, type == kBool ? value : builder.asInteger(value));
  word = builder.shuffle(builder.allLanes(), word, lane);
  return type == kBool ? builder.ne(word, 0) : builder.field(type, word, 0);
}

// Transposes the 2x2 matrices of two registers and two lanes: the register's bit and this lane bit change places.
Pair transpose(Builder& builder, Pair pair, unsigned laneBit) {
  Value isHigh = builder.ne(builder.bitAnd(builder.threadIndex(), 1U << laneBit), 0);
  Value partner = builder.bitXor(builder.lane(), 1U << laneBit);
  return {builder.select(isHigh, shuffleAnyType(builder, pair[1], partner), pair[0]),
          builder.select(isHigh, pair[1], shuffleAnyType(builder, pair[0], partner))};
}

Pair permuteLanes(Builder& builder, Pair pair, std::span<const Coordinate> from, std::span<const Coordinate> to) {
  LaneTable sources;
  for (unsigned lane = 0; lane < sources.size(); ++lane) sources[lane] = numberOf(coordinatesOf(lane, to), from);
  Value source = lookUp(builder, sources);
  return {shuffleAnyType(builder, pair[0], source), shuffleAnyType(builder, pair[1], source)};
}

// A conversion permutes the lanes, and transposes. This is the layout between those two steps.
struct Halfway {
  explicit Halfway(const Layout& layout)
      : lanes(layout.lanes), laneBit(std::ranges::find(lanes, layout.ofPtx().registers[0]) - lanes.begin()) {
    lanes[laneBit] = layout.registers[0];
  }

  std::array<Coordinate, kLaneBits> lanes;
  unsigned laneBit;
};

}  // namespace

Layout Layout::ofPtx() const {
  Layout layout{kLanesOfPtx, {}};
  for (Coordinate each : {X3, K2}) {
    if (std::ranges::count(lanes, each) || std::ranges::count(registers, each)) layout.registers.push_back(each);
  }
  return layout;
}

Layout::Place Layout::placeInPtx(Place place) const {
  const unsigned coordinates = coordinatesOf(place.lane, lanes) | coordinatesOf(place.index, registers);
  return {numberOf(coordinates, kLanesOfPtx), numberOf(coordinates, ofPtx().registers)};
}

Layout Layout::ofOneSlice() const {
  Layout layout = *this;
  std::erase(layout.registers, K2);
  return layout;
}

Layout Layout::repeated() const {
  Layout layout = *this;
  layout.registers.insert(layout.registers.begin() + 1, std::exchange(layout.lanes.back(), kNoCoordinate));
  return layout;
}

Layout Layout::withWholeRows() const {
  Layout layout = *this;
  auto exchanged = [](Coordinate each) { return each == K1 ? K2 : each == K2 ? K1 : each; };
  std::ranges::transform(lanes, layout.lanes.begin(), exchanged);
  std::ranges::transform(registers, layout.registers.begin(), exchanged);
  return layout;
}

Value lookUp(Builder& builder, const LaneTable& table) {
  constexpr uint32_t kLanesWithBit[kLaneBits] = {0xaaaa'aaaa, 0xcccc'cccc, 0xf0f0'f0f0, 0xff00'ff00, 0xffff'0000};
  Value lane = builder.lane(), result = builder.i32(0);
  std::map<int, uint32_t> copied;  // The bits that are copies of the lane's, by how far to the left they have moved.
  for (int bit = 0; bit < 32; ++bit) {
    // Lane 0's entry is put back last.
    const uint32_t lanes = lanesWithBit(table, bit) ^ -(table[0] >> bit & 1);
    if (const uint32_t* source = std::ranges::find(kLanesWithBit, lanes); source != std::end(kLanesWithBit)) {
      copied[bit - static_cast<int>(source - kLanesWithBit)] |= 1U << bit;
    } else if (lanes) {
      result = builder.bitOr(result, builder.shl(builder.bitAnd(builder.lshr(builder.i32(lanes), lane), 1), bit));
    }
  }
  for (auto [distance, bits] : copied) {
    Value moved = distance < 0 ? builder.lshr(lane, -distance) : builder.shl(lane, distance);
    result = builder.bitOr(result, builder.bitAnd(moved, bits));
  }
  return builder.bitXor(result, table[0]);
}

Pair convertFromPtx(Builder& builder, Pair pair, const Layout& layout) {
  const Halfway halfway(layout);
  return transpose(builder, permuteLanes(builder, pair, kLanesOfPtx, halfway.lanes), halfway.laneBit);
}

Pair convertToPtx(Builder& builder, Pair pair, const Layout& layout) {
  const Halfway halfway(layout);
  return permuteLanes(builder, transpose(builder, pair, halfway.laneBit), halfway.lanes, kLanesOfPtx);
}

std::array<Value, 4> repeat(Builder& builder, Pair pair) {
  constexpr unsigned kHalf = abi::kWarpSize / 2;
  Value isUpper = builder.ne(builder.bitAnd(builder.threadIndex(), kHalf), 0);
  std::array<Value, 4> words;
  for (size_t index = 0; index < pair.size(); ++index) {
    Value own = pair[index], other = shuffleAnyType(builder, own, builder.bitXor(builder.lane(), kHalf));
    words[index] = builder.select(isUpper, other, own);
    words[index + 2] = builder.select(isUpper, own, other);
  }
  return words;
}

}  // namespace ferry::ir::passes::matrices
