#include "virtual_gpu/rdna/device/code_object.h"

#include <elf.h>

#include <charconv>
#include <cstring>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

// From LLVM's "User Guide for AMDGPU Backend".
constexpr uint32_t kMachineMask = 0xff;
constexpr uint32_t kAbsolute64 = 3, kRelative64 = 13;
constexpr std::string_view kDescriptorSuffix = ".kd";

class ElfFile {
 public:
  explicit ElfFile(std::span<const std::byte> file) : file_(file), header_(table<Elf64_Ehdr>(0, 1)[0]) {
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_machine != EM_AMDGPU ||
        header_.e_type != ET_DYN || (header_.e_flags & kMachineMask) != model().elfMachine) {
      throw BadCodeObject{std::string("it is not a shared object for ") + model().processor};
    }
  }

  std::span<const std::byte> bytes(uint64_t offset, uint64_t size) const {
    if (offset > file_.size() || size > file_.size() - offset) throw BadCodeObject{"it is cut short"};
    return file_.subspan(offset, size);
  }

  template <class T>
  std::vector<T> table(uint64_t offset, uint64_t count) const {
    const auto source = bytes(offset, count * sizeof(T));
    std::vector<T> entries(count);
    std::ranges::copy(source, reinterpret_cast<std::byte*>(entries.data()));
    return entries;
  }

  template <class T>
  std::vector<T> entries(const Elf64_Shdr& section) const {
    return table<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

  std::vector<Elf64_Phdr> loadedSegments() const {
    auto segments = table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum);
    std::erase_if(segments, [](const Elf64_Phdr& segment) { return segment.p_type != PT_LOAD; });
    return segments;
  }

  std::vector<Elf64_Shdr> sections() const { return table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum); }

  std::string string(const Elf64_Shdr& strings, uint32_t offset) const {
    const auto all = bytes(strings.sh_offset, strings.sh_size);
    if (offset >= all.size()) throw BadCodeObject{"a name lies outside its table"};
    const auto* start = reinterpret_cast<const char*>(&all[offset]);
    return {start, strnlen(start, all.size() - offset)};
  }

  // Empty if there is no such section.
  std::string_view contentsOf(std::string_view name) const {
    const auto all = sections();
    if (header_.e_shstrndx >= all.size()) return {};
    for (const Elf64_Shdr& section : all) {
      if (string(all[header_.e_shstrndx], section.sh_name) != name) continue;
      return {reinterpret_cast<const char*>(bytes(section.sh_offset, section.sh_size).data()), section.sh_size};
    }
    return {};
  }

 private:
  std::span<const std::byte> file_;
  Elf64_Ehdr header_;
};

template <class T>
const T& entryAt(const std::vector<T>& entries, size_t index) {
  if (index >= entries.size()) throw BadCodeObject{"an index lies outside its table"};
  return entries[index];
}

uint64_t imageSize(const std::vector<Elf64_Phdr>& segments) {
  uint64_t size = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_filesz > segment.p_memsz || std::max(segment.p_vaddr, segment.p_memsz) > kDeviceMemoryBytes) {
      throw BadCodeObject{"a segment has an impossible size"};
    }
    size = std::max(size, segment.p_vaddr + segment.p_memsz);
  }
  return size;
}

void relocate(const Region& image, const Elf64_Rela& relocation, const std::vector<Elf64_Sym>& symbols) {
  const uint32_t type = ELF64_R_TYPE(relocation.r_info);
  if (type != kAbsolute64 && type != kRelative64)
    throw BadCodeObject{"it has a relocation of type " + std::to_string(type)};
  uint64_t value = image.start + relocation.r_addend;
  if (type == kAbsolute64) value += entryAt(symbols, ELF64_R_SYM(relocation.r_info)).st_value;
  const uint64_t place = image.start + relocation.r_offset;
  if (!image.holds(place, sizeof value)) throw BadCodeObject{"a relocation lies outside the image"};
  std::memcpy(image.at(place), &value, sizeof value);
}

