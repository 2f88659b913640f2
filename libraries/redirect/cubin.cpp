#include "libraries/redirect/cubin.h"

#include "abi/cubin_sources.h"
#include "support/elf_view.h"

namespace ferry::redirect {

bool isCubin(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && valueAt<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{}).e_machine == EM_CUDA;
}

bool isPtx(std::string_view bytes) { return upToNul(bytes).find(".version") != bytes.npos; }

void addSource(Bytes& sources, std::string_view source) {
  sources.add(bytesOf(abi::CubinSourceSize{source.size()}));
  sources.add(source);
}

// Nothing moves: the sources, a longer table of names and a longer table of sections go at the end. NVIDIA's tools take
// a cubin to end with its program headers, so those are repeated last.
void addCubinWithSources(Bytes& output, std::string_view cubin, std::string_view sources) {
  constexpr std::string_view kName(abi::kCubinSourcesSection, sizeof abi::kCubinSourcesSection);
  constexpr char kPadding[8] = {};
  const ElfView elf(cubin);
  const auto original = valueAt<Elf64_Ehdr>(cubin).value_or(Elf64_Ehdr{});
  const std::string_view names = elf.contents(elf.sectionOrEmpty(elf.sectionOfNames())).value_or("");
  const auto segments = bytesAt(cubin, original.e_phoff, original.e_phnum * sizeof(Elf64_Phdr));
  if (!isCubin(cubin) || names.empty() || !segments) return output.add(cubin);

  const uint64_t count = elf.sectionCount(), namesStart = cubin.size() + sources.size();
  const uint64_t namesEnd = namesStart + names.size() + kName.size(), padding = -namesEnd % sizeof kPadding;
  Elf64_Ehdr header = original;
  header.e_shoff = namesEnd + padding;
  header.e_shnum = count + 1 < SHN_LORESERVE ? count + 1 : 0;
  if (header.e_phnum) header.e_phoff = header.e_shoff + (count + 1) * sizeof(Elf64_Shdr);
  output.add(bytesOf(header));
  cubin.remove_prefix(sizeof header);
  for (std::string_view part : {cubin, sources, names, kName, std::string_view(kPadding, padding)}) output.add(part);

  for (uint64_t index = 0; index < count; ++index) {
    Elf64_Shdr section = elf.sectionOrEmpty(index);
    if (index == 0 && !header.e_shnum) section.sh_size = count + 1;
    if (index == elf.sectionOfNames()) section.sh_offset = namesStart, section.sh_size = namesEnd - namesStart;
    output.add(bytesOf(section));
  }
  output.add(bytesOf(Elf64_Shdr{.sh_name = static_cast<Elf64_Word>(names.size()),
                                .sh_type = SHT_PROGBITS,
                                .sh_offset = namesStart - sources.size(),
                                .sh_size = sources.size(),
                                .sh_addralign = 1}));
  output.add(*segments);
}

}  // namespace ferry::redirect
