// Loads words of shared memory again, straight into another layout.
#pragma once

#include <span>
#include <vector>

#include "passes/matrices/addresses.h"

namespace ferry::ir::passes::matrices {

class FragmentLoads {
 public:
  explicit FragmentLoads(Editor& editor);

  // Whether a whole warp loaded the value from shared memory: with LoadTiles, or plainly.
  bool isLoaded(Value value) const;
  // Whether it loaded all of these, with nothing between that could change them.
  bool canLoad(std::span<const Value> words) const;
  // `use`, or else the last point before it at which memory still holds the words.
  Point latest(std::span<const Value> words, Point use) const;

  // `words` are in layout.ofPtx().
  std::vector<Value> load(std::span<const Value> words, const Layout& layout, Point point);
  // A word of a LoadTiles, as PTX has it.
  Value loadAgain(Value word);

 private:
  using PlaceOfLane = std::function<Layout::Place(unsigned lane)>;

  LaneAddresses::Sources sourcesOf(std::span<const Value> words, const PlaceOfLane& place, unsigned half) const;
  Value loadAt(const LaneAddresses::Sources& sources, Type type, Point point);
  Value loadRegister(std::span<const Value> words, const PlaceOfLane& place, Point point);

  Editor& editor_;
  LaneAddresses addresses_;
  std::vector<Value>
      clobbers_;  // By instruction: the next one in its block that may change shared memory, or the last.
};

}  // namespace ferry::ir::passes::matrices
