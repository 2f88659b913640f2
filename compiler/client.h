// The compiler as the driver sees it: a disk cache in front of the helper process, ferry-compile.
// It is safe to use from several threads, and reports failure by throwing ferry::Error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel.h"
#include "abi/module.h"
#include "abi/target.h"

namespace ferry::compiler {

// The extent of the image at `start`, for calls that give no size: PTX up to its NUL, a fatbin, nvcc's wrapper around
// one, an ELF file, or the result of link().
std::string_view imageAt(const void* start);

enum class ImageKind { Text, Fatbin, Linked };
// Of an image that loads.
ImageKind kindOf(std::string_view image);

// A checked module. It keeps its image.
class Module {
 public:
  virtual ~Module() = default;
  virtual const abi::ModuleFacts& facts() const = 0;
  virtual std::string_view image() const = 0;
};

struct CompiledKernel {
  std::string code;  // In the target's format.
  abi::KernelLayout layout;
};

struct KernelRequest {
  const Module& module;
  std::string_view kernel;
  const abi::Variant& variant;
  const abi::Target& target;
};

inline constexpr std::string_view kUnnamedImage = "<ptx>";

// `name` is for messages. The image is copied, unless the module can share what owns it.
std::shared_ptr<const Module> loadModule(std::string_view image, std::string_view name = kUnnamedImage,
                                         std::shared_ptr<const void> owner = nullptr);

// Checks one input of a link, which may use symbols that it does not define.
void checkLinkInput(std::string_view image);
// Joins PTX texts and fatbins into one image for loadModule. An archive gives those of its members with PTX that they
// need.
std::string link(std::span<const std::string> images, std::span<const std::string> archives = {});

// If it has to compile, it calls `onLayout` once the PTX is translated, long before the code is ready.
using LayoutObserver = std::function<void(const abi::KernelLayout&)>;
CompiledKernel compile(const KernelRequest& request, const LayoutObserver& onLayout = {});
// Throws if the kernel uses something that Ferry cannot translate. Much quicker than compile().
void check(const KernelRequest& request);

// The cache also keeps what a vendor's compiler made of compile()'s result. Neither call fails.
std::optional<CompiledKernel> findNative(const KernelRequest& request, std::string_view compilerVersion);
void storeNative(const KernelRequest& request, std::string_view compilerVersion, const CompiledKernel& native);

// Whether findNative() or compile() would find the kernel in the cache.
bool isCached(const KernelRequest& request, std::string_view compilerVersion);

// `ferry precompile` cannot know the shapes that a kernel will be launched in. Once it has called this for a variant
// that serves any shape, compile() and findNative() give that one for each shape that the cache lacks.
void markPrecompiled(const KernelRequest& general);

// The cache also remembers which variants of each kernel programs have waited for. That outlasts an update of Ferry or
// of a vendor's driver, after which `ferry precompile --used` builds just those again. Neither call fails.
// noteUse returns whether compile() will have work to do.
bool noteUse(const KernelRequest& request);
std::vector<abi::Variant> usedVariants(const Module& module, std::string_view kernel);

// For `ferry compile`: one file with the kernel, or with all of them if the request names none, under their own names.
std::string exportKernels(const KernelRequest& request);

}  // namespace ferry::compiler
