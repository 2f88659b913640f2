#include "cli/spelling.h"

#include <algorithm>
#include <vector>

#include "support/format.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

// The Damerau-Levenshtein distance: insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& here = cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      here = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) here = std::min(here, cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string suggestion(std::string_view typed, std::span<const std::string> known) {
  constexpr size_t kMostSlips = 2, kShortestPrefix = 4;
  std::string word = lowerCase(std::string(typed)), nearest;
  size_t least = std::min(kMostSlips, word.size() / 3) + 1;
  for (const std::string& candidate : known) {
    std::string other = lowerCase(candidate);
    bool begun = word.size() >= kShortestPrefix && other.starts_with(word) && other != word;
    if (!begun && other.size() > word.size() + kMostSlips) continue;
    if (size_t distance = begun ? 1 : editDistance(word, other); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : format("; did you mean {}?", nearest);
}

}  // namespace ferry::cli
