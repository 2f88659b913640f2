// cp.async. A copy loads at once, and stores by the next wait, whichever groups that names.
#include "frontend/instructions/memory.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

// How many bytes to read; the rest are zeros.
Value sourceBytes(Lowering& in, unsigned size) {
  unsigned plain = 3 + in.has("L2::cache_hint");
  if (in.operandCount() <= plain) return in.i32(size);
  const ptx::Operand& operand = in.operand(3);
  if (operand.type == ptx::findType("pred")) return in.select(in.get(operand, *operand.type), 0, in.i32(size));
  return in.get(operand, *ptx::findType("u32"));
}

void lowerCpAsync(Lowering& in) {
  uint64_t size = in.number(2);
  if (size != 16 && (in.has("cg") || (size != 4 && size != 8)))
    in.invalid("the size must be 16, or with .ca also 4 or 8");
  Place to = in.place(0, "shared"), from = in.place(1, "global");
  Value bytes = sourceBytes(in, size);
  ir::Type type = ir::kI32.vector(size / 4);
  ir::Variable data = in.variable(in.constant(type, 0));
  // The source is aligned, so if any of it can be read, all of it can.
  in.ifThen(in.ne(bytes, 0), [&] {
    Value whole = in.load(type, from.address, from.access);
    in.write(data, whole);
    in.ifThen(in.ult(bytes, size), [&] {
      std::vector<Value> words = in.elements(whole);
      for (unsigned i = 0; i < words.size(); ++i) {
        Value keptBits = in.shl(in.binary(Op::SMax, in.sub(bytes, 4 * i), 0), 3);
        words[i] = in.bitAnd(words[i], in.bitNot(in.shl(in.i32(-1), keptBits)));
      }
      in.write(data, in.vector(words));
    });
  });
  to.access.asynchronous = true;
  in.store(to.address, in.read(data), to.access);
}

void lowerWait(Lowering& in) { in.append({.op = Op::AwaitCopies}); }

constexpr Rule kAsyncRules[] = {
    {"cp.async(.ca|.cg)<shared>.global{.L2::cache_hint}{<prefetch>}", "[], [], #, _?, b64?", lowerCpAsync, 80},
    {"cp.async.commit_group", "", ignoreHint, 80},
    {"cp.async.wait_all", "", lowerWait, 80},
    {"cp.async.wait_group", "#", lowerWait, 80},
};

}  // namespace

Rules asyncRules() { return kAsyncRules; }

}  // namespace ferry::frontend
