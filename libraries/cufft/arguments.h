// What the host passes to the kernels. A *line* is the points of one transform in one dimension.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::cufft {

using namespace libraries;

constexpr int kBlockThreads = 256;
constexpr int kMostDimensions = 8, kMostStages = 8;
// A butterfly's points take at most this, unless its radix is 11 or 13. So does one access to all banks of shared
// memory.
constexpr int kButterflyBytes = 128;

// A Hermitian line holds only its first length / 2 + 1 points. The others are their conjugates.
enum class Form : unsigned char { Complex, Real, Hermitian };
enum class Storage : unsigned char { AsComputed, F16, Bf16 };

// A kernel's source or target.
struct Side {
  Address base;
  Size stride;  // In bytes, as all strides here are.
  Form form;
  Storage storage;
  bool isConjugated;  // The inverse transform is the forward one between two conjugations.
};

// Where a line starts on each side, and its number in the dimension that is marked.
struct Line {
  Size from, to, mark;
};

// Lines are numbered through several dimensions, the first of which varies fastest.
struct Lines {
  struct Dimension {
    Size count;
    Line stride;
  };

  Size count;
  int rank;
  Dimension dimensions[kMostDimensions];
};

// Where a butterfly's first point lies in its line of shared memory, and which column of twiddle factors it takes.
struct alignas(4) Butterfly {
  unsigned short position, column;
};

struct Stage {
  int radix, butterflies;  // The latter in one line.
  int step;                // From one of a butterfly's points to the next, in shared memory.
  int columns;             // Of the twiddle factors, which have a row for each point but the first.
  Address table, twiddles;
  // Neighbouring threads take the same butterfly of neighbouring lines, or else neighbouring butterflies.
  bool isLineFastest;
  unsigned fastest, reciprocal;  // The number of those, and 2^31 over it, rounded up.
};

// Transforms of lines that fit in shared memory.
struct Pass {
  Side from, to;
  Lines lines;
  int length, linesPerBlock, pitch, stageCount;
  Stage stages[kMostStages];
  // A *twisted* pass multiplies result k of a line by root k * mark of unity: the product of a fine and a coarse root.
  Address fineRoots, coarseRoots;
  int fineBits;
};

// Copies points one by one. Here each "line" is one point, and its mark is its index.
struct Copy {
  Side from, to;
  Lines points;
  Size length;      // Of the source's lines. Points past it are zero.
  Address factors;  // Null, or one for each index.
};

}  // namespace ferry::cufft
