#include "frontend/image/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

#include "support/bytes.h"
#include "support/elf_file.h"
#include "support/error.h"

namespace ferry::frontend::image {
namespace {

[[noreturn]] void failOnFatbin(std::string_view fault) {
  fail(Failure::InvalidImage, "the fatbin is damaged or cut short: {}", fault);
}

std::string decompress(const abi::FatbinEntry& entry, std::string_view payload) {
  if (entry.uncompressedBytes > kMaxPtxBytes) {
    fail(Failure::InvalidImage, "the fatbin's code would unpack to {} bytes; the limit is {} MiB",
         entry.uncompressedBytes, kMaxPtxBytes >> 20);
  }
  auto packed = bytesAt(payload, 0, entry.compressedBytes);
  if (!packed) failOnFatbin("its compressed code is longer than its entry");

  std::string text(entry.uncompressedBytes, '\0');
  if (entry.flags & abi::FatbinEntry::kZstd) {
    size_t size = ZSTD_decompress(text.data(), text.size(), packed->data(), packed->size());
    if (ZSTD_isError(size)) failOnFatbin(format("zstd cannot unpack its code ({})", ZSTD_getErrorName(size)));
    text.resize(size);
  } else {
    int packedSize = static_cast<int>(std::min<size_t>(packed->size(), LZ4_MAX_INPUT_SIZE));
    int size = LZ4_decompress_safe(packed->data(), text.data(), packedSize, static_cast<int>(text.size()));
    if (size < 0) failOnFatbin("LZ4 cannot unpack its code");
    text.resize(size);
  }
  return text;
}

}  // namespace

bool Fatbin::matches(std::string_view bytes) { return valueAt<uint32_t>(bytes) == abi::FatbinHeader::kMagic; }

Fatbin::Fatbin(std::string_view bytes) {
  auto header = valueAt<abi::FatbinHeader>(bytes);
  if (!header || header->headerBytes < sizeof *header) failOnFatbin("its header is too short");
  auto entries = bytesAt(bytes, header->headerBytes, header->entryBytes);
  if (!entries)
    failOnFatbin(format("it claims {} bytes, and has {}", header->entryBytes, bytes.size() - sizeof *header));
  bytes_ = bytes.substr(0, header->headerBytes + header->entryBytes);

  for (std::string_view rest = *entries; !rest.empty();) {
    auto entry = valueAt<abi::FatbinEntry>(rest);
    if (!entry || entry->headerBytes < sizeof *entry) failOnFatbin("an entry's header is too short");
    auto payload = bytesAt(rest, entry->headerBytes, entry->payloadBytes);
    if (!payload) failOnFatbin("an entry runs past its end");
    entries_.push_back({*entry, *payload});
    rest.remove_prefix(entry->headerBytes + entry->payloadBytes);
  }
}

std::vector<uint32_t> Fatbin::architectures(uint16_t kind) const {
  std::vector<uint32_t> result;
  for (const Entry& entry : entries_) {
    if (entry.header.kind == kind) result.push_back(entry.header.architecture);
  }
  std::ranges::sort(result);
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

std::string Fatbin::contents(uint16_t kind, uint32_t architecture) const {
  for (const Entry& entry : entries_) {
    if (entry.header.kind == kind && entry.header.architecture == architecture) return entry.contents();
  }
  fail(Failure::NoPtx, "the fatbin has no such entry for sm_{}", architecture);
}

bool Fatbin::isEmpty() const {
  auto isCubin = [](const Entry& entry) { return entry.header.kind == abi::FatbinEntry::kCubin; };
  if (entries_.empty() || !std::ranges::all_of(entries_, isCubin)) return entries_.empty();
  std::string cubin = entries_.front().contents();
  return std::ranges::none_of(ElfFile(cubin).sections(), [](const auto& it) { return it.name.starts_with(".text."); });
}

std::string Fatbin::Entry::contents() const {
  bool compressed = header.flags & (abi::FatbinEntry::kLz4 | abi::FatbinEntry::kZstd);
  return compressed ? decompress(header, payload) : std::string(payload);
}

}  // namespace ferry::frontend::image
