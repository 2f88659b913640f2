// What a rule's `lower` function works with: one checked instruction, and a builder at its place.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/instructions/rule.h"
#include "frontend/ptx/operand.h"
#include "ir/builder.h"

namespace ferry::frontend {

namespace ptx {
struct Statement;
}
class Frame;
struct Match;

// A memory operand.
struct Place {
  ir::Value address;
  ir::Access access;
};

// The guard predicate is already dealt with. Read every source before writing a destination: they may be one register.
class Lowering : public ir::Builder {
 public:
  Lowering(Frame& frame, const ptx::Statement& statement, ir::Block* block);

  void run();  // Calls the rule.

  Frame& frame() const { return frame_; }
  const ptx::Statement& statement() const { return statement_; }

  // Modifiers are named without their dot.
  std::string_view mnemonic() const;
  bool has(std::string_view modifier) const;
  // Which of these modifiers is there, as an index; -1 for none.
  int which(std::initializer_list<std::string_view> modifiers) const;
  // The modifier that the syntax's group with this index took; empty for none.
  std::string_view modifier(unsigned group) const;
  const ptx::Type& type(unsigned index = 0) const;
  unsigned vectorLength() const;  // From .v2, .v4 or .v8, else 1.

  unsigned operandCount() const;
  const ptx::Operand& operand(unsigned index) const;

  // An operand, as the type that the rule gives it (see ptx::Type::held).
  ir::Value source(unsigned index);
  std::vector<ir::Value> sources(unsigned index);  // The elements of a vector.
  uint64_t number(unsigned index) const;           // Of a # operand.
  // A value may have any IR type of the right size.
  void result(ir::Value value) { result(0, value); }
  void result(unsigned index, ir::Value value);
  void results(unsigned index, std::span<const ir::Value> values);  // Fails if the vector has another length.
  void secondResult(ir::Value value);                               // The q of a first operand p|q, if it has one.

  // The same for a part of an operand. These check it.
  ir::Value get(const ptx::Operand& operand, const ptx::Type& type);
  void set(const ptx::Operand& operand, const ptx::Type& type, ir::Value value);

  // A [] operand in the named state space ("" is generic), or in the one that the modifiers name.
  Place place(unsigned index, std::string_view space);
  Place place(unsigned index);
  // The address that a variable's name stands for, in its own state space.
  ir::Value addressOf(const ptx::Operand& name);
  // The i64 handle of a texture, sampler or surface: a register, or a reference by its name.
  ir::Value handle(const ptx::Operand& operand);

  // Ends the thread with a FerryKernelError. Code may follow; it is unreachable.
  void trap(unsigned error);

  // After a terminator: moves to a block that nothing reaches.
  void unreachable() { moveTo(function().addBlock()); }

  // Both stop the lowering of this instruction, and fail the kernel with its line.
  [[noreturn]] void invalid(const std::string& reason) const;
  [[noreturn]] void unsupported(const std::string& reason) const;

 private:
  ir::Value special(const ptx::Operand& operand);
  const ptx::Type& typeOfOperand(unsigned index) const;

  Frame& frame_;
  const ptx::Statement& statement_;
  const Match& match_;
};

// The lowering of an instruction that changes no result.
inline void ignoreHint(Lowering&) {}

}  // namespace ferry::frontend
