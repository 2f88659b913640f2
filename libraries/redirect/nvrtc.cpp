#include "libraries/redirect/nvrtc.h"

#include <cstdio>
#include <optional>
#include <utility>

#include "libraries/redirect/patching.h"

namespace ferry::redirect {
namespace {

struct [[gnu::packed]] NearJump {
  uint8_t opcode = 0xe9;
  int32_t distance;  // From the instruction's end.
};

std::optional<ElfView::Symbol> findFunction(const auto& symbols, std::string_view name) {
  for (const ElfView::Symbol& symbol : symbols) {
    if (symbol.isDefinedFunction() && symbol.name == name) return symbol;
  }
  return std::nullopt;
}

// Returns why not, or null. Nothing is changed unless both calls can be, since a size must fit its contents.
const char* forwardCubinCalls(const link_map& object, const auto& symbols, const ElfView::Symbol& cubin) {
  const auto cubinSize = findFunction(symbols, "nvrtcGetCUBINSize");
  const auto ptx = findFunction(symbols, "nvrtcGetPTX"), ptxSize = findFunction(symbols, "nvrtcGetPTXSize");
  if (!cubinSize || !ptx || !ptxSize) return "the linker has left out its calls for PTX";
  if (!hasRoomFor(sizeof(NearJump), symbols, cubin) || !hasRoomFor(sizeof(NearJump), symbols, *cubinSize))
    return "one of its functions is too short";
  const auto [first, last] = std::minmax(cubin.st_value, cubinSize->st_value);
  return whileWritable(object.l_addr + first, object.l_addr + last + sizeof(NearJump), [&] {
    for (auto [from, to] : {std::pair(cubin.st_value, ptx->st_value), {cubinSize->st_value, ptxSize->st_value}}) {
      const NearJump jump{.distance = static_cast<int32_t>(to - from - sizeof(NearJump))};
      std::memcpy(reinterpret_cast<void*>(object.l_addr + from), &jump, sizeof jump);
    }
  });
}

}  // namespace

void answerCubinsWithPtx(const link_map& object, const ElfView& file) {
  const auto symbols = file.symbols(hasSonameLike(file, "libnvrtc") ? SHT_DYNSYM : SHT_SYMTAB);
  const auto cubin = findFunction(symbols, "nvrtcGetCUBIN");
  const char* obstacle = cubin ? forwardCubinCalls(object, symbols, *cubin) : nullptr;
  if (!obstacle) return;
  dprintf(STDERR_FILENO, "ferry: cubins from the NVRTC in %s will not load: %s. Link with the shared libnvrtc\n",
          *object.l_name ? object.l_name : program_invocation_name, obstacle);
}

}  // namespace ferry::redirect
