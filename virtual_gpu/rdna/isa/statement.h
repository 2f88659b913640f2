// One instruction in the assembler's syntax. LLVM's disassembler prints it with the manual's names, which its
// internal opcodes lack, and with every operand and modifier spelled out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "virtual_gpu/rdna/isa/footprint.h"
#include "virtual_gpu/rdna/isa/operand.h"

namespace rdna {

struct Disassembly {
  std::string text;
  uint32_t bytes = 0;  // 0 if the code starts with no valid instruction.
};

// Call this before the process can use LLVM on another thread.
void initializeDisassembler();
Disassembly disassemble(std::span<const std::byte> code);

// Hands out operands in order and modifiers by name. What it cannot read, it refuses with a Fault.
class Statement {
 public:
  Statement(std::string_view text, uint32_t firstWord, Footprint& footprint);

  // Without the suffix that names the encoding.
  std::string_view mnemonic() const { return mnemonic_; }
  // The low half of the first word, where SOPP, SOPK and DS instructions keep their immediate.
  uint16_t immediate() const { return static_cast<uint16_t>(firstWord_); }

  Footprint& footprint() { return footprint_; }

  size_t operandsLeft() const { return operands_.size() - next_; }
  // These add the operand, or that part of it, to the footprint.
  Operand source(Type type = Type::B32, Operand::Part part = Operand::Part::Whole);
  Operand destination(Operand::Part part = Operand::Part::Whole);
  // These leave that to the caller, since modifiers may choose the half.
  Operand sourceWithSigns(Type type);  // May be negated, absolute, or half of a register.
  Operand destinationOrHalf();
  void skipOperand() { ++next_; }

  bool flag(std::string_view name) { return word(name).has_value(); }
  std::optional<std::string_view> word(std::string_view name);
  std::optional<int64_t> number(std::string_view name);
  std::vector<unsigned> list(std::string_view name);
  // A list of zeros and ones, as bits; those that the text does not give come from `otherwise`.
  uint32_t mask(std::string_view name, uint32_t otherwise = 0);

  void ignoreRest();
  // Refuses any operand or modifier that was not asked for.
  void finish() const;

 private:
  std::string_view nextOperand();

  uint32_t firstWord_;
  Footprint& footprint_;
  std::string_view mnemonic_;
  std::vector<std::string_view> operands_;
  std::vector<std::string_view> modifiers_;
  size_t next_ = 0;
};

[[noreturn]] void refuse(std::string_view what, std::string_view name);

}  // namespace rdna
