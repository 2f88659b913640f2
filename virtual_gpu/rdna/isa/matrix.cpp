// WMMA: D = A * B + C on matrices of 16 by 16, whatever EXEC holds. Lanes n and n + 16 have row n of A, and column n
// of B, C and D.
#include <cstring>

#include "virtual_gpu/rdna/fault.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

constexpr unsigned kOrder = 16;
constexpr unsigned kSumRegisters = kOrder * kOrder / kLanes;

// Where a row or a column has one of its elements.
struct Place {
  unsigned firstLane;
  unsigned bit;  // Counted through the operand's registers.
};

// Both halves of the wave have all of a factor. They take turns with the rows of a sum, each of which has a whole
// register: op_sel chooses the half for one of 16 bits.
struct Rdna3Layout {
  static constexpr bool kRepeatsFactors = true, kSelectsHalf = true;
  static constexpr Place ofFactor(unsigned k, unsigned bits) { return {0, k * bits}; }
  static constexpr Place ofSum(unsigned row, unsigned) { return {row % 2 * kOrder, row / 2 * 32}; }
};

// The halves of the wave take turns with 64 bits of a factor, or with eight elements if that is less. Each has eight
// rows of a sum, packed.
struct Rdna4Layout {
  static constexpr bool kRepeatsFactors = false, kSelectsHalf = false;
  static constexpr Place ofFactor(unsigned k, unsigned bits) {
    const unsigned run = std::min(64 / bits, 8U);
    return {k / run % 2 * kOrder, (k / run / 2 * run + k % run) * bits};
  }
  static constexpr Place ofSum(unsigned row, unsigned bits) { return {row / 8 * kOrder, row % 8 * bits}; }
};

// Doubles hold every product exactly, and every sum of integers.
using Factor = std::array<std::array<double, kOrder>, kOrder>;  // By k, then by lane.

struct ElementFormat {
  unsigned bits;
  double (*value)(uint32_t field, bool isSigned);
};

template <class T>
constexpr ElementFormat kFloatElements = {16, [](uint32_t field, bool) -> double { return fromBits<T>(field); }};

template <unsigned kBits>
constexpr ElementFormat kIntegerElements = {kBits, [](uint32_t field, bool isSigned) -> double {
                                              return isSigned ? bitField<int32_t>(field, 0, kBits)
                                                              : static_cast<int32_t>(field);
                                            }};

template <class Layout, const ElementFormat& kFormat>
Factor readFactor(const Wave& wave, const Operand& operand, bool isSigned) {
  Factor factor;
  for (unsigned k = 0; k < kOrder; ++k) {
    const auto [firstLane, bit] = Layout::ofFactor(k, kFormat.bits);
    const Lanes& word = wave.vgpr[operand.index + bit / 32];
    if (Layout::kRepeatsFactors && std::memcmp(word.data(), word.data() + kOrder, sizeof word / 2) != 0) {
      throw Fault{"lanes 16 to 31 of a matrix operand do not repeat lanes 0 to 15"};
    }
    for (unsigned n = 0; n < kOrder; ++n) {
      factor[k][n] = kFormat.value(bitField(word[firstLane + n], bit % 32, kFormat.bits), isSigned);
    }
  }
  return factor;
}

template <class Layout, const ElementFormat& kFormat, class Sum>
Action bindMultiplyAccumulate(Statement& statement) {
  constexpr bool kInteger = std::is_integral_v<Sum>;
  const Operand d = statement.destination(), a = statement.source(), b = statement.source();
  const Operand c = statement.source(kTypeOf<Sum>);
  const uint32_t signs = kInteger ? statement.mask("neg_lo") : 0;
  const bool clamp = kInteger && statement.flag("clamp");
  const unsigned selected = Layout::kSelectsHalf && sizeof(Sum) == 2 && hasLane(statement.mask("op_sel"), 2) ? 16 : 0;
  return [=](Wave& wave) {
    const Factor rows = readFactor<Layout, kFormat>(wave, a, signs & 1);
    const Factor columns = readFactor<Layout, kFormat>(wave, b, signs & 2);
    std::array<Lanes, kSumRegisters> results;
    if constexpr (sizeof(Sum) == 2) std::copy_n(&wave.vgpr[d.index], d.words, results.begin());
    for (unsigned row = 0; row < kOrder; ++row) {
      const auto [firstLane, bit] = Layout::ofSum(row, kWidth<Sum>);
      const unsigned r = bit / 32, shift = bit % 32 + selected;
      std::array<double, kOrder> sums;
      for (unsigned n = 0; n < kOrder; ++n) {
        sums[n] = fromBits<Sum>(c.isVector() ? wave.vgpr[c.index + r][firstLane + n] >> shift : wave.readScalar(c));
      }
      for (unsigned k = 0; k < kOrder; ++k) {
        for (unsigned n = 0; n < kOrder; ++n) sums[n] += rows[k][row] * columns[k][n];
      }
      for (unsigned n = 0; n < kOrder; ++n) {
        uint32_t& result = results[r][firstLane + n];
        if constexpr (kInteger) {
          result = clamp ? saturated<int32_t>(sums[n]) : static_cast<int64_t>(sums[n]);
        } else {
          const uint32_t otherHalf = sizeof(Sum) == 2 ? result & ~(0xffffU << shift) : 0;
          result = uint32_t{bitsOf(static_cast<Sum>(sums[n]))} << shift | otherHalf;
        }
      }
    }
    std::copy_n(results.begin(), d.words, &wave.vgpr[d.index]);
  };
}

template <class Layout>
void addProductsIn(Opcodes& table) {
  table.add("v_wmma_f32_16x16x16_f16", bindMultiplyAccumulate<Layout, kFloatElements<Half>, float>);
  table.add("v_wmma_f32_16x16x16_bf16", bindMultiplyAccumulate<Layout, kFloatElements<Bfloat>, float>);
  table.add("v_wmma_f16_16x16x16_f16", bindMultiplyAccumulate<Layout, kFloatElements<Half>, Half>);
  table.add("v_wmma_bf16_16x16x16_bf16", bindMultiplyAccumulate<Layout, kFloatElements<Bfloat>, Bfloat>);
  table.add("v_wmma_i32_16x16x16_iu8", bindMultiplyAccumulate<Layout, kIntegerElements<8>, int32_t>);
  table.add("v_wmma_i32_16x16x16_iu4", bindMultiplyAccumulate<Layout, kIntegerElements<4>, int32_t>);
}

}  // namespace

void addMatrix(Opcodes& table) { addProductsIn<Rdna3Layout>(table); }

void addRdna4Matrix(Opcodes& table) { addProductsIn<Rdna4Layout>(table); }

}  // namespace rdna
