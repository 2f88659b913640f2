// What the host passes to the kernels. Most have a thread for each of some things, and a batch in the grid's y.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::cusparse {

using namespace libraries;

constexpr int kBlockThreads = 256;
constexpr int kChunk = 16;  // The neighbouring elements that a thread of a scan or a count takes.

enum class Storage : unsigned char { F16, Bf16, I8, F32, F64, C32, C64, Other };

// With no base, each is 1.
struct Values {
  Address base;
  int bytes;
  Storage storage;
  bool isConjugated;
};

// With no base, each is 0.
struct Indices {
  Address base;
  bool isWide;
};

struct Dense {
  Values values;
  Size rows, columns;
  Size rowStride, columnStride, batchStride;
};

// Each *entry* has a value, an inner index and an outer one. The outer is its row, unless the matrix is by columns.
// Compressed outer indices are where each row's entries start.
struct Sparse {
  Values values;
  Size rows, columns, entries;
  Indices outer, inner;
  Size indexBase;
  bool isCompressed, isByColumns;
  Size outerBatchStride, entryBatchStride;

  constexpr Size outerCount() const { return isByColumns ? columns : rows; }
};

// C = alpha A B + beta C, where one of them is sparse. `lanes` threads share each sum.
struct Product {
  Sparse sparse;
  Dense left, right, result;
  Scalar alpha, beta;
  int lanes;
  Address sums;  // For atomic additions: one for each element of C.
};

// An entry's *key* is row * columns + column. Keys, counts and positions are arrays of Size.
struct Listing {
  Sparse sparse, second;  // Times each other, or the first alone.
  Dense dense;
  Scalar factor;
  Address starts;  // Of each part of the list.
  Address keys, values;
  Size count;
};

// A pass over `count` things, from one list to another.
struct ListPass {
  Address keys, order, values, starts;
  Address newKeys, newOrder;
  Values newValues;
  Size count, run;
};

// A row of a triangle, and its entries besides the diagonal's. That is negative if there is none.
struct TriangleRow {
  Size row, firstTerm, endTerm, diagonal;
};

struct TriangleTerm {
  Size column, entry;
};

// The rows of a *level* depend only on those of earlier levels. The grid's y is the right-hand side.
struct Substitution {
  Values values;
  Dense given, solution;
  Scalar alpha;
  bool hasUnitDiagonal;
  Address rows, terms, levelStarts;
  Size firstLevel, endLevel;
};

}  // namespace ferry::cusparse
