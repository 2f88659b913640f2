#include <spirv-tools/linker.hpp>

#include "devicelib/library.h"
#include "spirv_emit/library_index.h"
#include "spirv_emit/matrix_units.h"
#include "spirv_emit/messages.h"
#include "spirv_emit/spirv_emit.h"
#include "support/error.h"

namespace ferry::spirv {
namespace {

const LibraryIndex& libraryFor(const abi::Target& target) {
  if (target.has.dotAndBitInstructions) {
    static const LibraryIndex forIntelGpus(devicelib::libraryForIntelGpus());
    return forIntelGpus;
  }
  static const LibraryIndex portable(devicelib::library());
  return portable;
}

}  // namespace

Words link(Words module, const abi::Target& target) {
  std::vector<std::string_view> imports = importsOf(module);
  // These are the device's.
  std::erase_if(imports,
                [](std::string_view name) { return name.starts_with("__spirv_BuiltIn") || isUnitProduct(name); });
  if (imports.empty()) return module;

  Words helpers = libraryFor(target).extract(imports);

  std::string messages;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_3);
  context.SetMessageConsumer(collectInto(messages));
  spvtools::LinkerOptions options;
  options.SetUseHighestVersion(true);
  options.SetAllowPartialLinkage(true);
  Words linked;
  if (spvtools::Link(context, {std::move(module), std::move(helpers)}, &linked, options) != SPV_SUCCESS) {
    fail(Failure::Internal, "the kernel does not link with devicelib:{}", messages);
  }
  return linked;
}

}  // namespace ferry::spirv
