#include <gmock/gmock.h>

#include <random>

#include "support/files.h"
#include "tests/ir/fault.h"
#include "tests/ir/same.h"

namespace ferry::ir {
namespace {

using testing::HasSubstr;

// It has every kind of header line, modifier and operand.
const std::string kEverything = R"(kernel k
  stage ssa
  block_shape 16 4 1
  parameter_bytes 16
  shared_bytes 64
  dynamic_shared_alignment 16
  row_length 16
  sub_group_size 16
  flushes_everywhere 1
  layout.hidden_offset 16
  layout.arguments_in_memory 1
  layout.shared_argument 1
  layout.static_shared_bytes 64
  layout.local_bytes 32
  layout.sub_group_size 16
  layout.hidden grid_y
  layout.hidden status
  slot 0 size 32 align 8
  variable 0 i32x4
b0:
  %7: i32 = LocalId.y
  %out: i64 = Hidden.status
  %2: i32 = SlotAddress.0
  %3: f32x2 = Load.global.invariant.stride=-8.offset=-2147483648 %out
  %4: f32 = Extract.1 %3
  %5: f32 = FMul.ftz.contract %4, f32 0x7fc00001
  %6: f32 = FRound.down %5
  %8: i64 = Atomic.cas.shared.acq_rel.block.lock_free %2, i64 -9223372036854775808, i64 undefined
  %9: ptr = SharedPointer i32 0
  CallWithEffects @ferry_helper, %9, i8 -1, i32x4 0x0, true
  %10: i32 = NamedBarrier.count i32 1, i32 0, false
  Fence.sequential.system
  Jump loop
loop:  ; from b0, loop
  %i: i32 = Phi [%7, b0], [%next, loop]
  Barrier.shared
  %next: i32 = Add %i, i32 1
  Switch %next, loop, b2, b3
b2:  ; from loop
  Trap
b3:  ; from loop
  Exit
)";

TEST(Text, IsPrintedAsItWasRead) {
  EXPECT_EQ(faultIn(kEverything), "");
  EXPECT_EQ(toString(parse(kEverything)), kEverything);
}

TEST(Text, MeansWhatItSays) {
  const Function function = parse(kEverything);
  EXPECT_EQ(function.maxThreads, 64);
  const std::vector<Value>& entry = function.entry()->instructions;
  EXPECT_EQ(entry[0]->id, 7);
  EXPECT_EQ(entry[3]->access, (Access{.invariant = true, .stride = -8, .offset = INT32_MIN}));
  EXPECT_EQ(entry[6]->rounding, Rounding::Down);
  EXPECT_EQ(AtomicOp(entry[7]->immediate), AtomicOp::CompareExchange);
  EXPECT_EQ(entry[7]->access, (Access{Space::Shared, Order::AcquireRelease, Scope::Block, false, true}));
}

TEST(Text, ThatDiffersInAnyWordGivesAnotherFunction) {
  for (const char* word : {".invariant", ".stride=-8", ".ftz", ".contract", ".down", ".lock_free", ".system",
                           "  flushes_everywhere 1\n", "  layout.hidden grid_y\n", "  variable 0 i32x4\n"}) {
    std::string other = kEverything;
    other.erase(other.find(word), std::string_view(word).size());
    EXPECT_FALSE(areSame(parse(kEverything), parse(other))) << word;
  }
}

TEST(Text, OfTheManualsSampleIsWhatThePrinterWrites) {
  const std::string manual = readFile("docs/compiler.md");
  const size_t start = manual.find("kernel scale");
  const std::string sample = manual.substr(start, manual.find("```", start) - start);
  EXPECT_EQ(faultIn(sample), "");
  EXPECT_EQ(toString(parse(sample)), sample);
}

TEST(Text, MayGiveBlocksAndPhiOperandsInAnyOrder) {
  EXPECT_THAT(toString(parse(R"(
      entry:
        Branch true, left, right
      join:
        %x: i32 = Phi [i32 2, right], [i32 1, left]
        Exit
      right:
        Jump join
      left:
        Jump join)")),
              HasSubstr("join:  ; from left, right\n  %x: i32 = Phi [i32 1, left], [i32 2, right]\n  Exit\n"));
}

TEST(Text, FaultsAreGivenWithTheirLine) {
  const std::pair<const char*, const char*> kFaults[] = {
      {"Frobnicate", "unknown operation 'Frobnicate'"},
      {"Fence.loud", "unknown modifier '.loud'"},
      {"%x: i33 = OpaqueZero", "unknown word 'i33'"},
      {"%x: i32 = LocalId", "LocalId needs an immediate"},
      {"%x: i32 = Popcount %y", "'%y' is not defined"},
      {"%x: i32 = Popcount i32 1e3", "'1e3' is not a number in range"},
      {"%x: i32 = Popcount i32", "the line ends too soon"},
      {"%4000000000: i32 = OpaqueZero", "the value's number is too large"},
      {"Jump nowhere", "'nowhere' is not defined"},
      {"entry:", "'entry' is defined twice"},
      {"%x: i32 = Phi [i32 0, entry]", "a phi names each predecessor once"},
      {"colour red", "unknown header line 'colour'"},
  };
  for (auto [line, fault] : kFaults)
    EXPECT_EQ(faultIn(format("stage ssa\nentry:\n{}\nExit", line)), format("line 3 of the IR: {}", fault));
  EXPECT_EQ(faultIn("; nothing"), "the IR has no block");
}

TEST(Text, ThatIsDamagedIsRefusedOrPrintsAgain) {
  std::mt19937 random(1);
  unsigned refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = kEverything;
    const std::string piece = text.substr(random() % text.size(), random() % 12);
    const size_t start = random() % text.size();
    text.replace(start, random() % 12, piece);
    if (faultIn(text).empty()) {
      const Function function = parse(text);
      EXPECT_EQ(toString(parse(toString(function))), toString(function)) << text;
    } else {
      ++refused;
    }
  }
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace ferry::ir
