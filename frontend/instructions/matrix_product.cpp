// mma and wmma.mma. Every form is cut into products of slices, of the few element types that the IR multiplies.
#include "frontend/instructions/matrix.h"
#include "frontend/instructions/reals.h"
#include "support/format.h"

namespace ferry::frontend::matrix {
namespace {

using ir::Value;

enum Operand : uint8_t { kD, kA, kB, kC, kMetadata, kSelector };

// An A or B fragment: the registers of 16 rows of A, two for each slice; or of 8 columns of B, one for each.
struct Fragment {
  const ptx::Type* element;
  Registers registers;
};

// One value for each element of C. An f16 is widened to f32, so that the result is rounded only once.
Registers readAccumulator(Lowering& in, const ptx::Type& element, unsigned elements) {
  Registers accumulator;
  for (Value value : registersOf(in, kC, registerCount(elements, element))) {
    if (element == "f16") {
      for (unsigned bit : {0, 16})
        accumulator.push_back(in.convert(ir::Op::FConvert, ir::kF32, in.field(ir::kF16, value, bit)));
    } else {
      accumulator.push_back(in.bitcast(element.held, value));
    }
  }
  return accumulator;
}

void writeAccumulator(Lowering& in, const Registers& accumulator) {
  if (in.type() != "f16") return in.results(kD, accumulator);
  auto narrow = [&](size_t index) { return in.asInteger(in.convert(ir::Op::FConvert, ir::kF16, accumulator[index])); };
  Registers pairs;
  for (size_t index = 0; index < accumulator.size(); index += 2) {
    Value low = narrow(index);
    pairs.push_back(in.concatenate(low, narrow(index + 1)));
  }
  in.results(kD, pairs);
}

// Widens every other element of a word to twice its width. That permutes k, which is harmless since A and B agree.
Value widenHalf(Lowering& in, const ptx::Type& element, Value word, unsigned half) {
  if (element == "e4m3") {
    auto widen = [&](unsigned byte) {
      return in.asInteger(in.call("ferry_cvt_f16_e4m3", ir::kF16, {in.bitAnd(in.lshr(word, 8 * byte), 0xff)}));
    };
    Value low = widen(half);
    return in.concatenate(low, widen(half + 2));
  }
  if (element == "e5m2") return in.bitAnd(in.shl(word, 8 - 8 * half), 0xff00ff00);  // e5m2 is the high byte of an f16.
  Value nibbles = in.bitAnd(in.lshr(word, 4 * half), 0x0f0f0f0f);
  if (!element.isSigned()) return nibbles;
  return in.bitOr(nibbles, in.mul(in.bitAnd(nibbles, 0x08080808), 0xf0 / 0x08));
}

// The same numbers, in a type that the IR multiplies.
Fragment toProductType(Lowering& in, Fragment fragment, unsigned registersPerSlice) {
  const ptx::Type& element = *fragment.element;
  if (element == "tf32") {
    constexpr uint32_t kTf32Bits = 0xffffe000;  // NVIDIA's hardware ignores the others.
    for (Value& word : fragment.registers) word = in.bitAnd(word, kTf32Bits);
    return fragment;
  }
  bool isFp8 = element == "e4m3" || element == "e5m2";
  if (!isFp8 && element.bits != 4) return fragment;

  Fragment wide{ptx::findType(isFp8 ? "f16" : element.isSigned() ? "s8" : "u8"), {}};
  for (size_t slice = 0; slice < fragment.registers.size(); slice += registersPerSlice) {
    for (unsigned half : {0, 1}) {
      for (Value word : std::span(fragment.registers).subspan(slice, registersPerSlice)) {
        wide.registers.push_back(widenHalf(in, element, word, half));
      }
    }
  }
  return wide;
}

ir::MatrixInput inputOf(const Lowering& in, const ptx::Type& a, const ptx::Type& b) {
  using enum ir::MatrixInput;
  if (a == "b1") return in.has("xor") ? Xor : And;
  if (a.isFloat()) return a == "f16" ? F16 : a == "bf16" ? Bf16 : Tf32;
  if (a.isSigned()) return b.isSigned() ? S8S8 : S8U8;
  return b.isSigned() ? U8S8 : U8U8;
}

// Adds the product to a 16x8 tile of the accumulator, of which a lane has four elements.
Registers multiplyTile(Lowering& in, Fragment a, Fragment b, const Registers& start) {
  a = toProductType(in, std::move(a), 2);
  b = toProductType(in, std::move(b), 1);
  const size_t step = b.registers.size() % 2 == 0 ? 2 : 1;
  const auto input = static_cast<uint64_t>(inputOf(in, *a.element, *b.element));
  // A product of integers cannot overflow by itself.
  bool saturates = in.has("satfinite");

  Value accumulator = in.vector(saturates ? Registers(start.size(), in.i32(0)) : start);
  for (size_t slice = 0; slice < b.registers.size(); slice += step) {
    Value rows = in.vector(std::span(a.registers).subspan(2 * slice, 2 * step));
    Value columns = in.vector(std::span(b.registers).subspan(slice, step));
    accumulator = in.append({.op = ir::Op::MatrixProduct,
                             .type = accumulator->type,
                             .immediate = input,
                             .operands = {everyLane(in), rows, columns, accumulator}});
  }
  Registers result = in.elements(accumulator);
  for (size_t index = 0; saturates && index < result.size(); ++index) {
    result[index] = in.binary(ir::Op::SAddSat, start[index], result[index]);
  }
  return result;
}

// A product of f64 is defined as a chain of fma instructions, in their rounding mode. This adds one slice of 8 rows.
Registers multiplyDoubleSlice(Lowering& in, Value a, Value b, Registers accumulator) {
  const Reals reals(in, in.type());
  auto fetch = [&](Value bits, Value row, unsigned k) {
    Value owner = in.add(in.mul(row, kQuad), k);
    Value low = in.shuffle(everyLane(in), in.field(ir::kI32, bits, 0), owner);
    return in.bitcast(ir::kF64, in.concatenate(low, in.shuffle(everyLane(in), in.field(ir::kI32, bits, 32), owner)));
  };
  for (unsigned k = 0; k < kQuad; ++k) {
    Value left = fetch(a, quadOfLane(in), k);
    for (unsigned index = 0; index < accumulator.size(); ++index) {
      Value right = fetch(b, in.add(in.mul(laneInQuad(in), 2), index), k);
      accumulator[index] = reals.rounded(ir::Op::Fma, "fma", {left, right, accumulator[index]});
    }
  }
  return accumulator;
}

// The part with this index, of `parts` equal ones.
Registers partOf(const Registers& registers, size_t index, size_t parts) {
  auto part = std::span(registers).subspan(index * registers.size() / parts, registers.size() / parts);
  return {part.begin(), part.end()};
}

Registers multiplyDoubles(Lowering& in, const Registers& a, const Registers& b, const Registers& accumulator) {
  const size_t tiles = a.size() / b.size();
  Registers result;
  for (size_t tile = 0; tile < tiles; ++tile) {
    Registers sums = partOf(accumulator, tile, tiles);
    for (size_t slice = 0; slice < b.size(); ++slice)
      sums = multiplyDoubleSlice(in, a[slice * tiles + tile], b[slice], sums);
    result.insert(result.end(), sums.begin(), sums.end());
  }
  return result;
}

Registers multiply(Lowering& in, Shape shape, Fragment a, const Fragment& b, Registers accumulator) {
  if (*a.element == "f64") return multiplyDoubles(in, a.registers, b.registers, accumulator);
  if (shape.m == kTileRows) {  // One slice of eight rows: the upper half of a tile.
    a.registers.push_back(in.i32(0));
    accumulator.resize(4, in.i32(0));
    return partOf(multiplyTile(in, a, b, accumulator), 0, 2);
  }

  Registers result;
  unsigned down = shape.m / (2 * kTileRows), across = shape.n / kTileRows;
  for (unsigned tile = 0; tile < down * across; ++tile) {
    Registers part = multiplyTile(in, {a.element, partOf(a.registers, tile / across, down)},
                                  {b.element, partOf(b.registers, tile % across, across)},
                                  partOf(accumulator, tile, size_t{down} * across));
    result.insert(result.end(), part.begin(), part.end());
  }
  return result;
}

Fragment readFragment(Lowering& in, Operand operand, unsigned elements) {
  const ptx::Type& element = in.type(operand);
  return {&element, registersOf(in, operand, registerCount(elements, element))};
}

// A sparse A keeps two of every four units, and four bits of metadata say which. A unit has 16 bits if the elements
// have 16 or 32, and otherwise 8. A slice of what is kept stands for two slices of the whole.
Fragment expandSparse(Lowering& in, const Fragment& sparse) {
  bool wideUnits = sparse.element->bits >= 16;
  auto slices = static_cast<unsigned>(sparse.registers.size() / 2);
  unsigned metadataLanes = wideUnits ? slices : 2 * slices;
  uint64_t selector = in.number(kSelector);
  if (selector >= kQuad / metadataLanes) in.invalid(format("the selector must be below {}", kQuad / metadataLanes));

  auto fromQuad = [&](Value value, ir::Input quarter) {
    return in.shuffle(everyLane(in), value, in.add(in.mul(quadOfLane(in), kQuad), quarter));
  };
  Value metadata = in.source(kMetadata);
  Fragment dense{sparse.element, {}};
  for (unsigned slice = 0; slice < 2 * slices; ++slice) {
    // The lane's word is one of the two that a kept word stands for.
    Value quarter = in.add(in.lshr(laneInQuad(in), 1), slice % 2 * 2), second = in.bitAnd(in.lane(), 1);
    for (unsigned tile : {0, 1}) {
      unsigned index = slice / 2 * 2 + tile;
      Value kept = fromQuad(sparse.registers[index], quarter);
      Value choices = fromQuad(metadata, selector * metadataLanes + (wideUnits ? slice / 2 : index));
      if (wideUnits) {
        choices = in.lshr(choices, in.add(in.mul(quarter, 4), 16 * tile));
      } else {
        choices = in.lshr(choices, in.add(in.mul(quarter, 8), in.mul(second, 4)));
        kept = in.lshr(kept, in.mul(second, 16));
      }
      unsigned unitBits = wideUnits ? 16 : 8;
      auto placed = [&](unsigned unit) {
        Value bit = in.mul(in.bitAnd(in.lshr(choices, 2 * unit), 3), unitBits);
        // A unit that belongs in the other word is shifted out.
        if (wideUnits) bit = in.bitXor(bit, in.mul(second, 32));
        return in.shl(in.bitAnd(in.lshr(kept, unit * unitBits), (1U << unitBits) - 1), bit);
      };
      Value first = placed(0);
      dense.registers.push_back(in.bitOr(first, placed(1)));
    }
  }
  return dense;
}

// Transposes the 4x4 matrix of f16 of which each lane of a quad holds one row.
Value transposeInQuad(Lowering& in, const Registers& words) {
  Registers elements;
  for (unsigned quarter = 0; quarter < kQuad; ++quarter) {
    Value owner = in.add(in.mul(quadOfLane(in), kQuad), quarter);
    Value low = in.shuffle(everyLane(in), words[0], owner);
    Value row = in.concatenate(low, in.shuffle(everyLane(in), words[1], owner));
    elements.push_back(in.resize(ir::kI16, in.lshr(row, in.mul(laneInQuad(in), 16))));
  }
  return in.bitcast(ir::kI32.vector(2), in.concatenate(elements));
}

}  // namespace

void multiplyDense(Lowering& in) {
  auto [m, n, k] = shapeOf(in);
  Fragment a = readFragment(in, kA, m * k), b = readFragment(in, kB, k * n);
  writeAccumulator(in, multiply(in, {m, n, k}, a, b, readAccumulator(in, in.type(kC), m * n)));
}

void multiplySparse(Lowering& in) {
  auto [m, n, k] = shapeOf(in);
  Fragment a = expandSparse(in, readFragment(in, kA, m * k / 2)), b = readFragment(in, kB, k * n);
  writeAccumulator(in, multiply(in, {m, n, k}, a, b, readAccumulator(in, in.type(kC), m * n)));
}

void multiplyFragments(Lowering& in) {
  Shape shape = shapeOf(in);
  // This form names only the types of D and C.
  bool isHalf = in.type().isFloat() && !in.has("bf16") && !in.has("tf32") && !in.has("f64");
  auto read = [&](Operand operand, unsigned elements) {
    if (!isHalf) return readFragment(in, operand, elements);
    Fragment fragment{ptx::findType("f16"), registersOf(in, operand, kHalfFragmentRegisters)};
    fragment.registers.resize(registerCount(elements, *fragment.element));
    return fragment;
  };
  Fragment a = read(kA, shape.m * shape.k), b = read(kB, shape.k * shape.n);
  Registers accumulator = readAccumulator(in, in.type(isHalf ? 1 : kC), shape.m * shape.n);
  writeAccumulator(in, shape.isTransposed() ? multiply(in, shape.transposed(), b, a, accumulator)
                                            : multiply(in, shape, a, b, accumulator));
}

// The first tensor cores' form, m8n8k4 on f16, has layouts of its own; see devicelib/matrix.cl.
void multiplyQuadPairs(Lowering& in) {
  constexpr unsigned kElements = 8, kLayoutOfA = 3, kLayoutOfB = 4;
  if (in.type(kD) == "f16" && in.type(kC) == "f32") in.invalid("D must be f32 if C is");
  auto read = [&](Operand operand, bool isAlongK) {
    Registers words = registersOf(in, operand, 2);
    return isAlongK ? in.vector(words) : transposeInQuad(in, words);
  };
  Value a = read(kA, in.modifier(kLayoutOfA) == "row"), b = read(kB, in.modifier(kLayoutOfB) == "col");
  Registers start = readAccumulator(in, in.type(kC), kElements * abi::kWarpSize), accumulator;

  // With an f16 accumulator a lane has one row. With f32, bit 1 of the lane and bit 1 of the element's index swap.
  Value laneBit = in.bitAnd(in.lane(), 2);
  Value ownRow = in.add(laneInQuad(in), in.bitAnd(in.lshr(in.lane(), 2), 4));
  for (unsigned index = 0; index < kElements; ++index) {
    Value row = ownRow, column = in.i32(index), sum = start[index];
    if (in.type(kD) == "f32") {
      row = in.bitOr(in.bitAnd(ownRow, ~2U), index & 2);
      column = in.bitOr(laneBit, index & ~2U);
    }
    if (in.type(kD) == "f32" && in.type(kC) == "f16") {
      Value other = in.shuffle(everyLane(in), in.asInteger(start[index ^ 2]), in.bitXor(in.lane(), 2));
      sum = in.select(in.eq(laneBit, index & 2), sum, in.bitcast(ir::kF32, other));
    }
    accumulator.push_back(callHelper(in, "quad_pair", ir::kF32, {a, b, row, column, sum}));
  }
  writeAccumulator(in, accumulator);
}

}  // namespace ferry::frontend::matrix
