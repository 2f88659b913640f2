#include <gmock/gmock.h>

#include "tests/ir/fault.h"

namespace ferry::ir {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string faultAt(Stage stage, std::string_view body) {
  return faultIn(format("stage {}\nslot 0 size 4 align 4\nvariable 0 i32\nentry:\n{}", toString(stage), body));
}

TEST(Verifier, ShowsTheFaultyInstruction) {
  EXPECT_THAT(faultAt(Stage::Ssa, "%sum: i32 = Add i32 1, i64 2\nExit"),
              AllOf(HasSubstr("wrong operand or result types"), HasSubstr("%sum: i32 = Add i32 1, i64 2")));
}

TEST(Verifier, FindsMalformedFunctions) {
  const std::pair<const char*, const char*> kFaults[] = {
      {"Branch true, a, b\na:\n%x: i32 = LocalId.x\nJump b\nb:\nWarpSync %x\nExit", "does not dominate its use"},
      {"WarpSync %x\n%x: i32 = LocalId.x\nExit", "does not dominate its use"},
      {"Jump a\na:\nBarrier\n%x: i32 = Phi [i32 0, entry]\nExit", "a phi follows another instruction"},
      {"Barrier", "the block has no terminator"},
      {"Exit\nExit", "a terminator is not last"},
      {"Branch true, a, a\na:\nExit", "wrong successors"},
      {"Jump entry", "the entry has a predecessor"},
      {"%x: i32 = SlotAddress.1\nExit", "the immediate is out of range"},
      {"%x: i32 = Extract.2 i32x2 undefined\nExit", "the immediate is out of range"},
      {"%x: i32 = LocalId.y\nExit", "the launch has no such axis"},
      {"%x: i64 = LocalId.x\nExit", "wrong operand or result types"},
      {"Store.param i32 0, i32 0\nExit", "wrong operand or result types"},
  };
  for (auto [body, fault] : kFaults) EXPECT_THAT(faultAt(Stage::Ssa, body), HasSubstr(fault)) << body;
}

TEST(Verifier, HoldsEachStageToItsPromise) {
  const std::pair<Stage, const char*> kBroken[] = {
      {Stage::Ssa, "Write.0 i32 1\nExit"},
      {Stage::Addressed, "Store.generic i64 0, i32 1\nExit"},
      {Stage::Addressed, "%p: i64 = ToGeneric.shared i32 0\nExit"},
      {Stage::Reducible, "Branch true, a, b\na:\nJump b\nb:\nBranch true, a, end\nend:\nExit"},
      {Stage::Flushed, "%x: f32 = FNeg.ftz f32 0x0\nExit"},
      {Stage::Exiting, "Jump ever\never:\nJump ever"},
      {Stage::LockStep, "%x: i32 = NamedBarrier.sync i32 0, i32 0, false\nExit"},
      {Stage::LaidOut, "%x: i32 = SlotAddress.0\nExit"},
      {Stage::LaidOut, "%x: i64 = Hidden.heap\nExit"},
  };
  for (auto [stage, body] : kBroken) {
    EXPECT_EQ(faultAt(Stage(static_cast<int>(stage) - 1), body), "") << body;
    EXPECT_THAT(faultAt(stage, body), HasSubstr(format("at stage {}", toString(stage)))) << body;
    EXPECT_NE(faultAt(Stage::LaidOut, body), "") << body;
  }
  EXPECT_THAT(faultAt(Stage::Variables, "Jump a\na:\n%x: i32 = Phi [i32 0, entry]\nExit"),
              HasSubstr("before SSA form"));
}

}  // namespace
}  // namespace ferry::ir
