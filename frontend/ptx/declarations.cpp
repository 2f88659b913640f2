#include "frontend/ptx/declarations.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "frontend/ptx/constants.h"
#include "frontend/ptx/limits.h"

namespace ferry::frontend::ptx {
namespace {

template <class Value>
std::optional<Value> meaningOf(const Lexer& lexer, std::initializer_list<std::pair<std::string_view, Value>> words) {
  for (const auto& [word, value] : words) {
    if (lexer.at(word)) return value;
  }
  return std::nullopt;
}

uint32_t parseAlignment(Lexer& lexer) {
  std::string_view where = lexer.peek().text;
  uint64_t alignment = parseLiteral(lexer);
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    reject(where, "an alignment must be a power of two, up to {}", kMaxAlignment);
  }
  return alignment;
}

bool atStateSpace(const Lexer& lexer) {
  return lexer.at(Token::Kind::Directive) && stateSpaceNamed(lexer.peek().text.substr(1));
}

StateSpace parseStateSpace(Lexer& lexer) {
  if (lexer.accept(".tex")) return StateSpace::Texture;  // ISA 1's name for .global .texref
  if (!atStateSpace(lexer)) lexer.unexpected("a state space");
  std::string_view word = lexer.take();
  StateSpace space = *stateSpaceNamed(word.substr(1));
  if (space == StateSpace::Const && lexer.accept("[")) {
    if (parseLiteral(lexer) != 0) reject(word, "constant banks other than .const[0] are not supported");
    lexer.expect("]");
  }
  return space;
}

// .align or .attribute, which may stand on either side of the state space. Returns false if neither is next.
bool parseAttribute(Lexer& lexer, Variable& variable) {
  if (lexer.accept(".align")) {
    variable.alignment = std::max(variable.alignment, parseAlignment(lexer));
    return true;
  }
  if (!lexer.accept(".attribute")) return false;
  for (std::string_view token : {"(", ".managed", ")"}) lexer.expect(token);
  variable.managed = true;
  return true;
}

// .ptr tells where a parameter points, which is only a hint.
void skipPointerAttributes(Lexer& lexer) {
  if (atStateSpace(lexer)) lexer.take();
  if (lexer.accept(".align")) parseAlignment(lexer);
}

// Each extent, outermost first. An outermost extent that is left open is 0.
std::vector<uint64_t> parseDimensions(Lexer& lexer, Variable& variable) {
  std::vector<uint64_t> extents;
  while (lexer.accept("[")) {
    uint64_t extent = lexer.at("]") && extents.empty() ? 0 : parseInteger(lexer);
    if (extent == 0 && !extents.empty()) reject(variable.name, "only the first dimension may be empty");
    if (extent > kMaxVariableBytes / variable.size || extents.size() == kMaxNesting) {
      reject(variable.name, "'{}' is larger than Ferry's limit of {} bytes", variable.name, kMaxVariableBytes);
    }
    variable.size *= std::max<uint64_t>(extent, 1);
    extents.push_back(extent);
    lexer.expect("]");
  }
  return extents;
}

class InitialiserParser {
 public:
  InitialiserParser(Lexer& lexer, Variable& variable, const NameResolver& resolve, uint64_t& budget)
      : lexer_(lexer), variable_(variable), resolve_(resolve), budget_(budget) {}

  // Reads an array with these extents, whose outermost elements are `stride` bytes apart. Returns how many it has.
  uint64_t parse(std::span<const uint64_t> extents, uint64_t offset, uint64_t stride) {
    if (extents.empty()) {
      parseElement(offset);
      return 1;
    }
    Lexer::Nesting nesting(lexer_);
    lexer_.expect("{");
    uint64_t count = 0;
    for (; !lexer_.accept("}"); ++count) {
      if (count > 0) lexer_.expect(",");
      if (extents[0] && count == extents[0])
        reject(lexer_.peek().text, "too many initialisers for '{}'", variable_.name);
      if (count >= kMaxVariableBytes / stride) reject(variable_.name, "'{}' is too large", variable_.name);
      parse(extents.subspan(1), offset + count * stride, extents.size() > 1 ? stride / extents[1] : stride);
    }
    return count;
  }

