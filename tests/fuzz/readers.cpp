#include "tests/fuzz/readers.h"

#include <elf.h>

#include "abi/launch_capture.h"
#include "cli/capture/captured_launch.h"
#include "compiler/cache.h"
#include "compiler/client.h"
#include "compiler/protocol/encoding.h"
#include "devicelib/library.h"
#include "frontend/frontend.h"
#include "frontend/image/fatbin.h"
#include "frontend/image/image.h"
#include "passes/pipeline.h"
#include "spirv_emit/spirv_emit.h"
#include "support/elf_file.h"

namespace ferry::fuzz {
namespace {

namespace image = frontend::image;

constexpr uint32_t kCapability = 89;

void toleratingBadInput(const std::function<void()>& read) try { read(); } catch (const Error& error) {
  if (error.failure() == Failure::Internal) throw;
}

// The length chooses the target and the variant, so that an input is plain PTX, and each mutation may try another.
void readPtx(std::string_view bytes) {
  constexpr std::string_view kTargets[] = {"cpu", "dg2", "gfx1100"};
  const abi::Variant variants[] = {{.splitGrid = true}, {.block = abi::Dim3{64}}, {.block = abi::Dim3{5, 3, 7}}};
  abi::Target target = *abi::findTarget(kTargets[bytes.size() % std::size(kTargets)]);
  size_t choice = bytes.size() / std::size(kTargets);

  // A module that is valid must load with the same facts when it is only skimmed, as a large one is.
  std::string text = image::extractPtx(std::string(bytes), kCapability);
  frontend::ParseOptions whole{.systemCalls = devicelib::systemCalls(), .deviceRuntime = devicelib::deviceRuntime()},
      skimmed = whole;
  skimmed.maxCheckedBytes = 0;
  std::optional<frontend::Module> checked, module;
  toleratingBadInput([&] { checked.emplace(text, whole); });
  toleratingBadInput([&] { module.emplace(text, skimmed); });
  if (checked && (!module || compiler::encode(checked->facts()) != compiler::encode(module->facts())))
    fail(Failure::Internal, "a skim and a whole reading differ");
  if (!module) return;

  for (const abi::KernelFacts& kernel : module->facts().kernels) {
    ir::Function function = module->lower(kernel.name, variants[choice % std::size(variants)]);
    ir::passes::runPipeline(function, target);
    spirv::Words words = spirv::emit(function, target);
    // Linking takes longer than all the rest, and adds little of the input's.
    constexpr size_t kLinkOneIn = 16;
    spirv::validate(choice % kLinkOneIn ? words : spirv::link(words, target));
  }
}

void readFatbin(std::string_view bytes) {
  if (image::Fatbin::matches(bytes)) image::Fatbin(bytes).isEmpty();
  image::extractPtx(std::string(bytes), kCapability);
}

void readElf(std::string_view bytes) {
  image::findImages(bytes);
  ElfView file = ElfFile(bytes).view();
  std::string all;
  for (std::string_view name : file.dynamicStrings(DT_NEEDED)) all += name;
  for (uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const ElfView::Symbol& symbol : file.symbols(table)) all.assign(symbol.name).append(file.codeOf(symbol));
  }
}

// No fuzzer would guess a checksum, so the bytes are also read as the payload of an entry that is sound.
void readCacheEntry(std::string_view bytes) {
  compiler::Cache::unseal({}, bytes);
  std::string entry = compiler::Cache::seal({}, bytes);
  std::optional<std::string_view> payload = compiler::Cache::unseal({}, entry);
  if (payload != bytes) fail(Failure::Internal, "a sound entry does not give its payload back");
  if (payload->starts_with('M')) compiler::decode<abi::ModuleFacts>(payload->substr(1));
  if (payload->starts_with('K')) compiler::decode<compiler::CompiledKernel>(payload->substr(1));
}

// One input holds a capture's files, each between "==NAME==" and the next "==".
void readCapture(std::string_view bytes) {
  cli::CapturedLaunch launch([&](const std::string& name) {
    std::string heading = format("=={}==", name);
    size_t start = bytes.find(heading);
    if (start == bytes.npos) fail(Failure::FileNotFound, "the input has no {}", name);
    std::string_view rest = bytes.substr(start + heading.size());
    return std::string(rest.substr(0, rest.find("==")));
  });
  size_t buffers = launch.manifest().buffers.size();
  for (size_t i = 0; i < buffers; ++i) launch.place(i, (i + 1) * abi::capture::kMaxBytes);
  launch.parameters();
  for (size_t i = 0; i < buffers; ++i) {
    launch.before(i);
    launch.after(i);
  }
}

constexpr Reader kReaders[] = {
    {"ptx", readPtx}, {"fatbin", readFatbin}, {"elf", readElf}, {"cache", readCacheEntry}, {"capture", readCapture}};

}  // namespace

void Reader::feed(std::string_view bytes) const {
  toleratingBadInput([&] { read(bytes); });
}

std::span<const Reader> readers() { return kReaders; }

}  // namespace ferry::fuzz
