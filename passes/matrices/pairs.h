// Layout propagation: finds or builds each pair of values in a matrix unit's layout, and converts back only for the
// instructions that are left wanting PTX's.
#pragma once

#include <map>
#include <tuple>

#include "passes/matrices/origins.h"

namespace ferry::ir::passes::matrices {

class Pairs {
 public:
  Pairs(Editor& editor, FragmentLoads& loads) : editor_(editor), loads_(loads), origins_(editor, loads) {}

  // The pair in `layout`, for a use that has the whole warp. Products that it follows from must have been defined.
  Pair inLayout(Pair pair, const Layout& layout, Point use, unsigned depth = 0);
  // Says that `ptx` is no longer computed, and is `converted` in that layout.
  void define(Pair ptx, Pair converted, const Layout& layout);
  // After the last product. `layout` is the accumulators'.
  void finish(const Layout& layout);

  // What takes an original value's place at this use. It may be the value itself.
  Value inPtxLayout(Value value, Point use);

 private:
  struct Converted {
    Pair ptx, pair;
    Layout layout;
    std::map<Block*, Pair> convertedBack;
  };

  std::optional<Pair> propagate(Pair pair, const Layout& layout, unsigned depth);
  void finishPhis();
  void convertJoins(const Block& block, const Layout& layout);

  Editor& editor_;
  FragmentLoads& loads_;
  const Origins origins_;
  std::map<std::pair<Pair, Layout>, Pair> known_;
  std::deque<Converted> converted_;
  std::map<Value, Converted*> homes_;  // Of the original values that have been computed in another layout.
  std::vector<Converted*> unfinishedPhis_;
  std::map<Value, Value> loadedAgain_;
};

}  // namespace ferry::ir::passes::matrices
