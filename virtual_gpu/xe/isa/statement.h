// An instruction as libiga writes it, taken apart. For example:
//   (W&~f1.0) add (16|M16) (lt)f0.0 (sat)r12.0<1>:f -r4.0<8;8,1>:f 0x3F800000:f {F@2,$3.dst}
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "virtual_gpu/xe/isa/registers.h"

namespace xe {

// The last three are immediates that hold eight small integers or four small floats.
enum class Type : uint8_t { UB, B, UW, W, UD, D, UQ, Q, HF, BF, TF32, F, DF, UV, V, VF };

constexpr unsigned bytesOf(Type type) {
  constexpr uint8_t kBytes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 4, 8, 2, 2, 4};
  return kBytes[static_cast<int>(type)];
}
constexpr bool isFloat(Type type) { return (type >= Type::HF && type <= Type::DF) || type == Type::VF; }
constexpr bool isSigned(Type type) {
  return type == Type::B || type == Type::W || type == Type::D || type == Type::Q || type == Type::V;
}

// Lane i is the element (i / width) * vertical + (i % width) * horizontal.
struct Region {
  uint8_t vertical = 1, width = 1, horizontal = 0;

  unsigned element(unsigned lane) const { return lane / width * vertical + lane % width * horizontal; }
};

struct Operand {
  enum class Kind : uint8_t {
    Null,
    Immediate,
    Direct,
    Indirect,      // From the address in one element of a0.
    IndirectRows,  // Each row from the address in its own.
  };

  Kind kind = Kind::Null;
  Type type = Type::UD;
  Region region;
  bool negate = false, absolute = false, invert = false;
  uint8_t addressElement = 0;
  uint8_t registers = 0;                 // The length of a message's second payload.
  std::optional<uint8_t> macroRegister;  // The mme that extends it, in a sequence for exact division or square root.
  int32_t offset = 0;                    // In bytes, into the thread's registers or from the address.
  uint64_t bits = 0;                     // Of an immediate, or the offset before a message's descriptor in a0.

  bool isNull() const { return kind == Kind::Null; }
  bool isModified() const { return negate || absolute || invert; }
  bool isGeneral() const { return kind == Kind::Direct && offset < static_cast<int32_t>(kAccumulators); }
};

enum class Condition : uint8_t {
  None,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Unordered,
  EarlyOut
};

struct Predicate {
  bool inverted = false;
  bool all = false;   // Of a group's flags, or else any.
  uint8_t group = 1;  // Of lanes that share an outcome.
};

// The in-order pipes, whose instructions are waited for by their distance.
enum class Pipe : uint8_t { Integer, Float, Long, Math, Inferred, All };

// The software scoreboard's annotations.
struct Waits {
  uint8_t distance = 0;
  Pipe pipe = Pipe::Inferred;
  std::optional<uint8_t> token;                  // That this instruction holds until it completes.
  uint32_t sourcesRead = 0, resultsWritten = 0;  // The tokens that it waits for.
};

struct Statement {
  std::string text, mnemonic, function;  // "math.sqt" is a mnemonic and a function.
  uint8_t lanes = 1;
  uint8_t firstChannel = 0;  // Of the execution mask and the flags.
  bool noMask = false, saturate = false;
  std::optional<Predicate> predicate;
  Condition condition = Condition::None;
  uint8_t flag = 0;  // The first bit of the flag register of both.
  std::vector<Operand> operands;
  bool writesAccumulator = false, endsThread = false, isAtomic = false;
  Waits waits;

  const Operand& destination() const { return operands[0]; }
  const Operand& source(size_t index) const { return operands[1 + index]; }
  // Throws a Fault unless it has so many, the destination included.
  void expectOperands(size_t count) const;
};

// Throws a Fault that names any part that is not modelled.
Statement parse(std::string_view text);

}  // namespace xe
