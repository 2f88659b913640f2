#include <gmock/gmock.h>

#include <random>

#include "tests/rdna/expressions.h"
#include "tests/rdna/gpu.h"

namespace rdna_test {
namespace {

// Random bits, in which the extreme exponents and fractions of a value of this size are common.
uint64_t awkwardBits(std::mt19937_64& random, size_t bytes) {
  const unsigned width = bytes * 8, fractionBits = bytes == 8 ? 52 : bytes == 4 ? 23 : 10;
  const auto field = [&](unsigned bits) {
    const uint64_t all = (uint64_t{1} << bits) - 1;
    const uint64_t choices[] = {0,        all,      random() % 4, all - random() % 4, all / 2 + random() % 8,
                                random(), random(), random()};
    return choices[random() % std::size(choices)] & all;
  };
  return random() % 2 << (width - 1) | field(width - 1 - fractionBits) << fractionBits | field(fractionBits);
}

template <class T, class Function>
void expectSameAsHost(const char* kernel, unsigned threads, unsigned groupSize, Function function) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return awkwardBits(random, sizeof(T)); };
  const auto inputs = tabulate(threads, [&](uint64_t) { return Inputs{draw(), draw(), draw()}; });
  const auto results = run(kernel, inputs, groupSize);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [a, b, c] = inputs[i];
    const uint64_t wanted = function(fromWord<T>(a), fromWord<T>(b), fromWord<T>(c));
    if (results[i] != wanted)
      FAIL() << kernel << ": " << std::hex << a << ", " << b << ", " << c << " give " << results[i] << ", not "
             << wanted;
  }
}

