// How the kernels read their arguments, and share a sum among a block's threads.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#include "libraries/common/kernels/numbers.h"
#include "libraries/cudnn/layers/arguments.h"

namespace ferry::cudnn::layers {

using namespace libraries;

// Going through the address space makes accesses global ones, not generic.
template <class T>
FERRY_DEVICE T* arrayAt(Address address) {
  return (T*)reinterpret_cast<__attribute__((address_space(1))) char*>(address);
}

template <class T>
FERRY_DEVICE Wide<T> load(Address address, Size offset) {
  return static_cast<Wide<T>>(arrayAt<T>(address)[offset]);
}

template <class T>
FERRY_DEVICE Wide<T> loadOrZero(Address address, Size offset) {
  return address ? load<T>(address, offset) : 0;
}

template <class T>
FERRY_DEVICE void store(Address address, Size offset, Wide<T> value) {
  arrayAt<T>(address)[offset] = static_cast<T>(value);
}

template <class W>
FERRY_DEVICE W valueOf(const Number& number) {
  if constexpr (sizeof(W) == sizeof(double)) return number.f64;
  return number.f32;
}

template <class T>
FERRY_DEVICE void store(Address address, Size offset, Wide<T> value, const Blend& blend) {
  const Wide<T> alpha = valueOf<Wide<T>>(blend.alpha), beta = valueOf<Wide<T>>(blend.beta);
  store<T>(address, offset, beta == 0 ? alpha * value : alpha * value + beta * load<T>(address, offset));
}

template <class T>
FERRY_DEVICE T fromBits(unsigned long long bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class W>
FERRY_DEVICE W clamped(W value, const Clamp& clamp) {
  const W low = valueOf<W>(clamp.low), high = valueOf<W>(clamp.high);
  if (value != value) return clamp.keepsNans ? value : low;
  return value < low ? low : value > high ? high : value;
}

// Whether a gradient passes, given the clamp's input or its result.
template <class W>
FERRY_DEVICE bool isInside(W value, const Clamp& clamp) {
  if (value != value) return clamp.keepsNans;
  const W high = valueOf<W>(clamp.high);
  return value > valueOf<W>(clamp.low) && (value < high || __builtin_isinf(high));
}

FERRY_DEVICE unsigned threadNumber() { return blockIdx.x * kBlockThreads + threadIdx.x; }

// Removes the fastest coordinate from an index, and returns it.
FERRY_DEVICE unsigned takeCoordinate(unsigned& index, unsigned size) {
  const unsigned coordinate = index % size;
  index /= size;
  return coordinate;
}

// Of one element, in each operand.
struct Offsets {
  FERRY_DEVICE Size operator[](int operand) const { return of[operand]; }

  Size of[kMostOperands];
};

FERRY_DEVICE Offsets locate(const IndexSpace& space, unsigned index, Offsets offsets = {}) {
#pragma unroll 1
  for (int i = 0; i < space.rank; ++i) {
    const IndexSpace::Axis& axis = space.axes[i];
    const unsigned rest = (__nvvm_mulhi_ui(index, axis.size.multiplier) + index) >> axis.size.shift;
    const Size coordinate = index - rest * axis.size.value;
#pragma unroll
    for (int operand = 0; operand < kMostOperands; ++operand) offsets.of[operand] += coordinate * axis.strides[operand];
    index = rest;
  }
  return offsets;
}

// Gives each thread the combination of the values in its column, by a tree whose order is fixed.
template <class Value, class Combine>
FERRY_DEVICE Value combineInBlock(Value value, unsigned columns, Combine combine) {
  static FERRY_SHARED Value values[kBlockThreads];
  values[threadIdx.x] = value;
  __syncthreads();
#pragma unroll 1
  for (unsigned half = kBlockThreads / 2; half >= columns; half /= 2) {
    if (threadIdx.x < half) values[threadIdx.x] = value = combine(value, values[threadIdx.x + half]);
    __syncthreads();
  }
  value = values[threadIdx.x & (columns - 1)];
  __syncthreads();
  return value;
}

template <class Value>
FERRY_DEVICE Value sumInBlock(Value value, unsigned columns = 1) {
  return combineInBlock(value, columns, [](Value a, Value b) { return a + b; });
}

// A thread's share of a Reduction.
struct Column {
  FERRY_DEVICE explicit Column(const Reduction& reduction)
      : reduction(reduction),
        index(blockIdx.x * reduction.columns + threadIdx.x % reduction.columns),
        row(threadIdx.x / reduction.columns),
        rows(kBlockThreads / reduction.columns),
        exists(index < reduction.kept.count),
        origin(locate(reduction.kept, exists ? index : 0)) {}

  // Visits this thread's share of the numbers below `count`.
  template <class Visit>
  FERRY_DEVICE void forEachBelow(unsigned count, Visit visit) const {
#pragma unroll 1
    for (unsigned i = blockIdx.y * rows + row; i < (exists ? count : 0); i += gridDim.y * rows) visit(i);
  }

  template <class Visit>
  FERRY_DEVICE void forEachElement(Visit visit) const {
    forEachBelow(reduction.reduced.count, [&](unsigned i) { visit(locate(reduction.reduced, i, origin)); });
  }

  // Whether this is the thread of its block that writes the column's result.
  FERRY_DEVICE bool isWriter() const { return exists && row == 0; }

  const Reduction& reduction;
  unsigned index, row, rows;
  bool exists;
  Offsets origin;
};

}  // namespace ferry::cudnn::layers
