// Whatever makes or reorders a sparse matrix goes through a list of its entries' keys.
#pragma once

#include "libraries/cusparse/descriptors.h"

namespace ferry::cusparse {

// Stream-ordered memory for keys, counts or positions.
class Sizes : public Scratch {
 public:
  Sizes(const Launcher& launcher, Size count) : Scratch(launcher.stream(), bytesOf({count, sizeof(Size)})) {}
};

// Turns `count` counts into where each part starts. The array has one more place, for the total. This waits for it.
Size scan(const Launcher& launcher, Address counts, Size count);

void requireKeysFit(Size rows, Size columns);
void listKeys(const Launcher& launcher, const Sparse& matrix, Address keys);
// Fills whichever arrays of indices the matrix, which is by rows, has.
void writeIndices(const Launcher& launcher, Address sortedKeys, const Sparse& matrix);

// A stable merge sort.
class Sorted {
 public:
  // It overwrites the keys, which must outlive it.
  Sorted(const Launcher& launcher, Address keys, Size count);

  Address keys() const { return keys_; }
  Address order() const { return order_; }  // Where each key was.

  // Moves values as their keys have moved. The two arrays may be one.
  void reorder(Address from, const Values& to) const;

 private:
  const Launcher& launcher_;
  Size count_;
  Sizes memory_;
  Address keys_, order_ = 0;
};

// CSR, in the arrays of one of the older calls.
Sparse csrOf(cusparseMatDescr_t descriptor, int rows, int columns, int entries, Address offsets, Address indices,
             Values values = {});

}  // namespace ferry::cusparse
