// How the kernels read and write matrices, whose types of index and of value are known only as they run.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/cusparse/arguments.h"

namespace ferry::cusparse {

FERRY_DEVICE Size threadNumber() { return Size{blockIdx.x} * kBlockThreads + threadIdx.x; }
FERRY_DEVICE Size& sizeAt(Address array, Size index) { return globalPointer<Size>(array)[index]; }

// Calls `access` with a pointer to one value, which is of a type that W can hold.
template <class W, class Access>
FERRY_DEVICE auto withValue(const Values& values, Size index, Access access) {
  if constexpr (__is_same(W, f32)) {
    if (values.storage == Storage::F16) return access(globalPointer<f16>(values.base) + index);
    if (values.storage == Storage::Bf16) return access(globalPointer<bf16>(values.base) + index);
    if (values.storage == Storage::I8) return access(globalPointer<i8>(values.base) + index);
  }
  return access(globalPointer<W>(values.base) + index);
}

template <class W>
FERRY_DEVICE W read(const Values& values, Size index) {
  if (!values.base) return W{1};
  if constexpr (!__is_same(W, Real<W>)) {
    if (values.bytes < sizeof(W)) return {globalPointer<Real<W>>(values.base)[index], 0};
  }
  return conjugateIf(values.isConjugated, withValue<W>(values, index, [](auto* at) { return static_cast<W>(*at); }));
}

template <class W>
FERRY_DEVICE void write(const Values& values, Size index, W value) {
  withValue<W>(values, index, [&]<class T>(T* at) { *at = static_cast<T>(value); });
}

// Of any type. Every value is aligned to its size, or else to 4 bytes.
FERRY_DEVICE void move(Address from, Size fromIndex, const Values& to, Size toIndex) {
  const auto inUnitsOf = [&]<class Unit>(Unit) {
    const int units = to.bytes / sizeof(Unit);
#pragma unroll 1
    for (int i = 0; i < units; ++i)
      globalPointer<Unit>(to.base)[toIndex * units + i] = globalPointer<Unit>(from)[fromIndex * units + i];
  };
  to.bytes < sizeof(int) ? inUnitsOf(char{}) : inUnitsOf(int{});
}

FERRY_DEVICE Size indexAt(const Indices& indices, Size position) {
  return indices.isWide ? sizeAt(indices.base, position) : globalPointer<int>(indices.base)[position];
}

FERRY_DEVICE void setIndex(const Indices& indices, Size position, Size index) {
  if (indices.isWide) {
    sizeAt(indices.base, position) = index;
  } else {
    globalPointer<int>(indices.base)[position] = index;
  }
}

// By binary search: the first of [0, count) of which `isBefore` is false.
template <class Predicate>
FERRY_DEVICE Size partitionPoint(Size count, Predicate isBefore) {
  Size low = 0;
  while (low < count) {
    const Size middle = (low + count) >> 1;
    isBefore(middle) ? low = middle + 1 : count = middle;
  }
  return low;
}

FERRY_DEVICE Size offsetOf(const Dense& dense, Size row, Size column, Size batch = blockIdx.y) {
  return row * dense.rowStride + column * dense.columnStride + batch * dense.batchStride;
}

struct Place {
  Size row, column;
};

// This block's batch of a sparse matrix.
struct Entries {
  // Where the entries with this outer index start. They must be in its order.
  FERRY_DEVICE Size start(Size outer) const {
    if (matrix.isCompressed) return storedOuter(outer);
    return partitionPoint(matrix.entries, [&](Size entry) { return storedOuter(entry) < outer; });
  }

  FERRY_DEVICE Size position(Size entry) const { return entry + blockIdx.y * matrix.entryBatchStride; }
  FERRY_DEVICE Size inner(Size entry) const { return indexAt(matrix.inner, position(entry)) - matrix.indexBase; }

  FERRY_DEVICE Place placeOf(Size entry) const {
    const Size outer = matrix.isCompressed ? partitionPoint(matrix.outerCount() - 1,
                                                            [&](Size i) { return storedOuter(i + 1) <= entry; })
                                           : storedOuter(entry);
    const Size other = matrix.inner.base ? inner(entry) : 0;
    return matrix.isByColumns ? Place{other, outer} : Place{outer, other};
  }

  template <class W>
  FERRY_DEVICE W value(Size entry) const {
    return read<W>(matrix.values, position(entry));
  }

  FERRY_DEVICE Size storedOuter(Size i) const {
    return matrix.outer.base ? indexAt(matrix.outer, i + blockIdx.y * matrix.outerBatchStride) - matrix.indexBase : 0;
  }

  const Sparse& matrix;
};

}  // namespace ferry::cusparse
