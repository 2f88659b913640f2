// The matrix instructions that only move data: ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.
#include "frontend/instructions/matrix.h"

namespace ferry::frontend::matrix {
namespace {

using ir::Value;

// How one of wmma's matrices lies in memory, and which parts of it are the lane's.
class FragmentLayout {
 public:
  FragmentLayout(Lowering& in, unsigned addressOperand)
      : in_(in), element_(in.type()), place_(in.place(addressOperand)) {
    Shape shape = shapeOf(in);
    bool isA = in.has("a"), isB = in.has("b");
    isAccumulator_ = !isA && !isB;
    unsigned rows = isB ? shape.k : shape.m, columns = isA ? shape.k : shape.n;
    bool heldTransposed = isAccumulator_ ? shape.isTransposed() : isB;
    rows_ = heldTransposed ? columns : rows;
    columns_ = heldTransposed ? rows : columns;
    isRight_ = shape.isTransposed() ? isA : isB;
    rowsAreContiguous_ = heldTransposed != in.has("row");
    constexpr unsigned kStrideOperand = 2;
    stride_ = in.operandCount() > kStrideOperand ? in.source(kStrideOperand) : in.i32(in.has("row") ? columns : rows);
  }

  bool repeats() const { return element_ == "f16" && !isAccumulator_; }
  unsigned registers() const { return registerCount(rows_ * columns_, element_); }
  // What is moved at once: a whole register where its elements are neighbours in memory, or else one element.
  ir::Type unit() const { return rowsAreContiguous_ ? registerType(element_) : ir::integerOfBits(element_.bits); }
  unsigned unitsPerRegister() const { return registerType(element_).bits() / unit().bits(); }

  // The places of the lane's units, in the order of its registers.
  std::vector<Place> places() const {
    unsigned perLane = isAccumulator_ ? 2 : registerType(element_).bits() / element_.bits;
    unsigned tileColumns = kQuad * perLane;
    unsigned rowsTogether = isRight_ ? kTileRows : std::min(rows_, 2 * kTileRows);
    Value firstColumn = in_.mul(laneInQuad(in_), perLane);

    std::vector<Place> result;
    for (unsigned group = 0; group < rows_; group += rowsTogether) {
      for (unsigned tile = 0; tile < columns_; tile += tileColumns) {
        for (unsigned row = group; row < group + rowsTogether; row += kTileRows) {
          for (unsigned element = 0; element < perLane; element += unit().bits() / element_.bits) {
            Index rowIndex{quadOfLane(in_), row}, columnIndex{firstColumn, tile + element};
            result.push_back(rowsAreContiguous_ ? placeOf(rowIndex, columnIndex) : placeOf(columnIndex, rowIndex));
          }
        }
      }
    }
    return result;
  }

 private:
  // The constant stays apart, so that it can become an access's offset.
  struct Index {
    Value ofLane;
    unsigned constant;
  };

  Place placeOf(Index strided, Index contiguous) const {
    ir::Type type = place_.address->type;
    Value start = in_.mul(in_.resize(type, in_.add(strided.ofLane, strided.constant)), in_.resize(type, stride_));
    Value elements = in_.add(start, in_.resize(type, contiguous.ofLane));
    Value bytes = element_.bits < 8 ? in_.lshr(elements, std::countr_zero(8U / element_.bits))
                                    : in_.mul(elements, element_.bytes());
    Place place{in_.add(place_.address, bytes), place_.access};
    place.access.offset += static_cast<int32_t>(contiguous.constant * element_.bits / 8);
    return place;
  }

  Lowering& in_;
  const ptx::Type& element_;
  Place place_;
  Value stride_;             // In elements.
  unsigned rows_, columns_;  // As the warp holds the matrix: see matrix.h.
  bool isAccumulator_, rowsAreContiguous_;
  bool isRight_;  // It has the place of mma's B, whose tiles do not come in pairs.
};

unsigned tileCount(const Lowering& in) { return 1U << in.which({"x1", "x2", "x4"}); }

Value transposeIfAsked(Lowering& in, Value word) {
  return in.has("trans") ? callHelper(in, "transpose", ir::kI32, {word}) : word;
}

// Of the lane's word. Lanes 8t to 8t+7 give the addresses of the rows of tile t.
Value addressInTile(Lowering& in, const Place& rows, unsigned tile) {
  Value row = in.shuffle(everyLane(in), rows.address, in.add(quadOfLane(in), kTileRows * tile));
  return in.add(row, in.mul(laneInQuad(in), ir::kI32.bytes()));
}

// For a kernel whose shared memory overflows: LoadTiles reaches only the device's own.
void loadTilesOneByOne(Lowering& in) {
  const Place rows = in.place(1, "shared");
  Registers tiles;
  for (unsigned tile = 0; tile < tileCount(in); ++tile)
    tiles.push_back(transposeIfAsked(in, in.load(ir::kI32, addressInTile(in, rows, tile), rows.access)));
  in.results(0, tiles);
}

}  // namespace

void loadTiles(Lowering& in) {
  if (in.function().sharedOverflowStart) return loadTilesOneByOne(in);
  auto [address, access] = in.place(1);
  // A generic address must be of shared memory too.
  address = in.add(in.resize(ir::kI32, address), access.offset);
  const auto order = in.has("trans") ? ir::TileOrder::Transposed : ir::TileOrder::Rows;
  in.results(0, in.elements(in.append({.op = ir::Op::LoadTiles,
                                       .type = ir::kI32.vector(tileCount(in)),
                                       .immediate = static_cast<uint64_t>(order),
                                       .operands = {everyLane(in), address}})));
}

void storeTiles(Lowering& in) {
  const Place rows = in.place(0, "shared");
  for (unsigned tile = 0; Value word : registersOf(in, 1, tileCount(in))) {
    word = transposeIfAsked(in, word);
    in.store(addressInTile(in, rows, tile++), word, rows.access);
  }
}

void transposeTile(Lowering& in) { in.result(callHelper(in, "transpose", ir::kI32, {in.source(1)})); }

void loadFragment(Lowering& in) {
  FragmentLayout fragment(in, 1);
  Registers registers, units;
  for (const Place& place : fragment.places()) {
    units.push_back(in.load(fragment.unit(), place.address, place.access));
    if (units.size() < fragment.unitsPerRegister()) continue;
    registers.push_back(in.concatenate(units));
    units.clear();
  }
  for (size_t next = 0; fragment.repeats() && registers.size() < kHalfFragmentRegisters; ++next) {
    registers.push_back(registers[next]);
  }
  in.results(0, registers);
}

void storeFragment(Lowering& in) {
  FragmentLayout fragment(in, 0);
  Registers registers = registersOf(in, 1, fragment.registers());
  unsigned perRegister = fragment.unitsPerRegister();
  for (unsigned index = 0; const Place& place : fragment.places()) {
    Value unit =
        in.field(fragment.unit(), registers[index / perRegister], index % perRegister * fragment.unit().bits());
    in.store(place.address, unit, place.access);
    ++index;
  }
}

}  // namespace ferry::frontend::matrix
