// Adds instructions anywhere in a function, in any order, while its analyses stay valid.
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/analysis/uniformity.h"
#include "ir/builder.h"

namespace ferry::ir::passes::matrices {

// Just before an instruction that the function had at first.
struct Point {
  Block* block;
  uint32_t index;
};

// New instructions wait until commit(). Each then goes to its point, or before its first user if that comes earlier.
// Of equal ones in a block only the first stays, which is local value numbering.
class Editor {
 public:
  // The function must have no critical edge.
  explicit Editor(Function& function);

  Function& function() const { return function_; }
  const Loops& loops() const { return control_.loops(); }
  bool isOriginal(Value value) const { return value->id < originals_; }
  bool hasWholeWarps(const Block* block) const { return wholeWarps_[block->id]; }
  // Whether all lanes come to the block by the same edge.
  bool isEnteredTogether(const Block* block) const;
  // Whether the lanes of a warp that run `user` agree on an original value.
  bool isWarpUniform(Value value, const Block* user) const;

  Point start() const { return {function_.entry(), 0}; }
  Point before(Value instruction) const { return {instruction->block, indices_[instruction->id]}; }
  Point after(Value value) const;  // For a phi, after all of its block's phis.
  Point afterAll(std::span<const Value> values) const;
  static Point endOf(Block* block) { return {block, static_cast<uint32_t>(block->instructions.size() - 1)}; }

  // Where to shuffle values that are ready at `ready` and wanted at `use`, which has the whole warp. That is at once if
  // the whole warp is there too, so that it is done outside loops and serves every use.
  Point forShuffle(Point ready, Point use) const;
  // The first block with the whole warp on the way from a loop's block to a use outside of that loop; or else null.
  Block* exitTowards(const Block* inside, const Block* use) const;

  // Calls `build` with a builder, and returns what that does. It must add no block.
  template <class Build>
  auto at(Point point, Build build) {
    Block scratch;
    Builder builder(function_, &scratch);
    auto result = build(builder);
    for (Value each : scratch.instructions) add(point, each);
    return result;
  }
  Value addPhi(Block* block, Type type);

  // Drops all that is dead. `resolve` is asked about each operand of what is live, and may give another value for it.
  void commit(const std::function<Value(Value operand, Point use)>& resolve);

 private:
  void add(Point point, Value instruction);
  Value numbered(Value value) const;
  std::vector<bool> findLive(const std::function<Value(Value, Point)>& resolve);
  void schedule(Block& block, std::vector<bool>& unplaced);

  Function& function_;
  const ControlFlow control_;
  const Uniformity uniformity_;
  const std::vector<bool> wholeWarps_;
  const uint32_t originals_;
  std::vector<uint32_t> indices_;            // By instruction: of its point.
  std::vector<std::vector<Value>> waiting_;  // By block.
  std::map<std::tuple<Block*, Op, Type, Rounding, uint64_t, const char*, std::vector<Value>>, Value> firstOfKind_;
  std::unordered_map<Value, Value> repeated_;  // The first that each equals.
};

}  // namespace ferry::ir::passes::matrices
