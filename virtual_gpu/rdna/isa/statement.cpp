#include "virtual_gpu/rdna/isa/statement.h"

#include <llvm-c/Disassembler.h>

#include <charconv>
#include <mutex>

#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

// llvm-c/Target.h declares these too, among those of every other target.
extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();
extern "C" void LLVMInitializeAMDGPUDisassembler();

namespace rdna {
namespace {

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool removeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Splits at each separator that is outside brackets, and trims the parts.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  for (size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (end < text.size()) {
      depth += (text[end] == '(' || text[end] == '[') - (text[end] == ')' || text[end] == ']');
      if (depth != 0 || text[end] != separator) continue;
    }
    std::string_view part = text.substr(start, end - start);
    while (removePrefix(part, " ") || removeSuffix(part, " ")) continue;
    if (!part.empty()) parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

int64_t parseInteger(std::string_view text) {
  std::string_view digits = text;
  const bool negative = removePrefix(digits, "-");
  const int base = removePrefix(digits, "0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) refuse("the operand", text);
  return static_cast<int64_t>(negative ? -value : value);
}

// An inline constant is printed in decimal, and a literal, which has 32 bits, in hexadecimal.
uint64_t parseConstant(std::string_view text, Type type) {
  if (text.find('.') == std::string_view::npos) {
    const int64_t value = parseInteger(text);
    if (!text.starts_with("0x") || value >> 32 != 0) return value;
    return type == Type::F64 ? value << 32 : type == Type::I64 ? static_cast<int32_t>(value) : value;
  }
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) refuse("the operand", text);
  if (type == Type::F16) return Half(value).bits;
  if (type == Type::BF16) return bitsOf(static_cast<float>(value)) >> 16;
  return wordsOf(type) == 2 ? bitsOf(value) : bitsOf(static_cast<float>(value));
}

std::optional<Operand> parseNamed(std::string_view text) {
  constexpr uint64_t kLimit = UINT32_MAX;
  static const std::pair<std::string_view, Operand> kNamed[] = {
      {"vcc_lo", Operand::scalar(kVcc)},
      {"vcc_hi", Operand::scalar(kVccHigh)},
      {"vcc", {Operand::Kind::Scalar, 2, kVcc}},
      {"exec_lo", Operand::scalar(kExec)},
      {"exec_hi", Operand::scalar(kExecHigh)},
      {"exec", {Operand::Kind::Scalar, 2, kExec}},
      {"m0", Operand::scalar(kM0)},
      {"src_scc", Operand::scalar(kScc)},
      {"null", Operand::constant(0)},
      {"off", Operand::constant(0)},
      {"src_shared_base", Operand::constant(kSharedAperture)},
      {"src_shared_limit", Operand::constant(kSharedAperture + kLimit)},
      {"src_private_base", Operand::constant(kPrivateAperture)},
      {"src_private_limit", Operand::constant(kPrivateAperture + kLimit)},
  };
  for (const auto& [name, operand] : kNamed) {
    if (name == text) return operand;
  }
  return {};
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }

// v7, s[4:5]
Operand parseRegisters(std::string_view text) {
  std::string_view range = text.substr(1);
  const bool bracketed = removePrefix(range, "[") && removeSuffix(range, "]");
  if ((text[0] != 'v' && text[0] != 's') || range.empty() || !isDigit(range[0])) refuse("the operand", text);
  const int64_t first = parseInteger(range.substr(0, range.find(':')));
  const int64_t last = bracketed ? parseInteger(range.substr(range.find(':') + 1)) : first;
  if (last >= (text[0] == 'v' ? kVectorRegisters : kGeneralScalarRegisters)) refuse("the operand", text);
  return {.kind = text[0] == 'v' ? Operand::Kind::Vector : Operand::Kind::Scalar,
          .words = static_cast<uint8_t>(last - first + 1),
          .index = static_cast<uint16_t>(first)};
}

Operand parseOperand(std::string_view text, Type type) {
  if (const auto named = parseNamed(text)) return *named;
  if (text.starts_with("ttmp") && text.back() != ']') return Operand::scalar(kTrap + parseInteger(text.substr(4)));
  if (removePrefix(text, "lit(")) removeSuffix(text, ")");  // A literal that could have been an inline constant.
  return text[0] == '-' || isDigit(text[0]) ? Operand::constant(parseConstant(text, type)) : parseRegisters(text);
}

Operand parseOperandOrHalf(std::string_view text, Type type) {
  using enum Operand::Part;
  const Operand::Part part = removeSuffix(text, ".l") ? Low : removeSuffix(text, ".h") ? High : Whole;
  Operand operand = parseOperand(text, type);
  operand.part = part;
  return operand;
}

Operand orDiscarded(const Operand& destination) {
  return destination.kind == Operand::Kind::Constant ? Operand::scalar(kDiscarded) : destination;
}

}  // namespace

void initializeDisassembler() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
}

Disassembly disassemble(std::span<const std::byte> code) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static const LLVMDisasmContextRef context = LLVMCreateDisasmCPUFeatures(
      kTriple, model().processor, model().disassemblerFeatures, nullptr, 0, nullptr, nullptr);
  char text[256] = "";
  auto* bytes = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(code.data()));
  const size_t size = LLVMDisasmInstruction(context, bytes, code.size(), 0, text, sizeof text);
  return {text + (text[0] == '\t'), static_cast<uint32_t>(size)};
}

