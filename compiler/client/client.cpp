#include "compiler/client.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "abi/fatbin.h"
#include "compiler/cache.h"
#include "compiler/client/helper_pool.h"
#include "compiler/client/helper_process.h"
#include "compiler/protocol/encoding.h"
#include "compiler/waiting_notice.h"
#include "support/elf_file.h"
#include "support/settings.h"

namespace ferry::compiler {
namespace {

// Above any real fatbin, and within what one frame carries.
constexpr uint64_t kMaxImageBytes = uint64_t{1} << 30;

void checkImageSize(uint64_t bytes) {
  if (bytes <= kMaxImageBytes) return;
  fail(Failure::InvalidImage, "the module has {} bytes; the limit is {} MiB", bytes, kMaxImageBytes >> 20);
}

// Stops at a NUL, so as not to read past a text of under four bytes. No magic number holds one.
std::string_view magicAt(const char* bytes) { return {bytes, strnlen(bytes, sizeof(uint32_t))}; }

bool isWrapper(const char* bytes) { return valueAt<uint32_t>(magicAt(bytes)) == abi::FatbinWrapper::kMagic; }

constexpr std::string_view kLinkersMark = "// Linked by Ferry\n";

// What the cache keeps for a job.
enum class Product : uint8_t { Result, NativeBinary, PrecompiledMark };

Digest keyOf(const Job& job, Product product = Product::Result, std::string_view vendorCompiler = "") {
  return Digest::of(encode(buildFingerprint(), job, product, std::string(vendorCompiler)));
}

// A kernel that is found in the cache would leave no dump.
bool dumps(const Job& job) {
  return (job.action == Action::Compile || job.action == Action::Export) && !settings().dumpDir.empty();
}

std::string perform(const Job& job, std::string_view image, std::string_view imageName,
                    const LayoutObserver& onLayout = {}) {
  Digest key = keyOf(job);
  Request request{.job = job, .imageName = std::string(imageName)};
  if (dumps(job)) {
    std::error_code ignored;
    request.dumpDir = std::filesystem::absolute(settings().dumpDir, ignored);
    request.dumpEachPass = logs(LogLevel::Debug);
  } else if (auto cached = Cache::standard().find(key)) {
    return *std::move(cached);
  }
  if (job.action == Action::Compile) log(LogLevel::Info, format("compiling {} for {}", job.kernel, job.target.name));
  // SPIR-V has a vendor's compiler still to come.
  const WaitingNotice notice(job.action == Action::Compile && job.target.format == abi::Target::Format::AmdCodeObject);
  std::string result = askHelper(request, image, [&](std::string_view layout) {
    if (onLayout) onLayout(decode<abi::KernelLayout>(layout));
  });
  Cache::standard().store(key, result);
  return result;
}

Job imageJob(Action action, std::string_view image) {
  checkImageSize(image.size());
  return {.action = action, .image = Digest::of(image), .computeCapability = settings().computeCapability};
}

struct LoadedModule final : Module {
  LoadedModule(std::string_view image, std::string_view imageName, std::shared_ptr<const void> imageOwner)
      : job(imageJob(Action::Load, image)),
        name(imageName),
        moduleFacts(decode<abi::ModuleFacts>(perform(job, image, name))),
        owner(std::move(imageOwner)),
        copy(owner ? "" : image),
        bytes(owner ? image : copy) {}

  const abi::ModuleFacts& facts() const override { return moduleFacts; }
  std::string_view image() const override { return bytes; }

