// Recognises NVIDIA's runtime inside a file. The loader's hooks and `ferry inspect` both go by this.
#pragma once

#include <algorithm>
#include <optional>

#include "support/elf_view.h"

namespace ferry::redirect {

struct RuntimeCopy {
  enum class Version : uint8_t { Cuda11, Cuda12, Cuda13, Older };
  // Ferry's libraries for those that it has, in the same order.
  static constexpr const char* kReplacements[] = {"libcudart.so.11.0", "libcudart.so.12", "libcudart.so.13"};

  Version version;
  // Which symbols name its functions: SHT_SYMTAB if it is linked statically, or SHT_DYNSYM if the file is a shared
  // runtime. Python's wheels bundle those under names of their own, such as libcudart-1a2b3c4d.so.12.
  uint32_t table;
};

inline std::optional<RuntimeCopy> findRuntimeCopy(const ElfView& file) {
  uint32_t table = hasSonameLike(file, "libcudart") ? SHT_DYNSYM : SHT_SYMTAB;
  auto defines = [&](std::string_view function) {
    return std::ranges::any_of(file.symbols(table), [&](const ElfView::Symbol& symbol) {
      return symbol.isDefinedFunction() && symbol.name == function;
    });
  };
  if (!defines("cudaGetExportTable") || !defines("__cudaRegisterFatBinary")) return std::nullopt;
  // Each major version is known by a call that the next one removed, and CUDA 11 also by one that it added.
  using enum RuntimeCopy::Version;
  if (defines("cudaBindTexture")) return RuntimeCopy{defines("cudaGetFuncBySymbol") ? Cuda11 : Older, table};
  return RuntimeCopy{defines("cudaThreadSynchronize") ? Cuda12 : Cuda13, table};
}

}  // namespace ferry::redirect
