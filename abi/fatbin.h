// The layout of nvcc's container for GPU code.
#pragma once

#include <cstdint>

namespace ferry::abi {

// What a program hands to the runtime: __fatBinC_Wrapper_t of NVIDIA's fatbinary_section.h.
struct FatbinWrapper {
  static constexpr uint32_t kMagic = 0x466243b1;

  uint32_t magic;
  uint32_t version;
  const void* fatbin;
  const void* prelinked;
};

struct FatbinHeader {
  static constexpr uint32_t kMagic = 0xba55ed50;

  uint32_t magic;
  uint16_t version;
  uint16_t headerBytes;
  uint64_t entryBytes;  // Of all the entries, which follow the header.
};

struct FatbinEntry {
  static constexpr uint16_t kPtx = 1, kCubin = 2, kLtoIr = 8;
  static constexpr uint64_t kLz4 = 0x2000, kZstd = 0x8000;

  uint16_t kind;
  uint16_t version;
  uint32_t headerBytes;
  uint64_t payloadBytes;  // With padding.
  uint32_t compressedBytes;
  uint32_t optionsOffset;
  uint16_t minorVersion, majorVersion;
  uint32_t architecture;  // 89 for sm_89.
  uint32_t nameOffset, nameBytes;
  uint64_t flags;
  uint64_t reserved;
  uint64_t uncompressedBytes;
};

}  // namespace ferry::abi