 private:
  void parseElement(uint64_t offset) {
    if (!atConstant(lexer_)) return parseAddress({.offset = offset, .size = addressSize()});
    Operand constant = parseConstant(lexer_);
    if (constant.kind != Operand::Kind::Integer || !lexer_.accept("("))
      return put(offset, bitsOf(constant, *variable_.type));

    // 0xFF00(x) is the second byte of x.
    int shift = std::countr_zero(constant.value) & 56;
    if (constant.value != uint64_t{0xff} << shift) reject(constant.text, "a mask must select one byte");
    if (atConstant(lexer_)) {
      put(offset, parseInteger(lexer_) >> shift & 0xff);
    } else {
      parseAddress({.offset = offset, .firstByte = static_cast<uint8_t>(shift / 8), .size = 1});
    }
    lexer_.expect(")");
  }

  uint8_t addressSize() const {
    if (variable_.type->bits != 32 && variable_.type->bits != 64)
      reject(lexer_.peek().text, "an address needs a 32- or 64-bit type");
    return variable_.type->bytes();
  }

  void parseAddress(AddressConstant address) {
    std::string_view name = parseName(lexer_);
    address.generic = name == "generic" && lexer_.accept("(");
    address.target = resolve_(address.generic ? parseName(lexer_) : name);
    if (address.generic) lexer_.expect(")");
    if (lexer_.at("+") || lexer_.at("-")) address.target.value = parseInteger(lexer_);
    put(address.offset, 0);
    spend(sizeof address);
    variable_.addresses.push_back(std::move(address));
  }

  void spend(uint64_t bytes) {
    if (bytes > budget_)
      reject(variable_.name, "initialisers take more than Ferry's limit of {} bytes", kMaxInitialBytes);
    budget_ -= bytes;
  }

  void put(uint64_t offset, uint64_t bits) {
    std::vector<uint8_t>& bytes = variable_.initialBytes;
    uint64_t end = offset + variable_.type->bytes();
    spend(end - bytes.size());
    bytes.resize(end);
    std::memcpy(&bytes[offset], &bits, std::min<size_t>(variable_.type->bytes(), sizeof bits));
  }

  Lexer& lexer_;
  Variable& variable_;
  const NameResolver& resolve_;
  uint64_t& budget_;
};

}  // namespace

std::optional<StateSpace> stateSpaceNamed(std::string_view name) {
  constexpr std::string_view kNames[] = {"reg", "global", "const", "shared", "local", "param"};
  const auto* found = std::ranges::find(kNames, name.substr(0, name.find(':')));
  return found == std::end(kNames) ? std::nullopt : std::optional(StateSpace(found - kNames));
}

std::string_view parseName(Lexer& lexer) {
  if (lexer.peek().text.find('.') != std::string_view::npos) lexer.unexpected("a name");
  return lexer.expect(Token::Kind::Word, "a name");
}

std::optional<NameRange> parseRange(Lexer& lexer) {
  Lexer ahead = lexer;
  ahead.take();
  if (!ahead.accept("<")) return std::nullopt;
  NameRange range{parseName(lexer), parseLiteral(ahead)};
  ahead.expect(">");
  lexer = ahead;
  return range;
}

void chargeForNames(const NameRange& range, uint64_t& budget) {
  uint64_t each = sizeof(Variable) + range.stem.size();
  if (range.count > budget / each) reject(range.stem, "the range has more names than Ferry's limit allows");
  budget -= range.count * each;
}

Linkage parseLinkage(Lexer& lexer) {
  using enum Linkage;
  auto linkage =
      meaningOf<Linkage>(lexer, {{".extern", Extern}, {".visible", Visible}, {".weak", Weak}, {".common", Weak}});
  if (linkage) lexer.take();
  return linkage.value_or(Internal);
}

bool atVariableDeclaration(const Lexer& lexer) {
  return atStateSpace(lexer) || lexer.at(".tex") || lexer.at(".align") || lexer.at(".attribute");
}

