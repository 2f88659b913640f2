#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace ferry::driver {

// One thread's cache of look-ups in a table that all threads share, so that a repeated look-up takes no lock. Nothing
// invalidates an entry: the caller checks that what it gets is still in the table.
template <class Value>
class LookupCache {
 public:
  // Null unless it has the value whose keys include this one. The pointer lasts until the next add().
  const Value* find(uint64_t key) const {
    for (const Entry& entry : entries_) {
      if (key - entry.firstKey < entry.keys) return &entry.value;
    }
    return nullptr;
  }

  const Value& add(uint64_t firstKey, uint64_t keys, Value value) {
    // Keys are given out again, and a stale entry must not hide the new one. Its place is used again, so that renewing
    // one entry does not push the others out.
    Entry* place = nullptr;
    for (Entry& entry : entries_) {
      if (entry.firstKey < firstKey + keys && firstKey < entry.firstKey + entry.keys) {
        entry = {};
        place = &entry;
      }
    }
    if (!place) place = &entries_[added_++ % entries_.size()];
    *place = {firstKey, keys, std::move(value)};
    return place->value;
  }

 private:
  struct Entry {
    uint64_t firstKey = 0, keys = 0;
    Value value;
  };

  std::array<Entry, 8> entries_;
  size_t added_ = 0;
};

}  // namespace ferry::driver
