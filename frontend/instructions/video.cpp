// Video instructions: integer arithmetic on the bytes and halves of registers.
#include <algorithm>

#include "frontend/instructions/compare.h"
#include "frontend/instructions/saturate.h"
#include "support/format.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

// What a selector such as .b3 or .h10 names.
struct Selection {
  unsigned bits = 32;
  std::vector<unsigned> indices;  // The lowest first, though it is written last.
};

[[noreturn]] void badSelector(const Lowering& in, unsigned operand) {
  in.invalid(format("operand {} cannot take the selector .{}", operand + 1, in.operand(operand).suffix));
}

// The parts are numbered across `words` registers.
Selection selectionOf(const Lowering& in, unsigned operand, unsigned words) {
  std::string_view text = in.operand(operand).suffix;
  if (text.empty()) return {};
  if (text.size() < 2 || (text[0] != 'b' && text[0] != 'h')) badSelector(in, operand);
  Selection selection{text[0] == 'b' ? 8u : 16u};
  for (size_t at = text.size() - 1; at > 0; --at) {
    auto index = static_cast<unsigned>(text[at] - '0');
    if (index >= words * 32 / selection.bits) badSelector(in, operand);
    selection.indices.push_back(index);
  }
  return selection;
}

struct WordPart {
  unsigned bits, index;

  Value read(Lowering& in, Value word, ir::Type type, bool isSigned) const {
    return in.resize(type, in.field(ir::integerOfBits(bits), word, bits * index), isSigned);
  }
  Value replace(Lowering& in, Value word, Value part) const {
    uint64_t mask = lowBits(bits) << bits * index;
    return in.bitOr(in.bitAnd(word, ~mask), in.bitAnd(in.shl(part, bits * index), mask));
  }
};

WordPart scalarPart(const Lowering& in, unsigned operand) {
  Selection selection = selectionOf(in, operand, 1);
  if (selection.indices.size() > 1) badSelector(in, operand);
  return {selection.bits, selection.indices.empty() ? 0 : selection.indices[0]};
}

bool isVideoComparison(const Lowering& in) { return in.mnemonic().starts_with("vset"); }

// Of operand 0, 1 or 2. A comparison names no type for its result, which is unsigned.
bool isSignedOperand(const Lowering& in, unsigned operand) {
  return isVideoComparison(in) ? operand > 0 && in.type(operand - 1).isSigned() : in.type(operand).isSigned();
}

void forbidNegation(const Lowering& in) {
  for (unsigned operand = 0; operand < in.operandCount(); ++operand) {
    if (in.operand(operand).negated) in.invalid("only the sources of vmad without .po can be negated");
  }
}

Value scalarSource(Lowering& in, unsigned operand) {
  return scalarPart(in, operand).read(in, in.source(operand), ir::kI64, isSignedOperand(in, operand));
}

// The operands are signed, and wide enough that nothing overflows.
Value videoOperation(Lowering& in, Value a, Value b) {
  std::string_view name = in.mnemonic();
  if (isVideoComparison(in)) return in.resize(a->type, compareIntegers(in, a, b, true));
  if (name.starts_with("vadd")) return in.add(a, b);
  if (name.starts_with("vsub")) return in.sub(a, b);
  if (name.starts_with("vmin")) return in.binary(Op::SMin, a, b);
  if (name.starts_with("vmax")) return in.binary(Op::SMax, a, b);
  if (name.starts_with("vabsdiff")) {
    Value difference = in.sub(a, b);
    return in.binary(Op::SMax, difference, in.sub(0, difference));
  }
  if (name.starts_with("vavrg")) {  // Halves round away from zero.
    Value sum = in.add(a, b);
    return in.ashr(in.add(sum, in.resize(a->type, in.binary(Op::SLe, 0, sum))), 1);
  }
  constexpr unsigned kSpareBits = 64 - 34;  // The ISA computes in 34 bits.
  Value count = in.resize(ir::kI32, in.has("clamp") ? in.binary(Op::UMin, b, 32) : in.bitAnd(b, 31));
  return name == "vshr" ? in.ashr(a, count) : in.ashr(in.shl(a, in.add(count, kSpareBits)), kSpareBits);
}

void scalarVideo(Lowering& in) {
  forbidNegation(in);
  constexpr Op kSecondaries[] = {Op::Add, Op::SMin, Op::SMax};
  int secondary = in.which({"add", "min", "max"});
  WordPart destination = scalarPart(in, 0);
  bool merges = destination.bits < 32, isSigned = isSignedOperand(in, 0);
  if (merges && secondary >= 0) in.invalid("a selector on the result excludes a secondary operation");
  if ((merges || secondary >= 0) && in.operandCount() < 4) in.invalid("this form needs a fourth operand");

  Value a = scalarSource(in, 1), b = scalarSource(in, 2);
  Value value = videoOperation(in, a, b);
  if (in.has("sat")) value = saturateInteger(in, value, true, {destination.bits, isSigned});
  if (secondary >= 0) value = in.binary(kSecondaries[secondary], value, in.resize(ir::kI64, in.source(3), isSigned));
  value = in.resize(ir::kI32, value);
  in.result(merges ? destination.replace(in, in.source(3), value) : value);
}

