#include "spirv_emit/cache_controls.h"

#include <span>

#include "spirv_emit/spirv_emit.h"

namespace ferry::spirv {
namespace {

// The stand-in's operand.
constexpr uint32_t kIsStore = 1, kReachesHost = 2;

void append(Words& words, spv::Op op, const Operands& operands) {
  words.push_back((operands.words.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
  words.insert(words.end(), operands.words.begin(), operands.words.end());
}

// Level 0 is a core's cache. Level 1 is the device's, which the host does not see.
void appendControls(Words& words, Id pointer, uint32_t standIn) {
  const auto control = [&](uint32_t level, bool cached) {
    using Load = spv::LoadCacheControl;
    using Store = spv::StoreCacheControl;
    append(words, spv::Op::OpDecorate,
           standIn & kIsStore ? Operands{pointer, spv::Decoration::CacheControlStoreINTEL, level,
                                         cached ? Store::WriteBackINTEL : Store::UncachedINTEL}
                              : Operands{pointer, spv::Decoration::CacheControlLoadINTEL, level,
                                         cached ? Load::CachedINTEL : Load::UncachedINTEL});
  };
  control(0, false);
  control(1, !(standIn & kReachesHost));
}

}  // namespace

void markUncached(ModuleBuilder& module, Id pointer, bool isStore, ir::Scope scope) {
  module.add(ModuleBuilder::Section::Decorations, spv::Op::OpDecorate,
             {pointer, spv::Decoration::MaxByteOffset,
              (isStore ? kIsStore : 0) | (scope == ir::Scope::System ? kReachesHost : 0)});
}

Words addCacheControls(const Words& module) {
  constexpr size_t kHeaderWords = 5;
  Words capabilities(module.begin(), module.begin() + kHeaderWords), rest;
  bool found = false;
  for (auto left = std::span(module).subspan(kHeaderWords); !left.empty();) {
    const auto instruction = left.first(left[0] >> spv::WordCountShift);
    const spv::Op op{left[0] & spv::OpCodeMask};
    left = left.subspan(instruction.size());
    if (op == spv::Op::OpDecorate && spv::Decoration{instruction[2]} == spv::Decoration::MaxByteOffset) {
      appendControls(rest, instruction[1], instruction[3]);
      found = true;
    } else {
      Words& part = op == spv::Op::OpCapability ? capabilities : rest;
      part.insert(part.end(), instruction.begin(), instruction.end());
    }
  }
  if (!found) return module;
  append(capabilities, spv::Op::OpCapability, {spv::Capability::CacheControlsINTEL});
  append(capabilities, spv::Op::OpExtension, {std::string_view("SPV_INTEL_cache_controls")});
  capabilities.insert(capabilities.end(), rest.begin(), rest.end());
  return capabilities;
}

}  // namespace ferry::spirv