CodeObject::Symbols link(const ElfFile& elf, const Region& image) {
  const auto sections = elf.sections();
  const auto dynamic = std::ranges::find(sections, uint32_t{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  if (dynamic == sections.end()) throw BadCodeObject{"it has no dynamic symbols"};
  const auto entries = elf.entries<Elf64_Sym>(*dynamic);
  CodeObject::Symbols symbols;
  for (const Elf64_Sym& entry : entries) {
    const std::string name = elf.string(entryAt(sections, dynamic->sh_link), entry.st_name);
    if (entry.st_shndx == SHN_UNDEF && !name.empty()) throw BadCodeObject{"it does not define " + name};
    if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT) continue;
    symbols[name] = {image.start + entry.st_value, entry.st_size, name.ends_with(kDescriptorSuffix)};
  }
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_RELA || !(section.sh_flags & SHF_ALLOC)) continue;
    for (const Elf64_Rela& relocation : elf.entries<Elf64_Rela>(section)) relocate(image, relocation, entries);
  }
  return symbols;
}

// clang has written all the s_wait_alu that RDNA 4 needs only since version 21. HIP 6.3 builds its own kernels with an
// older one, so no program could run if such code were held to the rules.
bool predatesSgprHazards(const ElfFile& elf) {
  constexpr std::string_view kCompiler = "clang version ";
  constexpr unsigned kFirstAware = 21;
  const std::string_view comment = elf.contentsOf(".comment");
  const size_t found = comment.find(kCompiler);
  if (found == std::string_view::npos) return false;
  unsigned version = kFirstAware;
  std::from_chars(comment.begin() + found + kCompiler.size(), comment.end(), version);
  return version < kFirstAware;
}

}  // namespace

CodeObject::CodeObject(std::span<const std::byte> file) {
  const ElfFile elf(file);
  checksSgprHazards_ = model().hasSgprHazards && !predatesSgprHazards(elf);
  const auto segments = elf.loadedSegments();
  image_ = addressSpace().allocate(Region::Kind::Device, imageSize(segments));
  try {
    for (const Elf64_Phdr& segment : segments) {
      std::ranges::copy(elf.bytes(segment.p_offset, segment.p_filesz), image_.contents + segment.p_vaddr);
      if (!(segment.p_flags & PF_X)) continue;
      if (!decoded_.empty()) throw BadCodeObject{"it has two executable segments"};
      textStart_ = image_.start + segment.p_vaddr;
      decoded_ = decltype(decoded_)(segment.p_filesz / sizeof(uint32_t));
    }
    symbols_ = link(elf, image_);
  } catch (...) {
    addressSpace().remove(image_.kind, image_.start);
    throw;
  }
}

CodeObject::~CodeObject() { addressSpace().remove(image_.kind, image_.start); }

std::string CodeObject::kernelName(uint64_t descriptor) const {
  for (const auto& [name, symbol] : symbols_) {
    if (symbol.isKernel && symbol.address == descriptor) return name.substr(0, name.size() - kDescriptorSuffix.size());
  }
  return hex(descriptor);
}

std::span<const std::byte> CodeObject::textFrom(uint64_t address) const {
  const uint64_t offset = address - textStart_, size = decoded_.size() * sizeof(uint32_t);
  if (offset >= size || offset % sizeof(uint32_t) != 0) return {};
  return {image_.at(address), size - offset};
}

const Instruction& CodeObject::decodeAt(uint64_t address) {
  const auto text = textFrom(address);
  if (text.empty()) throw Fault{"the wave left its code", address};
  const std::lock_guard lock(mutex_);
  auto& slot = decoded_[(address - textStart_) / sizeof(uint32_t)];
  if (slot == nullptr) slot = &instructions_.emplace_back(decode(text));
  return *slot;
}

std::string CodeObject::describe(uint64_t address) const {
  const auto text = textFrom(address);
  if (text.empty()) return "address " + hex(address);
  const Disassembly instruction = disassemble(text);
  return "offset " + hex(address - image_.start) + (instruction.bytes != 0 ? " (" + instruction.text + ")" : "");
}

}  // namespace rdna