#define RDNA_TEST_EXPRESSION(name, T, value)                                                           \
  TEST(Expression, name) {                                                                             \
    const auto onHost = [](T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { return toWord(value); }; \
    expectSameAsHost<T>(#name, 16384, 256, onHost);                                                    \
    expectSameAsHost<T>(#name "Uniform", 2048, 1, onHost);                                             \
  }
RDNA_EXPRESSIONS(RDNA_TEST_EXPRESSION)

constexpr uint64_t kOne = 0x3f800000, kNegative = 0x80000000, kQuietNan = 0x7fc00000;

// Fields of MODE.
constexpr uint64_t kUp = 1, kDown = 2, kTowardZero = 3, kDenormals = 0xf0, kWideShift = 2;

TEST(Mode, RoundsF32ByItsOwnField) {
  constexpr uint64_t kTiny = 0x30000000;
  EXPECT_EQ(runOne("sumF32", {kOne, kTiny, 0}), kOne);
  EXPECT_EQ(runOne("sumF32", {kOne, kTiny, kUp}), kOne + 1);
  EXPECT_EQ(runOne("sumF32", {kOne, kTiny, kUp << kWideShift}), kOne);
  EXPECT_EQ(runOne("sumF32", {kNegative | kOne, kNegative | kTiny, kDown}), (kNegative | kOne) + 1);
  EXPECT_EQ(runOne("sumF32", {kOne, kNegative | kTiny, kTowardZero}), kOne - 1);
  EXPECT_EQ(runOne("floatOfU32", {0xffffffff, 0, kTowardZero}), 0x4f7fffff);
  EXPECT_EQ(runOne("floatOfU32", {0, 0, kDown}), 0);
}

TEST(Mode, RoundsF16AndF64ByTheOther) {
  EXPECT_EQ(runOne("sumF64", {toWord(1.0), toWord(1e-30), kUp << kWideShift}), toWord(1.0) + 1);
  EXPECT_EQ(runOne("sumF64", {toWord(1.0), toWord(1e-30), kUp}), toWord(1.0));
  EXPECT_EQ(runOne("sumF16", {0x7000, 0x0001, kDenormals | kUp << kWideShift}), 0x7001);
  EXPECT_EQ(runOne("halfOfFloat", {toWord(1e9F), 0, kTowardZero << kWideShift}), 0x7bff);
}

TEST(Mode, FlushesInputsAndOutputsSeparately) {
  constexpr uint64_t kKeepInputs = 0x10, kKeepOutputs = 0x20, kSmallestNormal = 0x00800000, kDenormal = 0x00400000;
  EXPECT_EQ(runOne("productF32", {kDenormal, toWord(2.0F), kKeepInputs}), kSmallestNormal);
  EXPECT_EQ(runOne("productF32", {kDenormal, toWord(2.0F), kKeepOutputs}), 0);
  EXPECT_EQ(runOne("productF32", {kSmallestNormal, toWord(-0.5F), kKeepInputs}), kNegative);
  EXPECT_EQ(runOne("productF32", {kSmallestNormal, toWord(0.5F), kKeepOutputs}), kDenormal);
  EXPECT_EQ(runOne("sumF64", {1, 1, kDenormals}), 2);
  EXPECT_EQ(runOne("sumF64", {1, 1, kKeepInputs | kKeepOutputs}), 0);
  EXPECT_EQ(runOne("reciprocal", {kDenormal}), 0x7f800000) << "it flushes in every mode";
}

TEST(Opcode, HandlesNanAndSignedZero) {
  EXPECT_EQ(runOne("minimum", {0, kNegative}), kNegative);
  EXPECT_EQ(runOne("minimum", {kQuietNan, kOne}), kOne);
  EXPECT_EQ(runOne("minimum", {kOne, 0x7f800001}), generation() == 4 ? kOne : kQuietNan + 1);
  EXPECT_EQ(runOne("clampedSum", {kOne, kOne}), kOne);
  EXPECT_EQ(runOne("clampedSum", {kQuietNan, kOne}), 0);
  EXPECT_EQ(runOne("toInteger", {kQuietNan}), 0);
  EXPECT_EQ(runOne("toInteger", {toWord(3e9F)}), 0x7fffffff);
}

TEST(Opcode, ReadsAndWritesHalvesOfRegisters) {
  EXPECT_EQ(runOne("selectsHalves", {0x00050009, 0x00080007, 0x1111abcd}), 0x0024abcd);
  EXPECT_EQ(runOne("packedConstant", {0x3c003c00}), 0x3c004000) << "a constant fills only the low half";
}

TEST(Opcode, ExtendsASignedLiteral) { EXPECT_EQ(runOne("signedLiteral", {}), 0xfffffffff8000000); }

TEST(Opcode, PermutesBytesAndTheirSigns) {
  EXPECT_EQ(runOne("permuteBytes", {0x11223344, 0x55668877, 0x0d0c0807}), 0xff00ff11);
}

void expectRdna2Opcodes() {
  EXPECT_EQ(runOne("dotSigned", {0x000002ff, 0x000003fe, 1000}), 1000 + 2 + 6);
  EXPECT_EQ(runOne("dotOfPairs", {0x0002ffff, 0x00030007, 1000}), 1000 - 7 + 6);
  EXPECT_EQ(runOne("fieldsZeroed", {0x1111fe11, 0x00011111, 0xabcdabcd}), 0x0000ffff);
  EXPECT_EQ(runOne("fieldExtended", {0x81111111, 0, 0xabcdabcd}), 0xffff8100);
  EXPECT_EQ(runOne("fieldPreserves", {0x3c001111, 0x11114200, 0x1111abcd}), 0x4000abcd);
}

void expectRdna3Opcodes() {
  EXPECT_EQ(runOne("highHalves", {0x3c001111, 0x11114000, 0x1111abcd}), 0x4200abcd);
  EXPECT_EQ(runOne("accumulatesHigh", {0x11114000, 0x42001111, 0x3c00abcd}), 0x4700abcd);
  EXPECT_EQ(runOne("choosesHalf", {0x11112222, 0x33334444, 0x5555abcd}), 0x3333abcd);
  EXPECT_EQ(runOne("swapsHalves", {0, 0, 0x1234abcd}), 0xabcd1234);
}

void expectRdna4Opcodes() {
  EXPECT_EQ(runOne("minimumOrNan", {kOne, kQuietNan}), kQuietNan);
  EXPECT_EQ(runOne("minimumOrNan", {0, kNegative}), kNegative);
  EXPECT_EQ(runOne("scalarOfHigh", {0x3c001111}), kOne);
  EXPECT_EQ(runOne("scalarWithoutLanes", {}), toWord(2.0F));
  const uint64_t cell = addressOf(allocate("hipMalloc", 4));
  runOne("writeAddress", {cell, 1});
  EXPECT_EQ(runOne("addFloatAt", {cell, 2}), 3) << "the cache keeps denormals";
  EXPECT_EQ(runOne("leastFloatAt", {cell, 0x7f800001}), 3);
  EXPECT_EQ(runOne("leastFloatAt", {cell, 2}), 2);
  EXPECT_THAT(run("splitBarrier", std::vector<Inputs>(64)), testing::Each(5));
}

void expectMatrixProducts() {
  const auto wanted = tabulate(32, [](uint64_t lane) -> uint64_t {
    const int row = generation() == 3 ? 2 * (lane % 8) + lane / 16 : lane % 8 + lane / 16 * 8, column = lane % 16;
    int64_t sum = 1;
    for (int k = 0; k < 16; ++k) sum += (row - k) * (k + 2 * column);
    return sum;
  });
  const auto inputs = tabulate(32, [](uint64_t lane) { return Inputs{lane % 8}; });
  EXPECT_EQ(run("matrixF16", inputs), wanted);
  EXPECT_EQ(run("matrixI8", inputs), wanted);
  const auto rounded = [&](uint64_t lane) -> uint64_t { return int64_t(Half(int64_t(wanted[lane]))); };
  EXPECT_EQ(run("matrixOfHalves", inputs), tabulate(32, rounded));
}

TEST(Opcode, OfThisGeneration) {
  std::array{expectRdna2Opcodes, expectRdna3Opcodes, expectRdna4Opcodes}.at(generation() - 2)();
  if (generation() <= 3) {
    EXPECT_EQ(runOne("halfKeepsHigh", {0x11113c00, 0, 0xabcd0000}), 0xabcd4000);
    EXPECT_EQ(runOne("dotHalves", {0x40003c00, 0x44004200, kOne}), toWord(12.0F));
  }
  if (generation() >= 3) {
    EXPECT_EQ(runOne("dotSigned", {0x000002ff, 0x000003ff, 1000}), 1000 - 255 + 6);
    EXPECT_EQ(runOne("dotSigned", {1, 2, 0x7ffffffe}), 0x7fffffff);
    EXPECT_EQ(runOne("dualSwap", {1, 2}), 0x200000001) << "both halves read before either writes";
    expectMatrixProducts();
  }
}

TEST(Opcode, ReducesHugeAngles) {
  for (const double angle : {1e10, 1e22, 0x1.23456789abcdep500, 1.7e308}) {
    EXPECT_DOUBLE_EQ(fromWord<double>(runOne("sineF64", {toWord(angle)})), std::sin(angle));
  }
}

TEST(Opcode, ReadsTheRealTimeClock) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_GE(runOne("elapsed", {200'000}), 200'000);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(2));
}

template <class Function>
void expectLanes(const char* kernel, Function wanted) {
  EXPECT_EQ(run(kernel, tabulate(32, [](uint64_t lane) { return Inputs{lane, 100, 999}; })), tabulate(32, wanted))
      << kernel;
}

TEST(Lanes, ExchangeValues) {
  expectLanes("shiftRow", [](uint64_t lane) { return lane % 16 == 0 || lane % 16 >= 12 ? 999 : lane - 1; });
  expectLanes("shiftRowInZeros", [](uint64_t lane) { return lane % 16 >= 14 ? 100 : lane + 102; });
  expectLanes("reverseEights", [](uint64_t lane) { return lane ^ 7; });
  expectLanes("crossRows", [](uint64_t lane) { return lane ^ 16; });
  expectLanes("swizzle", [](uint64_t lane) { return lane ^ 4; });
}

TEST(Lanes, ReadZeroFromOneThatIsInactive) {
  EXPECT_EQ(run("readInactive", {{0, 5}, {0, 6}, {0, 7}, {1, 8}}), (std::vector<uint64_t>{99, 0, 99, 6}));
}

TEST(Memory, CallsReachScratchAndLdsThroughFlatPointers) {
  EXPECT_EQ(run("callThroughTable", {{5, 7, 0}, {5, 7, 1}}), (std::vector<uint64_t>{0x600000015, 0xf00000008}));
}

TEST(Memory, AtomicsOnLds) {
  const auto results = run("sharedAtomics", tabulate(64, [](uint64_t thread) { return Inputs{thread}; }));
  EXPECT_THAT(std::span(results).first(3), testing::ElementsAre(64 % 10, 63, 7));
}

}  // namespace
}  // namespace rdna_test
