// Reads the notation of the instruction table.
#include <algorithm>

#include "frontend/instructions/forms.h"
#include "support/error.h"

namespace ferry::frontend {
namespace {

constexpr std::pair<std::string_view, std::string_view> kModifierLists[] = {
    {"<int>", ".u16|.u32|.u64|.s16|.s32|.s64"},
    {"<bits>", ".b16|.b32|.b64"},
    {"<word>", ".u32|.u64|.s32|.s64"},
    {"<data>", ".b8|.b16|.b32|.b64|.b128|.u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64|.f32|.f64"},
    {"<rnd>", ".rn|.rz|.rm|.rp"},
    {"<irnd>", ".rni|.rzi|.rmi|.rpi"},
    {"<half>", ".f16|.f16x2"},
    {"<bfloat>", ".bf16|.bf16x2"},
    {"<float>", ".f16|.f32|.f64"},
    {"<int32>", ".u32|.s32"},
    {"<bool>", ".and|.or|.xor"},
    {"<relation>", ".eq|.ne|.lt|.le|.gt|.ge"},
    {"<unordered>", ".equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan"},
    {"<layout>", ".row|.col"},
    {"<k16>", ".m16n16k16|.m32n8k16|.m8n32k16"},
    {"<sparse>", ".sp|.sp::ordered_metadata"},
    {"<sum>", ".f16|.f32"},
    {"<fp8>", ".e4m3|.e5m2"},
    {"<int8>", ".s8|.u8"},
    {"<int4>", ".s4|.u4"},
    {"<scope>", ".cta|.cluster|.gpu|.sys"},
    {"<shared>", ".shared|.shared::cta|.shared::cluster"},
    {"<eviction>", ".L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate"},
    {"<prefetch>", ".L2::64B|.L2::128B|.L2::256B"},
    {"<priority>", ".L2::evict_last|.L2::evict_normal|.L2::evict_first|.L2::evict_unchanged"},
    {"<signalled>", ".mbarrier::complete_tx::bytes"},
    {"<order>", ".relaxed|.acquire|.release|.acq_rel"},
};

// Modifiers that came after sm_89, to rules that are older.
constexpr std::pair<std::string_view, unsigned> kLaterModifiers[] = {{"cluster", 90}, {"shared::cluster", 90}};

constexpr Refused kRefused[] = {
    {"wgmma", "only sm_90a has it"},
    {"tcgen05", "only the sm_100 and sm_110 families have it"},
    {"multimem", "it needs multicast memory"},
    {"tensormap", "Ferry has no tensor maps"},
    {".tensor", "Ferry has no tensor maps"},
    {".tensormap::generic", "Ferry has no tensor maps"},
    {".oob", "it tests for a NaN that only tensor maps write"},
    {".rs", "only sm_100a and sm_103a round stochastically"},
    {".block_scale", "only the sm_120 family has it"},
    {".kind::f8f6f4", "only the sm_120 family has it"},
    {".m16n16", "only some families from sm_100 on have that shape"},
    {".m16n8", "only some families from sm_100 on have that shape"},
    {".m8n16", "only some families from sm_100 on have that shape"},
};

std::vector<std::string_view> splitAt(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    parts.push_back(part);
  }
  return parts;
}

[[noreturn]] void badRule(const Rule& rule, std::string_view part) {
  fail(Failure::Internal, "the instruction table cannot read '{}' in \"{}\"", part, rule.syntax);
}

void addWords(const Rule& rule, std::string_view alternatives, std::vector<std::string>& words) {
  for (std::string_view word : splitAt(alternatives, '|')) {
    if (word.starts_with('.') && word.find('.', 1) == std::string_view::npos) {
      words.emplace_back(word.substr(1));
      continue;
    }
    const auto* list = std::ranges::find(kModifierLists, word, [](const auto& entry) { return entry.first; });
    if (list == std::end(kModifierLists)) badRule(rule, word);
    addWords(rule, list->second, words);
  }
}

ModifierGroup takeGroup(const Rule& rule, std::string_view& syntax) {
  ModifierGroup group{.optional = syntax[0] == '{'};
  bool bracketed = group.optional || syntax[0] == '(';
  size_t end = std::min(syntax.find_first_of(bracketed ? "})" : ".{(<", 1), syntax.size());
  addWords(rule, syntax.substr(bracketed, end - bracketed), group.words);
  syntax.remove_prefix(std::min(end + bracketed, syntax.size()));
  group.holdsTypes = std::ranges::all_of(group.words, [](const std::string& word) { return ptx::findType(word); });
  return group;
}

OperandRule readOperandRule(const Rule& rule, std::string_view text) {
  OperandRule operand;
  std::string name;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    switch (rest[0]) {
      case '=': operand.isDestination = true; break;
      case '?': operand.optional = true; break;
      case '+': operand.mayBeWider = true; break;
      case '.': operand.maySelect = true; break;
      case '*': operand.length = OperandRule::Length::ByModifier; break;
      case '{':
      case '}': operand.length = OperandRule::Length::Any; break;
      default: name += rest[0];
    }
  }
  text = name;
  if (size_t bar = text.find('|'); bar != std::string_view::npos) {
    operand.secondType = ptx::findType(text.substr(bar + 1));
    text = text.substr(0, bar);
  }
  operand.doubled = text.starts_with('2');
  if (operand.doubled) text.remove_prefix(1);
  if (text == "#") {
    operand.kind = OperandRule::Kind::Number;
  } else if (text == "[]") {
    operand.kind = OperandRule::Kind::Address;
  } else if (text == "_") {
    operand.kind = OperandRule::Kind::Any;
  } else if (size_t index = std::string_view("TUVW").find(text); index != std::string_view::npos) {
    operand.typeIndex = index;
  } else if (operand.type = ptx::findType(text); !operand.type) {
    badRule(rule, text);
  }
  return operand;
}

Form readForm(const Rule& rule, std::string_view family) {
  Form form{.rule = &rule, .family = family, .mnemonic = rule.syntax.substr(0, rule.syntax.find_first_of(".{(<"))};
  for (std::string_view rest = rule.syntax.substr(form.mnemonic.size()); !rest.empty();)
    form.groups.push_back(takeGroup(rule, rest));
  for (std::string_view operand : splitAt(rule.operands, ',')) form.operands.push_back(readOperandRule(rule, operand));
  return form;
}

}  // namespace

const std::vector<Form>& allForms() {
  static const std::vector<Form> forms = [] {
    std::vector<Form> result;
#define FAMILY(name, title) \
  for (const Rule& rule : name##Rules()) result.push_back(readForm(rule, title));
    FERRY_INSTRUCTION_FAMILIES(FAMILY)
#undef FAMILY
    return result;
  }();
  return forms;
}

std::span<const std::pair<std::string_view, std::string_view>> modifierLists() { return kModifierLists; }

std::span<const Refused> refusedNames() { return kRefused; }

unsigned architectureNeededBy(const Match& match) {
  unsigned needed = match.form->rule->since;
  for (auto [modifier, since] : kLaterModifiers) {
    if (std::ranges::count(match.modifiers, modifier)) needed = std::max(needed, since);
  }
  return needed;
}

}  // namespace ferry::frontend
