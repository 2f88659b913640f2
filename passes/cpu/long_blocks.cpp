#include <algorithm>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// In instructions. A block of up to the first length is left whole, so that most kernels are not touched.
constexpr size_t kLongestWholeBlock = 600;
constexpr size_t kPieceLength = 150;

}  // namespace

void splitLongBlocks(Function& function) {
  std::vector<bool> startsPiece(function.instructionCount());
  for (const auto& block : function.blocks) {
    size_t first = block->phis().size(), end = block->instructions.size();
    if (end - first <= kLongestWholeBlock) continue;
    for (size_t at = first + kPieceLength; at < end; at += kPieceLength)
      startsPiece[block->instructions[at]->id] = true;
  }
  if (std::ranges::none_of(startsPiece, std::identity())) return;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (startsPiece[instruction->id]) builder.codeMotionBarrier();
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
