// Sparse matrices that the host computes with, and how they are read from an application's arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <ranges>
#include <vector>

#include "libraries/common/calls.h"
#include "libraries/common/launch.h"
#include "support/log.h"

namespace ferry::libraries {

using Index = std::ptrdiff_t;
using IndexList = std::vector<Index>;

// For a fault within an array, which a status alone would not help to find.
inline void requireOfInput(bool condition, std::string_view complaint) {
  if (!condition) log(LogLevel::Error, complaint);
  require(condition);
}

// Where a call's arrays are. A copy to or from the device waits for the stream.
struct Memory {
  template <class T>
  std::vector<T> read(const T* source, Index count) const {
    require(count == 0 || (count > 0 && source));
    if (!isDevice) return {source, source + count};
    std::vector<T> values(count);
    copy(values.data(), source, count * sizeof(T));
    return values;
  }

  template <class T>
  void write(T* target, const std::vector<T>& values) const {
    require(target || values.empty());
    if (isDevice) return copy(target, values.data(), values.size() * sizeof(T));
    std::ranges::copy(values, target);
  }

  void copy(void* target, const void* source, size_t bytes) const {
    if (isCapturing(stream)) refuse("capturing a sparse factorisation, which runs on the host,");
    if (bytes == 0) return;
    check(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(target), reinterpret_cast<CUdeviceptr>(source), bytes, stream));
    check(cuStreamSynchronize(stream));
  }

  bool isDevice = false;
  CUstream stream = nullptr;
};

// Where a matrix's entries are, by compressed rows and from 0.
struct Pattern {
  Index rows() const { return std::ssize(starts) - 1; }
  Index entries() const { return std::ssize(columnOf); }
  auto entriesOf(Index row) const { return std::views::iota(starts[row], starts[row + 1]); }
  void endRow() { starts.push_back(entries()); }

  // Of sorted rows. It is negative if there is no such entry.
  Index find(Index row, Index column) const {
    const auto end = columnOf.begin() + starts[row + 1];
    const auto found = std::lower_bound(columnOf.begin() + starts[row], end, column);
    return found != end && *found == column ? found - columnOf.begin() : -1;
  }

  Index columns = 0;
  IndexList starts{0}, columnOf;
};

template <class T>
struct Csr : Pattern {
  void add(Index column, T value) { columnOf.push_back(column), values.push_back(value); }

  std::vector<T> values;
};

// A matrix as a call names it, but for its values.
struct CsrArrays {
  int rows, columns, entries;
  const int *starts, *columnOf;
  int base = 0;
};

inline Pattern readPattern(const Memory& memory, const CsrArrays& arrays) {
  require(arrays.rows >= 0 && arrays.columns >= 0 && arrays.entries >= 0);
  if (arrays.rows == 0 && arrays.entries == 0) return {arrays.columns};
  const auto fromZero = [&](const int* array, Index count) {
    const std::vector<int> stored = memory.read(array, count);
    IndexList indices(stored.begin(), stored.end());
    for (Index& index : indices) index -= arrays.base;
    return indices;
  };
  IndexList starts = fromZero(arrays.starts, Index{arrays.rows} + 1);
  requireOfInput(starts.front() == 0 && starts.back() == arrays.entries && std::ranges::is_sorted(starts),
                 "a sparse matrix's row offsets must rise from its index base, by its number of entries in all");
  IndexList columnOf = fromZero(arrays.columnOf, arrays.entries);
  requireOfInput(std::ranges::all_of(columnOf, [&](Index column) { return column >= 0 && column < arrays.columns; }),
                 "a sparse matrix has a column index out of range");
  return {arrays.columns, std::move(starts), std::move(columnOf)};
}

// By a counting sort, so the result's rows are sorted.
template <class T>
Csr<T> transposeOf(const Csr<T>& a) {
  Csr<T> result{{a.rows(), IndexList(a.columns + 1), IndexList(a.entries())}, std::vector<T>(a.entries())};
  for (const Index column : a.columnOf) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  IndexList next = result.starts;
  for (Index row = 0; row < a.rows(); ++row) {
    for (const Index entry : a.entriesOf(row)) {
      const Index place = next[a.columnOf[entry]]++;
      result.columnOf[place] = row, result.values[place] = a.values[entry];
    }
  }
  return result;
}

}  // namespace ferry::libraries
