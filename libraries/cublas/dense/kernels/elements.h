// Operations on each element, and reductions of a vector.
#pragma once

#include "libraries/cublas/dense/kernels/access.h"

namespace ferry::cublas {

template <class T>
FERRY_DEVICE void map(const Operands& operands) {
  using W = Wide<T>;
  Size index = Size{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (index >= operands.m * operands.n) return;
  Size j = operands.n == 1 ? 0 : index / operands.m, i = index - j * operands.m;
  View<T> a(operands.a, operands), b(operands.b, operands), c(operands.c, operands);
  W alpha = readScalar<W>(operands.alpha), beta = readScalar<W>(operands.beta);
  switch (operands.operation) {
    case Operation::Sum: {
      W first = alpha == W{} ? W{} : alpha * a(i, j);
      return c.set(i, j, beta == W{} ? first : first + beta * b(i, j));
    }
    case Operation::Scale: return c.set(i, j, alpha * a(i, j));
    case Operation::Multiply: return c.set(i, j, a(i, j) * b(i, j));
    case Operation::Copy: c.at(i, j) = a.at(i, j); return;
    case Operation::Swap: {
      T first = a.at(i, j);
      a.at(i, j) = b.at(i, j);
      b.at(i, j) = first;
      return;
    }
    case Operation::Rotate: {
      W x = a(i, j), y = b(i, j);
      a.set(i, j, alpha * x + beta * y);
      return b.set(i, j, alpha * y - beta * x);
    }
    case Operation::Expand:
      if (operands.cStructure.holds(i, j)) c.set(i, j, a(i, j, operands.aStructure));
      return;
    case Operation::Pack:
    case Operation::Unpack: {
      if (!operands.cStructure.holds(i, j)) return;
      T& packed = b.at(i + j * (operands.cStructure.above ? j + 1 : 2 * operands.m - j - 1) / 2, 0);
      if (operands.operation == Operation::Pack) {
        packed = c.at(i, j);
      } else {
        c.at(i, j) = packed;
      }
      return;
    }
    default: return;
  }
}

// A reduction of some elements. All zeros is that of none.
template <class W>
struct Partial {
  using R = Real<W>;

  W dot;
  R magnitude;  // A sum, an extreme, or for a norm the largest part: the norm is this times the root of `squares`.
  union {
    Size position;  // Of the extreme, from 1.
    R squares;
  };

  FERRY_DEVICE static Partial ofNorm(R part) {
    Partial result{.magnitude = __builtin_elementwise_abs(part)};
    result.squares = 1;
    return result;
  }

  FERRY_DEVICE void merge(Partial other, Operation operation) {
    switch (operation) {
      case Operation::Dot: dot = dot + other.dot; return;
      case Operation::SumOfMagnitudes: magnitude += other.magnitude; return;
      case Operation::Norm: {
        bool isLarger = other.magnitude > magnitude;
        R large = isLarger ? other.magnitude : magnitude, small = isLarger ? magnitude : other.magnitude;
        R ratio = small == large ? 1 : small / large;
        squares = isLarger ? other.squares + squares * ratio * ratio : squares + other.squares * ratio * ratio;
        magnitude = large;
        return;
      }
      default: {
        bool isBetter = operation == Operation::FindLargest ? other.magnitude > magnitude : other.magnitude < magnitude;
        bool isEarlier = other.magnitude == magnitude && other.position < position;
        if (other.position != 0 && (position == 0 || isBetter || isEarlier)) *this = other;
      }
    }
  }
};

template <class T>
FERRY_DEVICE void addElement(Partial<Wide<T>>& total, const Operands& operands, Size i) {
  using P = Partial<Wide<T>>;
  Wide<T> x = View<T>(operands.a, operands)(i, 0);
  auto [re, im] = parts(x);
  if (operands.operation == Operation::Dot) {
    total.dot = total.dot + x * View<T>(operands.b, operands)(i, 0);
  } else if (operands.operation == Operation::Norm) {
    total.merge(P::ofNorm(re), Operation::Norm);
    if (im != 0) total.merge(P::ofNorm(im), Operation::Norm);
  } else {
    P element{.magnitude = sumOfParts(x), .position = i + 1};
    total.merge(element, operands.operation);
  }
}

template <class T>
FERRY_DEVICE void writeReduction(const Partial<Wide<T>>& total, const Operands& operands) {
  Address result = operands.c.base;
  switch (operands.operation) {
    case Operation::Dot: *globalPointer<T>(result) = static_cast<T>(total.dot); return;
    case Operation::SumOfMagnitudes: *globalPointer<Real<T>>(result) = static_cast<Real<T>>(total.magnitude); return;
    case Operation::Norm:
      *globalPointer<Real<T>>(result) =
          static_cast<Real<T>>(total.magnitude * __builtin_elementwise_sqrt(total.squares));
      return;
    default:
      if (operands.indexBytes == sizeof(Size)) {
        *globalPointer<Size>(result) = total.position;
      } else {
        *globalPointer<int>(result) = total.position;
      }
  }
}

// The order of the additions depends on the length alone, so a result is the same from run to run.
template <class T>
FERRY_DEVICE void reduce(const Operands& operands) {
  using P = Partial<Wide<T>>;
  static_assert(sizeof(P) <= kPartialBytes);
  static FERRY_SHARED P totals[kBlockThreads];
  P* partials = globalPointer<P>(operands.partials);
  P total{};
  if (operands.k == 0) {
    Size step = Size{gridDim.x} * kBlockThreads;
#pragma unroll 1
    for (Size i = blockIdx.x * kBlockThreads + threadIdx.x; i < operands.m; i += step)
      addElement<T>(total, operands, i);
  } else if (threadIdx.x < operands.k) {
    total = partials[threadIdx.x];
  }
#pragma unroll 1
  for (unsigned half = kBlockThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) totals[threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x < half) total.merge(totals[threadIdx.x + half], operands.operation);
  }
  if (threadIdx.x != 0) return;
  if (gridDim.x > 1) {
    partials[blockIdx.x] = total;
  } else {
    writeReduction<T>(total, operands);
  }
}

}  // namespace ferry::cublas
