#include <algorithm>
#include <map>

#include "passes/passes.h"
#include "passes/rewrite.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

struct SlotPointer {
  uint32_t slot;
  int64_t offset;
  bool isGeneric = false;
};

// A slot *escapes* if its address is used for anything but an access at a known offset. Any other slot is split
// into variables: each aligned eight bytes into pieces as wide as the narrowest access that touches them.
class SlotScalarizer {
 public:
  explicit SlotScalarizer(Function& function)
      : function_(function), pointers_(function.instructionCount()), escapes_(function.slots.size()) {}

  bool run() {
    for (Value instruction : function_.instructions()) pointers_[instruction->id] = pointerMadeBy(*instruction);
    for (Value instruction : function_.instructions()) noteUses(*instruction);
    if (std::ranges::all_of(pieceBytes_, [&](const auto& word) { return escapes_[word.first.first]; })) return false;
    rewrite(function_, [&](Builder& builder, Value instruction) { return replaceAccess(builder, *instruction); });
    return true;
  }

 private:
  using Position = std::pair<uint32_t, int64_t>;  // A slot and an offset.

  std::optional<SlotPointer> pointerMadeBy(const Instruction& instruction) const {
    if (instruction.op == Op::SlotAddress) return SlotPointer{static_cast<uint32_t>(instruction.immediate), 0};
    if (instruction.operands.empty() || !pointers_[instruction.operands[0]->id]) return std::nullopt;
    SlotPointer pointer = *pointers_[instruction.operands[0]->id];
    auto addend = static_cast<int32_t>(instruction.operands.back()->immediate);
    bool addsConstant = instruction.operands.back()->is(addend & lowBits(instruction.type.bits()));
    switch (instruction.op) {
      case Op::ZExt: return pointer;
      case Op::Trunc:
        return instruction.type == kI32 ? std::optional(SlotPointer{pointer.slot, pointer.offset}) : std::nullopt;
      case Op::ToGeneric:
        pointer.isGeneric = true;
        return instruction.access.space == Space::Local ? std::optional(pointer) : std::nullopt;
      case Op::Or:  // Compilers add like this where they know the low bits to be clear.
        if (static_cast<uint32_t>(addend) >= function_.slots[pointer.slot].alignment || (pointer.offset & addend))
          return std::nullopt;
        [[fallthrough]];
      case Op::Add: pointer.offset += addend; return addsConstant ? std::optional(pointer) : std::nullopt;
      default: return std::nullopt;
    }
  }

  static Type accessedBy(const Instruction& access) {
    return access.op == Op::Load ? access.type : access.operands[1]->type;
  }

  // Where a plain access lands, if that is known and inside its slot.
  std::optional<Position> positionOf(const Instruction& access) const {
    if ((access.op != Op::Load && access.op != Op::Store) || access.operands[0]->id >= pointers_.size())
      return std::nullopt;
    const std::optional<SlotPointer>& pointer = pointers_[access.operands[0]->id];
    if (!pointer || access.access.space != (pointer->isGeneric ? Space::Generic : Space::Local)) return std::nullopt;
    int64_t offset = pointer->offset + access.access.offset;
    Type type = accessedBy(access);
    bool fits = offset >= 0 && offset + type.bytes() <= function_.slots[pointer->slot].size &&
                offset % type.element().bytes() == 0;
    return fits ? std::optional(Position{pointer->slot, offset}) : std::nullopt;
  }

  void noteUses(const Instruction& instruction) {
    std::optional<Position> position = positionOf(instruction);
    bool understandsFirst = position || pointers_[instruction.id];
    for (Value operand : instruction.operands | std::views::drop(understandsFirst)) {
      if (pointers_[operand->id]) escapes_[pointers_[operand->id]->slot] = true;
    }
    if (!position) return;
    Type type = accessedBy(instruction);
    for (unsigned byte = 0; byte < type.bytes(); byte += type.element().bytes()) {
      unsigned& bytes = pieceBytes_.try_emplace(wordAt({position->first, position->second + byte}), 8).first->second;
      bytes = std::min(bytes, type.element().bytes());
    }
  }

  static Position wordAt(Position position) { return {position.first, position.second / 8}; }

  std::vector<Variable> piecesAt(Position position, unsigned bytes) {
    unsigned size = pieceBytes_.at(wordAt(position));
    std::vector<Variable> result;
    for (unsigned done = 0; done < bytes; done += size, position.second += size) {
      auto [piece, isNew] = pieces_.try_emplace(position);
      if (isNew) piece->second = function_.addVariable(integerOfBits(8 * size));
      result.push_back(piece->second);
    }
    return result;
  }

  Value replaceAccess(Builder& builder, const Instruction& access) {
    std::optional<Position> position = positionOf(access);
    if (!position || escapes_[position->first]) return nullptr;
    Type type = accessedBy(access), element = type.element();
    std::vector<Value> loaded;
    for (unsigned index = 0; index < type.elements; ++index, position->second += element.bytes()) {
      std::vector<Variable> pieces = piecesAt(*position, element.bytes());
      Type pieceType = integerOfBits(element.bits() / pieces.size());
      std::vector<Value> parts;
      for (unsigned i = 0; i < pieces.size(); ++i) {
        if (access.op == Op::Load) {
          parts.push_back(builder.read(pieces[i]));
        } else {
          builder.write(pieces[i],
                        builder.field(pieceType, builder.extract(access.operands[1], index), i * pieceType.bits()));
        }
      }
      if (access.op == Op::Load) loaded.push_back(builder.bitcast(element, builder.concatenate(parts)));
    }
    return access.op == Op::Load ? builder.vector(loaded) : erased(builder);
  }

  Function& function_;
  std::vector<std::optional<SlotPointer>> pointers_;  // By instruction.
  std::vector<bool> escapes_;                         // By slot.
  std::map<Position, unsigned> pieceBytes_;           // By word.
  std::map<Position, Variable> pieces_;
};

}  // namespace

void scalarizeSlots(Function& function) {
  // A slot's address may have escaped only into another slot, such as a call's argument.
  constexpr int kMaxRounds = 8;
  for (int round = 0; round < kMaxRounds && SlotScalarizer(function).run(); ++round) simplify(function);
}

}  // namespace ferry::ir::passes
