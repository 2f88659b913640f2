#include "frontend/image/image.h"

#include <elf.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "abi/cubin_sources.h"
#include "frontend/image/fatbin.h"
#include "support/bytes.h"
#include "support/elf_file.h"
#include "support/error.h"

namespace ferry::frontend::image {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kBlanks = " \t\r\n\f\v";

bool isUtf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

std::string_view textOf(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return upToNul(bytes);
}

std::string_view after(std::string_view text, std::string_view marker) {
  size_t at = text.find(marker);
  return at == text.npos ? "" : text.substr(at + marker.size());
}

std::string_view skipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::string_view skipLeadingComments(std::string_view text) {
  for (text = skipBlanks(text); text.starts_with("//") || text.starts_with("/*"); text = skipBlanks(text)) {
    text = after(text.substr(2), text[1] == '/' ? "\n" : "*/");
  }
  return text;
}

// A loose test, so that damaged PTX reaches the parser, which can say what is wrong with it.
bool mayBePtx(std::string_view text) {
  text = skipBlanks(text);
  return text.starts_with('.') || text.starts_with("//") || text.starts_with("/*") ||
         text.find("\n.version") != text.npos;
}

// A strict test, for text that may be anything: a program's strings hold pieces and patterns of PTX too.
bool isWholePtx(std::string_view text) {
  text = skipLeadingComments(text);
  if (!text.starts_with(".version")) return false;
  std::string_view number = skipBlanks(after(text, ".version"));
  return !number.empty() && std::isdigit(static_cast<unsigned char>(number[0])) &&
         after(after(text, ".target"), ".entry").find('}') != text.npos;
}

std::string listArchitectures(const std::vector<uint32_t>& architectures) {
  std::string list;
  for (uint32_t architecture : architectures) list += format("{}sm_{}", list.empty() ? "" : ", ", architecture);
  return list;
}

[[noreturn]] void failWithoutPtx(std::string_view found, uint32_t capability) {
  fail(Failure::NoPtx,
       "the module has no PTX: {1}. Rebuild it under `ferry run`, or with nvcc's "
       "-gencode arch=compute_{0},code=compute_{0} (in CMake, CMAKE_CUDA_ARCHITECTURES={0})",
       capability, found);
}

// The newest that is not above the capability, or else the oldest above it: packages often ship only the latest.
uint32_t bestOf(const std::vector<uint32_t>& architectures, uint32_t capability) {
  const auto tooNew = std::ranges::upper_bound(architectures, capability);
  return tooNew != architectures.begin() ? tooNew[-1] : *tooNew;
}

std::optional<std::string> cubinWithSources(const Fatbin& fatbin, uint32_t architecture) try {
  std::string cubin = fatbin.contents(abi::FatbinEntry::kCubin, architecture);
  return cubin.find(abi::kCubinSourcesSection) != cubin.npos ? std::optional(std::move(cubin)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Ferry needs no cubin to be sound.
}

// PTX, unless there is none or it is all too new, and a cubin that has its sources does better.
std::string chooseEntry(const Fatbin& fatbin, uint32_t capability) {
  using abi::FatbinEntry;
  const auto ptx = fatbin.architectures(FatbinEntry::kPtx), cubins = fatbin.architectures(FatbinEntry::kCubin);
  if (!cubins.empty() && (ptx.empty() || (ptx[0] > capability && cubins[0] <= capability))) {
    if (auto cubin = cubinWithSources(fatbin, bestOf(cubins, capability))) return *std::move(cubin);
  }
  if (!ptx.empty()) return fatbin.contents(FatbinEntry::kPtx, bestOf(ptx, capability));
  if (!cubins.empty())
    failWithoutPtx(format("it holds {}, for {}", kOnlyMachineCode, listArchitectures(cubins)), capability);
  if (!fatbin.architectures(FatbinEntry::kLtoIr).empty())
    fail(Failure::NoPtx, "the module has no PTX, only LTO-IR. Rebuild it without nvcc's -dlto");
  failWithoutPtx("its fatbin holds neither PTX nor a cubin", capability);
}

std::string ptxOfImage(std::string image, uint32_t capability, unsigned depth);

// They are linked by standing one after another.
std::string ptxOfSources(const ElfFile& cubin, uint32_t capability, unsigned depth) {
  constexpr unsigned kDeepestNesting = 8;
  std::string_view rest = cubin.section(abi::kCubinSourcesSection);
  if (rest.empty()) failWithoutPtx(format("it is a cubin, which holds {}", kOnlyMachineCode), capability);
  std::string text;
  while (!rest.empty() && text.size() <= kMaxPtxBytes) {
    const auto size = valueAt<abi::CubinSourceSize>(rest);
    const auto source = size ? bytesAt(rest, sizeof *size, *size) : std::nullopt;
    if (!source || depth > kDeepestNesting) fail(Failure::InvalidImage, "the cubin's sources are damaged");
    rest.remove_prefix(sizeof *size + *size);
    for (std::string_view image : ElfFile::matches(*source) ? findImages(*source) : std::vector{*source})
      (text += ptxOfImage(std::string(image), capability, depth + 1)) += '\n';
  }
  return text;
}

std::string ptxOfImage(std::string image, uint32_t capability, unsigned depth) {
  if (isUtf16(image)) fail(Failure::InvalidImage, "the module is UTF-16 text; save it as UTF-8");
  if (Fatbin::matches(image)) image = chooseEntry(Fatbin(image), capability);
  if (ElfFile::matches(image)) {
    const ElfFile cubin(image);
    if (cubin.machine() != EM_CUDA) fail(Failure::InvalidImage, "the module is an ELF file, but not a cubin");
    image = ptxOfSources(cubin, capability, depth);
  }

  std::string_view text = textOf(image);
  if (text.empty()) fail(Failure::InvalidImage, "the module is empty");
  if (!mayBePtx(text)) fail(Failure::InvalidImage, "the module is neither PTX nor a fatbin");
  if (text.size() > kMaxPtxBytes) {
    fail(Failure::InvalidImage, "the module has {} bytes of PTX; the limit is {} MiB", text.size(), kMaxPtxBytes >> 20);
  }
  size_t start = text.data() - image.data();
  image.resize(start + text.size());
  image.erase(0, start);
  if (image.find('\n') == image.npos) std::ranges::replace(image, '\r', '\n');
  return image;
}

void findFatbins(std::string_view bytes, std::vector<std::string_view>& images) {
  constexpr abi::FatbinHeader kUsual{.magic = abi::FatbinHeader::kMagic, .version = 1, .headerBytes = sizeof kUsual};
  std::string_view signature = bytesOf(kUsual).substr(0, offsetof(abi::FatbinHeader, entryBytes));
  for (size_t at = 0; (at = bytes.find(signature, at)) != bytes.npos;) {
    // Only the size is read here. What is wrong inside is reported when the image is loaded.
    auto header = valueAt<abi::FatbinHeader>(bytes, at);
    bool fits = header && header->entryBytes && bytesAt(bytes, at + sizeof *header, header->entryBytes);
    size_t size = fits ? sizeof *header + header->entryBytes : signature.size();
    if (fits) images.push_back(bytes.substr(at, size));
    at += size;
  }
}

void findPtxStrings(std::string_view bytes, std::vector<std::string_view>& images) {
  for (size_t at = 0; (at = bytes.find(".version", at)) != bytes.npos;) {
    // The program passes the string from its start, and the cache knows an image by all of its bytes.
    std::string_view text = upToNul(bytes.substr(bytes.rfind('\0', at) + 1));
    std::string_view fromVersion = upToNul(bytes.substr(at));
    if (isWholePtx(text)) {
      images.push_back(text);
    } else if (isWholePtx(fromVersion)) {
      images.push_back(fromVersion);
    }
    at += fromVersion.size();
  }
}

void findEmbedded(std::string_view bytes, std::vector<std::string_view>& images) {
  std::vector<std::string_view> fatbins;
  findFatbins(bytes, fatbins);
  const char* searched = bytes.data();
  for (std::string_view fatbin : fatbins) {
    findPtxStrings({searched, fatbin.data()}, images);
    images.push_back(fatbin);
    searched = fatbin.data() + fatbin.size();
  }
  findPtxStrings({searched, bytes.data() + bytes.size()}, images);
}

}  // namespace

std::string extractPtx(std::string image, uint32_t capability) { return ptxOfImage(std::move(image), capability, 0); }

std::vector<std::string_view> findImages(std::string_view file) {
  std::vector<std::string_view> images;
  if (ElfFile::matches(file)) {
    ElfFile elf(file);
    if (elf.machine() == EM_CUDA) return {file};
    if (elf.sections().empty()) findEmbedded(file, images);
    for (const ElfFile::Section& section : elf.sections()) {
      bool data =
          section.type == SHT_PROGBITS && !section.name.starts_with(".text") && !section.name.starts_with(".debug");
      if (data) findEmbedded(section.bytes, images);
    }
  } else if (file.starts_with("!<arch>\n")) {
    findEmbedded(file, images);
  } else if (Fatbin::matches(file) || skipLeadingComments(textOf(file)).starts_with(".version")) {
    return {file};
  }
  return images;
}

}  // namespace ferry::frontend::image