  Job job;
  std::string name;
  abi::ModuleFacts moduleFacts;
  std::shared_ptr<const void> owner;
  std::string copy;
  std::string_view bytes;
};

const LoadedModule& moduleOf(const KernelRequest& request) { return static_cast<const LoadedModule&>(request.module); }

// It does not hold the build of Ferry, so it holds the encoding of a variant instead.
Digest keyOfUses(const Module& module, std::string_view kernel) {
  const abi::Variant sample{abi::Dim3{}};
  return Digest::of(encode(std::string("uses"), encode(sample), static_cast<const LoadedModule&>(module).job.image,
                           std::string(kernel)));
}

Job kernelJob(Action action, const KernelRequest& request) {
  Job job = moduleOf(request).job;
  job.action = action;
  job.kernel = request.kernel;
  job.variant = request.variant;
  job.target = request.target;
  if (job.target.format == abi::Target::Format::AmdCodeObject) job.amdPasses = settings().amdPasses;
  return job;
}

Job compileJob(const KernelRequest& request) {
  Job exact = kernelJob(Action::Compile, request), general = exact;
  general.variant.block.reset();
  const Cache& cache = Cache::standard();
  bool precompiled = !dumps(exact) && cache.find(keyOf(general, Product::PrecompiledMark));
  return precompiled && !cache.find(keyOf(exact)) ? general : exact;
}

std::string performOnKernel(const Job& job, const KernelRequest& request, const LayoutObserver& onLayout = {}) {
  return perform(job, request.module.image(), moduleOf(request).name, onLayout);
}

// NVIDIA's device runtime does, and nvcc adds that to every link.
bool importsPrivateCalls(const LinkInput& input) { return input.ptx.find(") __cuda_syscall_") != input.ptx.npos; }

LinkInput prepareLink(std::string_view image) {
  auto input = decode<LinkInput>(perform(imageJob(Action::PrepareLink, image), image, kUnnamedImage));
  if (importsPrivateCalls(input))
    fail(Failure::NoPtx, "the module's PTX imports private system calls of NVIDIA's driver");
  return input;
}

std::vector<LinkInput> membersOf(std::span<const std::string> archives) {
  std::vector<LinkInput> members;
  for (const std::string& archive : archives) {
    auto own = decode<std::vector<LinkInput>>(perform(imageJob(Action::ReadArchive, archive), archive, kUnnamedImage));
    std::erase_if(own, importsPrivateCalls);
    std::ranges::move(own, std::back_inserter(members));
  }
  return members;
}

// As in any linker, a member joins if it is the first to define a name that is missing, and may then need others.
void addNeededMembers(std::vector<LinkInput>& inputs, const std::vector<LinkInput>& members) {
  std::set<std::string> defined;
  std::vector<std::string> needed;
  auto note = [&](const LinkInput& input) {
    defined.insert(input.exported.begin(), input.exported.end());
    needed.insert(needed.end(), input.undefined.begin(), input.undefined.end());
  };
  std::ranges::for_each(inputs, note);
  while (!needed.empty()) {
    const std::string name = std::move(needed.back());
    needed.pop_back();
    if (defined.contains(name)) continue;
    const auto member =
        std::ranges::find_if(members, [&](const LinkInput& each) { return std::ranges::count(each.exported, name); });
    if (member != members.end()) note(inputs.emplace_back(*member));
  }
}

}  // namespace

std::string_view imageAt(const void* start) {
  const char* bytes = static_cast<const char*>(start);
  if (isWrapper(bytes)) {
    bytes = static_cast<const char*>(valueAt<abi::FatbinWrapper>({bytes, sizeof(abi::FatbinWrapper)})->fatbin);
    if (!bytes || isWrapper(bytes)) fail(Failure::InvalidImage, "the fatbin's wrapper points to no fatbin");
  }
  std::string_view magic = magicAt(bytes);
  uint64_t size = 0;
  if (valueAt<uint32_t>(magic) == abi::FatbinHeader::kMagic) {
    auto header = *valueAt<abi::FatbinHeader>({bytes, sizeof(abi::FatbinHeader)});
    checkImageSize(header.entryBytes);
    size = header.headerBytes + header.entryBytes;
  } else {
    size = ElfFile::matches(magic) ? ElfFile::extent(bytes) : std::strlen(bytes);
  }
  checkImageSize(size);
  return {bytes, size};
}

std::shared_ptr<const Module> loadModule(std::string_view image, std::string_view name,
                                         std::shared_ptr<const void> owner) {
  return std::make_shared<LoadedModule>(image, name, std::move(owner));
}

ImageKind kindOf(std::string_view image) {
  if (valueAt<uint32_t>(image) == abi::FatbinHeader::kMagic) return ImageKind::Fatbin;
  return upToNul(image).ends_with(kLinkersMark) ? ImageKind::Linked : ImageKind::Text;
}

void checkLinkInput(std::string_view image) { prepareLink(image); }

std::string link(std::span<const std::string> images, std::span<const std::string> archives) {
  std::vector<LinkInput> inputs;
  std::ranges::transform(images, std::back_inserter(inputs), prepareLink);
  addNeededMembers(inputs, membersOf(archives));
  std::string joined;
  for (const LinkInput& input : inputs) (joined += input.ptx) += '\n';
  joined += kLinkersMark;
  perform(imageJob(Action::Load, joined), joined, kUnnamedImage);
  // The NUL counts in the size, since applications copy the image by its size and then load it by its address alone.
  joined += '\0';
  return joined;
}

void check(const KernelRequest& request) { performOnKernel(kernelJob(Action::Check, request), request); }

CompiledKernel compile(const KernelRequest& request, const LayoutObserver& onLayout) {
  return decode<CompiledKernel>(performOnKernel(compileJob(request), request, onLayout));
}

std::optional<CompiledKernel> findNative(const KernelRequest& request, std::string_view compilerVersion) try {
  Job job = compileJob(request);
  auto cached = dumps(job) ? std::nullopt : Cache::standard().find(keyOf(job, Product::NativeBinary, compilerVersion));
  return cached ? std::optional(decode<CompiledKernel>(*cached)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

void storeNative(const KernelRequest& request, std::string_view compilerVersion, const CompiledKernel& native) {
  Cache::standard().store(keyOf(compileJob(request), Product::NativeBinary, compilerVersion), encode(native));
}

bool isCached(const KernelRequest& request, std::string_view compilerVersion) {
  return findNative(request, compilerVersion) || Cache::standard().find(keyOf(compileJob(request)));
}

void markPrecompiled(const KernelRequest& general) {
  Cache::standard().store(keyOf(kernelJob(Action::Compile, general), Product::PrecompiledMark), "");
}

bool noteUse(const KernelRequest& request) {
  constexpr size_t kMostVariants = 16;
  // Reading the record keeps it from eviction.
  std::vector<abi::Variant> variants = usedVariants(request.module, request.kernel);
  if (Cache::standard().mayHave(keyOf(compileJob(request)))) return false;
  if (std::ranges::count(variants, request.variant)) return true;
  if (variants.size() >= kMostVariants) variants.erase(variants.begin());
  variants.push_back(request.variant);
  Cache::standard().store(keyOfUses(request.module, request.kernel), encode(variants));
  return true;
}

std::vector<abi::Variant> usedVariants(const Module& module, std::string_view kernel) try {
  const auto record = Cache::standard().find(keyOfUses(module, kernel));
  return record ? decode<std::vector<abi::Variant>>(*record) : std::vector<abi::Variant>();
} catch (const Error&) {
  return {};
}

std::string exportKernels(const KernelRequest& request) {
  return performOnKernel(kernelJob(Action::Export, request), request);
}

}  // namespace ferry::compiler
