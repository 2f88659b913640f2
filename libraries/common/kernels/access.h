// How a kernel reads the host's descriptions.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#include "libraries/common/kernels/numbers.h"
#include "libraries/common/operands.h"

namespace ferry::libraries {

// Going through the address space makes accesses global ones, not generic.
template <class T>
FERRY_DEVICE T* globalPointer(Address address) {
  return (T*)reinterpret_cast<__attribute__((address_space(1))) char*>(address);
}

template <class T>
FERRY_DEVICE T* originOf(const Matrix& matrix, Size batch) {
  Address base = matrix.base;
  if (matrix.isIndirect) base = globalPointer<Address>(base)[batch];
  return globalPointer<T>(base) + matrix.offset + batch * matrix.batchStride;
}

// Neighbouring elements, aligned for vector accesses.
template <class T, int kLength>
struct alignas(sizeof(T) * kLength < 16 ? sizeof(T) * kLength : 16) Run {
  T at[kLength];

  // Copied as words, or the compiler would move narrow elements one by one.
  static constexpr int kBytes = sizeof(T) * kLength;
  using Word = __attribute__((ext_vector_type((kBytes + 3) / 4), aligned(kBytes < 16 ? kBytes : 16))) unsigned;

  FERRY_DEVICE static Run from(const T* source) {
    if constexpr (kLength == 1) {
      return {*source};
    } else {
      return __builtin_bit_cast(Run, *reinterpret_cast<const Word*>(source));
    }
  }

  FERRY_DEVICE void storeTo(T* target) const {
    if constexpr (kLength == 1) {
      *target = at[0];
    } else {
      *reinterpret_cast<Word*>(target) = __builtin_bit_cast(Word, *this);
    }
  }

  template <class Other>
  FERRY_DEVICE Run<Other, kLength> as() const {
    Run<Other, kLength> result;
#pragma unroll
    for (int i = 0; i < kLength; ++i) result.at[i] = static_cast<Other>(at[i]);
    return result;
  }
};

template <class T>
FERRY_DEVICE T readScalarAs(const Scalar& scalar) {
  unsigned long long words[] = {scalar.value[0], scalar.value[1]};
  asm("" : "+l"(words[0]), "+l"(words[1]));  // Or the two reads become one, through a generic pointer to a local copy.
  T value;
  __builtin_memcpy(&value, words, sizeof value);
  if (scalar.address) value = *globalPointer<T>(scalar.address);
  return value;
}

template <class W>
FERRY_DEVICE W readScalar(const Scalar& scalar) {
  if constexpr (__is_same(W, float)) {
    if (scalar.isHalf) return readScalarAs<f16>(scalar);
  }
  if constexpr (!__is_same(W, Real<W>)) {
    if (scalar.isReal) return {readScalarAs<Real<W>>(scalar), 0};
  }
  return conjugateIf(scalar.isConjugated, readScalarAs<W>(scalar));
}

}  // namespace ferry::libraries