void refuse(std::string_view what, std::string_view name) {
  throw Fault{"the simulator does not implement " + std::string(what) + " " + std::string(name)};
}

Statement::Statement(std::string_view text, uint32_t firstWord, Footprint& footprint)
    : firstWord_(firstWord), footprint_(footprint), mnemonic_(text.substr(0, text.find(' '))) {
  if (mnemonic_.starts_with("s_")) footprint.unit = Footprint::Unit::ScalarAlu;
  if (mnemonic_.starts_with("v_")) footprint.unit = Footprint::Unit::VectorAlu;
  operands_ = split(text.substr(mnemonic_.size()), ',');
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e64", "_e32"}) removeSuffix(mnemonic_, suffix);
  if (operands_.empty()) return;
  modifiers_ = split(operands_.back(), ' ');
  // Some instructions have modifiers and no operand. A colon in an operand comes after a bracket.
  if (modifiers_.front().find(':') < modifiers_.front().find('[')) {
    operands_.pop_back();
    return;
  }
  operands_.back() = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
}

std::string_view Statement::nextOperand() {
  if (next_ >= operands_.size()) refuse("this form of", mnemonic_);
  return operands_[next_++];
}

Operand Statement::sourceWithSigns(Type type) {
  std::string_view text = nextOperand();
  const bool negativeNumber = text.size() > 1 && text[0] == '-' && isDigit(text[1]);
  const bool negate = removePrefix(text, "neg(") ? removeSuffix(text, ")") : !negativeNumber && removePrefix(text, "-");
  const bool absolute = removePrefix(text, "|") && removeSuffix(text, "|");
  const bool signExtends = removePrefix(text, "sext(") && removeSuffix(text, ")");
  Operand operand = parseOperandOrHalf(text, type);
  operand.signExtends = signExtends;
  operand.negate = negate;
  operand.absolute = absolute;
  return operand;
}

Operand Statement::source(Type type, Operand::Part part) {
  const Operand operand = parseOperand(nextOperand(), type);
  footprint_.reads(operand, part);
  return operand;
}

Operand Statement::destination(Operand::Part part) {
  const Operand operand = orDiscarded(parseOperand(nextOperand(), Type::B32));
  footprint_.writes(operand, part);
  return operand;
}

Operand Statement::destinationOrHalf() { return orDiscarded(parseOperandOrHalf(nextOperand(), Type::B32)); }

std::optional<std::string_view> Statement::word(std::string_view name) {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    std::string_view value = *modifier;
    if (removePrefix(value, name) && (value.empty() || removePrefix(value, ":"))) {
      modifiers_.erase(modifier);
      return value;
    }
  }
  return {};
}

std::optional<int64_t> Statement::number(std::string_view name) {
  const auto value = word(name);
  return value ? std::optional(parseInteger(*value)) : std::nullopt;
}

std::vector<unsigned> Statement::list(std::string_view name) {
  std::vector<unsigned> values;
  if (auto text = word(name); text && removePrefix(*text, "[") && removeSuffix(*text, "]")) {
    for (const std::string_view item : split(*text, ',')) values.push_back(parseInteger(item));
  }
  return values;
}

uint32_t Statement::mask(std::string_view name, uint32_t otherwise) {
  unsigned position = 0;
  for (const unsigned bit : list(name)) {
    otherwise = (otherwise & ~(1U << position)) | bit << position;
    ++position;
  }
  return otherwise;
}

void Statement::ignoreRest() {
  next_ = operands_.size();
  modifiers_.clear();
}

void Statement::finish() const {
  if (next_ < operands_.size()) refuse("the operand", operands_[next_]);
  if (!modifiers_.empty()) refuse("the modifier", modifiers_.front());
}

}  // namespace rdna