Variable parseVariableType(Lexer& lexer, Linkage linkage) {
  using enum StateSpace;
  Variable variable{.linkage = linkage};
  while (parseAttribute(lexer, variable)) continue;
  std::string_view first = lexer.peek().text;
  variable.space = parseStateSpace(lexer);
  bool isHandle = variable.space == Texture;
  while (lexer.at(Token::Kind::Directive)) {
    if (parseAttribute(lexer, variable)) continue;
    auto handle = meaningOf<StateSpace>(lexer, {{".texref", Texture}, {".samplerref", Sampler}, {".surfref", Surface}});
    std::string_view word = lexer.take();
    if (const Type* type = findType(word.substr(1)); type && !variable.type) {
      variable.type = type;
    } else if (handle) {
      isHandle = true;
      if (variable.space == Global) variable.space = *handle;
    } else if (word == ".v2" || word == ".v4") {
      variable.elements = word[2] - '0';
    } else if (word == ".ptr") {
      skipPointerAttributes(lexer);
    } else {
      reject(word, "unexpected '{}' in a declaration", word);
    }
  }
  if (isHandle) variable.type = findType("b64");
  if (!variable.type) reject(first, "the declaration has no type");
  bool predicate = *variable.type == "pred" && variable.space == Register && variable.elements == 1;
  if (variable.type->bits < 8 && !predicate)
    reject(first, "a .{} cannot be declared in {}", variable.type->name, first);
  variable.size = std::max(variable.type->bytes(), 1u) * uint64_t{variable.elements};
  variable.alignment = std::max<uint32_t>(variable.alignment, variable.size);
  return variable;
}

Variable parseDeclarator(Lexer& lexer, Variable variable, const std::function<void(const Variable&)>& declare,
                         const NameResolver& resolve, uint64_t& budget) {
  variable.name = parseName(lexer);
  std::vector<uint64_t> extents = parseDimensions(lexer, variable);
  bool isOpen = !extents.empty() && extents[0] == 0;
  const uint64_t stride = extents.empty() || isOpen ? variable.size : variable.size / extents[0];
  if (isOpen) variable.size = 0;
  declare(variable);

  if (lexer.accept("=")) {
    if (variable.space >= StateSpace::Texture) {
      reject(variable.name, "an initialiser of a texture, sampler or surface reference is not supported");
    }
    if (variable.space != StateSpace::Global && variable.space != StateSpace::Const) {
      reject(variable.name, "only .global and .const variables can be initialised");
    }
    const bool isArray = !extents.empty();
    if (variable.elements > 1) extents.push_back(variable.elements);
    InitialiserParser parser(lexer, variable, resolve, budget);
    uint64_t count = parser.parse(extents, 0, isArray ? stride : variable.type->bytes());
    if (isOpen) variable.size = count * stride;
  }
  if (variable.space == StateSpace::Register && !extents.empty()) reject(variable.name, "an array cannot be in .reg");
  if ((variable.space == StateSpace::Local || variable.space == StateSpace::Param) &&
      variable.size > abi::kMaxLocalBytes)
    reject(variable.name, "a thread may have {} bytes of local memory at most", abi::kMaxLocalBytes);
  return variable;
}

std::vector<Variable> parseParameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  lexer.expect("(");
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    Variable parameter = parseVariableType(lexer, Linkage::Internal);
    parameter.name = parseName(lexer);
    std::vector<uint64_t> extents = parseDimensions(lexer, parameter);
    parameter.isUnsized = !extents.empty() && extents[0] == 0;
    if (parameter.isUnsized) parameter.size = kMaxUnsizedBytes;
    if (parameter.isUnsized && !lexer.at(")")) reject(parameter.name, "only the last parameter may have no size");
    bool isRegister = parameter.space == StateSpace::Register && extents.empty();
    if (parameter.space != StateSpace::Param && !isRegister)
      reject(parameter.name, "a parameter must be in .param, or a scalar or vector in .reg");
    if (parameter.size > abi::kMaxParameterBytes)
      reject(parameter.name, "a parameter may have {} bytes at most", abi::kMaxParameterBytes);
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace ferry::frontend::ptx
