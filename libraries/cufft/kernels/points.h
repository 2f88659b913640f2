// How the kernels find, read and write the points of a line.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/cufft/arguments.h"

namespace ferry::cufft {

FERRY_DEVICE Line locate(const Lines& lines, Address number) {
  Line line{};
#pragma nounroll
  for (int i = 0; i < lines.rank; ++i) {
    const auto& [count, stride] = lines.dimensions[i];
    const Address rest = i + 1 < lines.rank ? number / count : 0;
    const Size index = number - rest * count;
    line = {line.from + index * stride.from, line.to + index * stride.to, line.mark + index * stride.mark};
    number = rest;
  }
  return line;
}

// A complex number, aligned so that it takes one access.
template <class T>
struct alignas(2 * sizeof(T)) Point {
  using Pair = __attribute__((ext_vector_type(2))) T;

  FERRY_DEVICE Complex<T> get() const { return {pair.x, pair.y}; }
  FERRY_DEVICE void set(Complex<T> value) { pair = Pair{value.re, value.im}; }

  Pair pair;
};

template <class R>
FERRY_DEVICE Complex<R> entry(Address table, Size index) {
  return globalPointer<Point<R>>(table)[index].get();
}

// Numbers stored as T, and computed as R.
template <class R, class T>
FERRY_DEVICE Complex<R> readAs(Address address, Form form) {
  if (form == Form::Real) return {static_cast<R>(*globalPointer<T>(address)), 0};
  const auto [re, im] = Run<T, 2>::from(globalPointer<T>(address)).template as<R>().at;
  return {re, im};
}

template <class R, class T>
FERRY_DEVICE void writeAs(Address address, Form form, Complex<R> value) {
  if (form == Form::Real) {
    *globalPointer<T>(address) = static_cast<T>(value.re);
  } else {
    Run<R, 2>{value.re, value.im}.template as<T>().storeTo(globalPointer<T>(address));
  }
}

// Point `index` of a line that starts at `start`.
template <class R, class T = R, class Index>
FERRY_DEVICE Complex<R> read(const Side& side, Form form, Address start, Index index, Index length) {
  const bool isMirrored = form == Form::Hermitian && 2 * index > length;
  const Complex<R> value = readAs<R, T>(start + (isMirrored ? length - index : index) * side.stride, form);
  return conjugateIf(side.isConjugated != isMirrored, value);
}

}  // namespace ferry::cufft
