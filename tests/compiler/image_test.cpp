#include "frontend/image/image.h"

#include <lz4.h>
#include <zstd.h>

#include "abi/fatbin.h"
#include "compiler/client.h"
#include "support/bytes.h"
#include "support/files.h"
#include "tests/compiler/fixtures.h"

namespace ferry::frontend::image {
namespace {

using abi::FatbinEntry;
using testing::Contains;

std::string ptxFor(uint32_t architecture) {
  return format(".version 8.0\n.target sm_{}\n.address_size 64\n.entry k() {{ ret; }}\n", architecture);
}

std::string entryOf(FatbinEntry header, const std::string& text) {
  std::string payload(2 * text.size() + 64, '\0');
  size_t size = text.copy(payload.data(), text.size());
  if (header.flags == FatbinEntry::kZstd) size = ZSTD_compress(payload.data(), payload.size(), text.data(), size, 1);
  if (header.flags == FatbinEntry::kLz4) size = LZ4_compress_default(text.data(), payload.data(), size, payload.size());
  payload.resize(size);
  payload.append(8 - size % 8, '\0');
  header.headerBytes = sizeof header;
  header.payloadBytes = payload.size();
  header.compressedBytes = size;
  if (!header.uncompressedBytes) header.uncompressedBytes = text.size();
  return std::string(bytesOf(header)) + payload;
}

std::string ptxEntry(uint32_t architecture, uint64_t flags = 0) {
  return entryOf({.kind = FatbinEntry::kPtx, .architecture = architecture, .flags = flags}, ptxFor(architecture));
}

std::string fatbinOf(const std::string& entries) {
  abi::FatbinHeader header{abi::FatbinHeader::kMagic, 1, sizeof header, entries.size()};
  return std::string(bytesOf(header)) + entries;
}

auto extracting(const std::string& image) {
  return [image] { extractPtx(image, 89); };
}

TEST(Image, TextLosesItsByteOrderMarkAndEndsAtItsNul) {
  EXPECT_EQ(extractPtx("\xef\xbb\xbf" + ptxFor(80) + '\0' + "rubbish", 89), ptxFor(80));
}

TEST(Image, WhatIsNotAModuleIsNamed) {
  EXPECT_THAT(extracting(""), failsWith(Failure::InvalidImage, "empty"));
  EXPECT_THAT(extracting("Dear reader,"), failsWith(Failure::InvalidImage, "neither PTX nor a fatbin"));
  EXPECT_THAT(extracting({"\xff\xfe.\0v\0", 6}), failsWith(Failure::InvalidImage, "UTF-16"));
  EXPECT_THAT(extracting(readFile("/proc/self/exe")), failsWith(Failure::InvalidImage, "not a cubin"));
}

TEST(Fatbin, GivesTheNewestPtxThatTheDeviceCanUse) {
  for (uint64_t flags : {uint64_t{0}, FatbinEntry::kLz4, FatbinEntry::kZstd}) {
    std::string fatbin =
        fatbinOf(ptxEntry(75, flags) + ptxEntry(120, flags) + ptxEntry(86, flags) + ptxEntry(80, flags));
    EXPECT_EQ(extractPtx(fatbin, 89), ptxFor(86));
    EXPECT_EQ(extractPtx(fatbin, 80), ptxFor(80));
  }
}

TEST(Fatbin, WithoutUsablePtxNamesWhatItHasAndTheFlag) {
  std::string cubin = fatbinOf(entryOf({.kind = FatbinEntry::kCubin, .architecture = 75}, "code"));
  EXPECT_THAT(extracting(cubin), failsWith(Failure::NoPtx, "machine code, for sm_75"));
  EXPECT_THAT(extracting(cubin), failsWith(Failure::NoPtx, "-gencode arch=compute_89,code=compute_89"));
}

TEST(Fatbin, WithOnlyNewerPtxGivesTheOldest) {
  EXPECT_EQ(extractPtx(fatbinOf(ptxEntry(120) + ptxEntry(90) + ptxEntry(100)), 89), ptxFor(90));
}

TEST(Fatbin, CutShortAnywhereIsRefused) {
  std::string fatbin = fatbinOf(ptxEntry(80, FatbinEntry::kZstd));
  for (size_t size = sizeof(uint32_t); size < fatbin.size(); ++size) {
    EXPECT_THAT(extracting(fatbin.substr(0, size)), failsWith(Failure::InvalidImage, "cut short")) << size;
  }
}

TEST(Fatbin, UnpacksNoMoreThanItClaimsOrThanTheLimit) {
  for (uint64_t flags : {FatbinEntry::kLz4, FatbinEntry::kZstd}) {
    auto claiming = [&](uint64_t bytes) {
      FatbinEntry header{.kind = FatbinEntry::kPtx, .architecture = 80, .flags = flags, .uncompressedBytes = bytes};
      return extracting(fatbinOf(entryOf(header, ptxFor(80))));
    };
    EXPECT_THAT(claiming(10), failsWith(Failure::InvalidImage, "cannot unpack"));
    EXPECT_THAT(claiming(uint64_t{1} << 40), failsWith(Failure::InvalidImage, "the limit is 256 MiB"));
  }
}

TEST(FindImages, FindsPtxAmongAProgramsStrings) {
  const char* text = "// Made by hand\n.version 7.0\n.target sm_52\n.address_size 64\n.entry embedded() { ret; }\n";
  std::string program = readFile("/proc/self/exe");
  EXPECT_THAT(findImages(program), Contains(text));
}

TEST(FindImages, DoesNotCountAPlainFatbinsTextAgain) {
  std::string first = fatbinOf(ptxEntry(80)), second = fatbinOf(ptxEntry(75, FatbinEntry::kLz4));
  std::string archive = "!<arch>\n" + first + "padding" + second;
  EXPECT_THAT(findImages(archive), testing::ElementsAre(first, second));
}

TEST(ImageAt, MeasuresEachKindOfImage) {
  std::string fatbin = fatbinOf(ptxEntry(80)), followed = fatbin + "more", program = readFile("/proc/self/exe");
  abi::FatbinWrapper wrapper{abi::FatbinWrapper::kMagic, 1, followed.data()};
  EXPECT_EQ(compiler::imageAt(followed.data()), fatbin);
  EXPECT_EQ(compiler::imageAt(&wrapper), fatbin);
  EXPECT_EQ(compiler::imageAt("ab"), "ab");
  EXPECT_EQ(compiler::imageAt(program.data()).size(), program.size());
}

}  // namespace
}  // namespace ferry::frontend::image
