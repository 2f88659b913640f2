// The tables of a 64-bit, little-endian ELF file, read in place. What is missing or damaged reads as absent. Nothing
// here throws or allocates, so it also serves code that has no C++ library; ElfFile adds the error messages.
#pragma once

#include <elf.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>

#include "support/bytes.h"

namespace ferry {

class ElfView {
 public:
  struct Symbol : Elf64_Sym {
    std::string_view name;

    bool isDefined() const { return st_shndx != SHN_UNDEF; }
    bool isDefinedFunction() const { return isDefined() && ELF64_ST_TYPE(st_info) == STT_FUNC; }
  };

  explicit ElfView(std::string_view bytes)
      : bytes_(bytes), header_(valueAt<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{})) {}

  // Numbers too large for the file's header are kept in the first section's.
  uint64_t sectionCount() const {
    return header_.e_shoff == 0 ? 0 : header_.e_shnum ? header_.e_shnum : sectionOrEmpty(0).sh_size;
  }
  uint32_t sectionOfNames() const {
    return header_.e_shstrndx == SHN_XINDEX ? sectionOrEmpty(0).sh_link : header_.e_shstrndx;
  }

  std::optional<Elf64_Shdr> section(uint64_t index) const {
    return valueAt<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  Elf64_Shdr sectionOrEmpty(uint64_t index) const { return section(index).value_or(Elf64_Shdr{}); }

  // The first of a type, or an empty one.
  Elf64_Shdr findSection(uint32_t type) const {
    for (uint64_t index = 0; index < sectionCount() && section(index); ++index) {
      if (sectionOrEmpty(index).sh_type == type) return sectionOrEmpty(index);
    }
    return {};
  }

  Elf64_Phdr findSegment(uint32_t type) const {
    for (uint64_t index = 0; index < header_.e_phnum; ++index) {
      auto segment = valueAt<Elf64_Phdr>(bytes_, header_.e_phoff + index * sizeof(Elf64_Phdr));
      if (segment && segment->p_type == type) return *segment;
    }
    return {};
  }

  // Processor-specific types include NVIDIA's own kinds of section with a size and no bytes.
  static bool hasBytes(const Elf64_Shdr& section) {
    return section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
  }
  std::optional<std::string_view> contents(const Elf64_Shdr& section) const {
    return hasBytes(section) ? bytesAt(bytes_, section.sh_offset, section.sh_size) : "";
  }

  std::optional<std::string_view> stringAt(const Elf64_Shdr& strings, uint64_t offset) const {
    std::string_view table = contents(strings).value_or("");
    auto rest = bytesAt(table, offset, table.size() - offset);
    return rest ? upToNul(*rest) : rest;
  }

 private:
  // Gives describe(entry, strings) for each entry of the first section of a type. `strings` holds their names.
  template <class Entry>
  auto entries(uint32_t type, auto describe) const {
    Elf64_Shdr table = findSection(type), strings = sectionOrEmpty(table.sh_link);
    std::string_view bytes = contents(table).value_or("");
    return std::views::iota(size_t{0}, bytes.size() / sizeof(Entry)) | std::views::transform([=](size_t index) {
             return describe(valueAt<Entry>(bytes, index * sizeof(Entry)).value_or(Entry{}), strings);
           });
  }

 public:
  // `table` is SHT_SYMTAB or SHT_DYNSYM.
  auto symbols(uint32_t table) const {
    return entries<Elf64_Sym>(table, [*this](const Elf64_Sym& symbol, const Elf64_Shdr& strings) {
      return Symbol{symbol, stringAt(strings, symbol.st_name).value_or("")};
    });
  }

  // The values of the dynamic entries with a tag such as DT_NEEDED.
  auto dynamicStrings(int64_t tag) const {
    auto valueOf = [*this, tag](const Elf64_Dyn& entry, const Elf64_Shdr& strings) {
      return entry.d_tag == tag ? stringAt(strings, entry.d_un.d_val).value_or("") : "";
    };
    return entries<Elf64_Dyn>(SHT_DYNAMIC, valueOf) | std::views::filter([](auto value) { return !value.empty(); });
  }

  // A defined function's machine code.
  std::string_view codeOf(const Symbol& function) const {
    Elf64_Shdr text = sectionOrEmpty(function.st_shndx);
    return bytesAt(contents(text).value_or(""), function.st_value - text.sh_addr, function.st_size).value_or("");
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

// Python's wheels add to a library's name, as in libnvrtc-1a2b3c4d.so.12.
inline bool hasSonameLike(const ElfView& file, std::string_view stem) {
  return std::ranges::any_of(file.dynamicStrings(DT_SONAME), [&](auto name) { return name.starts_with(stem); });
}

}  // namespace ferry
