#pragma once

#include "ir/builder.h"
#include "support/numbers.h"

namespace ferry::frontend {

struct IntegerFormat {
  unsigned bits;
  bool isSigned;

  uint64_t largest() const { return lowBits(bits - isSigned); }
  int64_t least() const { return isSigned ? static_cast<int64_t>(~largest()) : 0; }
};

// The value nearest to `a` that `format` can hold, still in the type of `a`.
inline ir::Value saturateInteger(ir::Builder& builder, ir::Value a, bool isSigned, IntegerFormat format) {
  IntegerFormat own{a->type.bits(), isSigned};
  if (own.least() < format.least()) a = builder.binary(ir::Op::SMax, a, format.least());
  if (own.largest() > format.largest()) a = builder.binary(isSigned ? ir::Op::SMin : ir::Op::UMin, a, format.largest());
  return a;
}

}  // namespace ferry::frontend
