// RDNA 2's sub-dword addressing: a source or the result is one byte or one half of its register.
#pragma once

#include <optional>

#include "virtual_gpu/rdna/isa/statement.h"
#include "virtual_gpu/rdna/isa/wave.h"

namespace rdna {

struct SdwaField {
  // What becomes of the rest of a destination.
  enum class Unused : uint8_t { Zeroed, SignExtended, Preserved };

  uint8_t offset, width;
  Unused unused = Unused::Zeroed;

  // Each is empty unless the statement has the modifier.
  static std::optional<SdwaField> ofSource(Statement& statement, unsigned position);
  static std::optional<SdwaField> ofDestination(Statement& statement);

  void extract(Lanes& words, bool signExtends) const;
  void insert(Lanes& results, const Lanes& old) const;
};

}  // namespace rdna
