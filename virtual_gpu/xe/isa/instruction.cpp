#include "virtual_gpu/xe/isa/instruction.h"

#include <map>
#include <memory>
#include <mutex>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

class Decoder {
 public:
  Decoder() {
    for (const auto addFamily : {addMoves, addArithmetic, addBitOperations, addMath, addMatrixProducts, addBranches,
                                 addSynchronisation, addLoadsAndStores, addBlockMessages})
      addFamily(opcodes_);
  }

  const Instruction& decode(const Encoding& encoding) {
    std::scoped_lock lock(mutex_);
    std::unique_ptr<Instruction>& known = instructions_[encoding];
    if (!known) known = decodeAfresh(encoding);
    return *known;
  }

 private:
  std::unique_ptr<Instruction> decodeAfresh(const Encoding& encoding) const {
    auto instruction = std::make_unique<Instruction>(Instruction{parse(iga::disassemble(encoding))});
    instruction->bytes = isCompacted(encoding[0]) ? kCompactInstructionBytes : sizeof encoding;
    try {
      instruction->execute = opcodes_.bind(*instruction);
    } catch (Fault& fault) {
      fault.message = format("`{}`: {}", instruction->text, fault.message);
      throw;
    }
    return instruction;
  }

  Opcodes opcodes_;
  std::mutex mutex_;
  std::map<Encoding, std::unique_ptr<Instruction>> instructions_;
};

}  // namespace

Action Opcodes::bind(Instruction& instruction) const {
  const bool hasFunction = !instruction.function.empty();
  const std::string name =
      hasFunction ? format("{}.{}", instruction.mnemonic, instruction.function) : instruction.mnemonic;
  auto binder = binders_.find(name);
  if (binder == binders_.end() && hasFunction) binder = binders_.find(instruction.mnemonic + '.');
  if (binder == binders_.end()) refuse("the opcode", name);
  return binder->second(instruction);
}

const Instruction& decode(const Encoding& encoding) {
  static Decoder& decoder = *new Decoder;
  return decoder.decode(encoding);
}

}  // namespace xe