void videoMultiplyAdd(Lowering& in) {
  bool negatesProduct = in.operand(1).negated != in.operand(2).negated, negatesAddend = in.operand(3).negated;
  if (in.has("po")) forbidNegation(in);
  if (negatesProduct && negatesAddend) in.invalid("the product and the addend cannot both be negated");
  if (!in.operand(3).suffix.empty()) badSelector(in, 3);
  bool signedProduct = isSignedOperand(in, 1) || isSignedOperand(in, 2);
  bool isSigned = signedProduct || negatesProduct || negatesAddend;

  Value a = scalarSource(in, 1), b = scalarSource(in, 2);
  Value product = in.mul(a, b), addend = in.resize(ir::kI64, in.source(3), isSigned);
  // An unsigned product can reach the sign bit, and saturates long before.
  if (in.has("sat") && !signedProduct) product = saturateInteger(in, product, false, {62, false});
  Value value = negatesProduct  ? in.sub(addend, product)
                : negatesAddend ? in.sub(product, addend)
                                : in.add(product, addend);
  value = in.ashr(in.add(value, in.has("po")), in.has("shr7") ? 7 : in.has("shr15") ? 15 : 0);
  if (in.has("sat")) value = saturateInteger(in, value, true, {32, isSigned});
  in.result(in.resize(ir::kI32, value));
}

// The selectors of both sources count through the parts of the first and then those of the second.
Value simdSource(Lowering& in, unsigned operand, WordPart element) {
  unsigned count = 32 / element.bits;
  Selection selection = selectionOf(in, operand, 2);
  unsigned index = (operand - 1) * count + element.index;
  if (!selection.indices.empty()) {
    if (selection.bits != element.bits || selection.indices.size() != count) badSelector(in, operand);
    index = selection.indices[element.index];
  }
  return WordPart{element.bits, index % count}.read(in, in.source(1 + index / count), ir::kI32,
                                                    isSignedOperand(in, operand));
}

void simdVideo(Lowering& in) {
  forbidNegation(in);
  unsigned bits = in.mnemonic().ends_with('4') ? 8 : 16;
  Selection elements = selectionOf(in, 0, 1);
  if (elements.indices.empty()) {
    elements = bits == 8 ? Selection{8, {0, 1, 2, 3}} : Selection{16, {0, 1}};
  } else if (elements.bits != bits ||
             std::ranges::adjacent_find(elements.indices, std::greater_equal()) != elements.indices.end()) {
    badSelector(in, 0);
  }
  Value result = in.source(3);
  for (unsigned index : elements.indices) {
    WordPart element{bits, index};
    Value a = simdSource(in, 1, element), b = simdSource(in, 2, element);
    Value value = videoOperation(in, a, b);
    if (in.has("sat")) value = saturateInteger(in, value, true, {bits, isSignedOperand(in, 0)});
    result = in.has("add") ? in.add(result, value) : element.replace(in, result, value);
  }
  in.result(result);
}

constexpr std::string_view kScalarVideoOperands = "=b32., b32., b32., b32?";
constexpr std::string_view kSimdVideoOperands = "=b32., b32., b32., b32";

constexpr Rule kVideoRules[] = {
    {"vadd<int32><int32><int32>{.sat}{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vsub<int32><int32><int32>{.sat}{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vabsdiff<int32><int32><int32>{.sat}{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vmin<int32><int32><int32>{.sat}{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vmax<int32><int32><int32>{.sat}{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vshl<int32><int32>.u32{.sat}(.clamp|.wrap){.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vshr<int32><int32>.u32{.sat}(.clamp|.wrap){.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vset<int32><int32><relation>{.add|.min|.max}", kScalarVideoOperands, scalarVideo, 20},
    {"vmad<int32><int32><int32>{.po}{.sat}{.shr7|.shr15}", "=b32, b32., b32., b32.", videoMultiplyAdd, 20},
    {"vadd2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vsub2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vavrg2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vabsdiff2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vmin2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vmax2<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vset2<int32><int32><relation>{.add}", kSimdVideoOperands, simdVideo, 30},
    {"vadd4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vsub4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vavrg4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vabsdiff4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vmin4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vmax4<int32><int32><int32>{.sat|.add}", kSimdVideoOperands, simdVideo, 30},
    {"vset4<int32><int32><relation>{.add}", kSimdVideoOperands, simdVideo, 30},
};

}  // namespace

Rules videoRules() { return kVideoRules; }

}  // namespace ferry::frontend
