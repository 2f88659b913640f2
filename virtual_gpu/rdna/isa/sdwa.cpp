#include "virtual_gpu/rdna/isa/sdwa.h"

namespace rdna {
namespace {

std::optional<SdwaField> parseField(std::optional<std::string_view> text) {
  static constexpr std::pair<std::string_view, SdwaField> kFields[] = {
      {"BYTE_0", {0, 8}},  {"BYTE_1", {8, 8}},   {"BYTE_2", {16, 8}}, {"BYTE_3", {24, 8}},
      {"WORD_0", {0, 16}}, {"WORD_1", {16, 16}}, {"DWORD", {0, 32}}};
  if (!text) return {};
  for (const auto& [name, field] : kFields) {
    if (name == *text) return field;
  }
  refuse("the selection", *text);
}

}  // namespace

std::optional<SdwaField> SdwaField::ofSource(Statement& statement, unsigned position) {
  return parseField(statement.word("src" + std::to_string(position) + "_sel"));
}

std::optional<SdwaField> SdwaField::ofDestination(Statement& statement) {
  std::optional<SdwaField> field = parseField(statement.word("dst_sel"));
  if (!field) return {};
  const std::string_view unused = statement.word("dst_unused").value_or("UNUSED_PAD");
  if (unused == "UNUSED_SEXT") field->unused = Unused::SignExtended;
  if (unused == "UNUSED_PRESERVE") field->unused = Unused::Preserved;
  return field;
}

void SdwaField::extract(Lanes& words, bool signExtends) const {
  for (uint32_t& word : words) {
    word = signExtends ? bitField<int32_t>(word, offset, width) : bitField(word, offset, width);
  }
}

void SdwaField::insert(Lanes& results, const Lanes& old) const {
  const uint32_t kept = unused == Unused::Preserved ? ~(bitField(~0U, 0, width) << offset) : 0;
  SdwaField{0, width}.extract(results, unused == Unused::SignExtended);
  for (unsigned lane = 0; lane < kLanes; ++lane) results[lane] = results[lane] << offset | (old[lane] & kept);
}

}  // namespace rdna
