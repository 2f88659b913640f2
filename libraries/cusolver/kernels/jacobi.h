// Eigenvalues and singular values of small matrices, by Jacobi's plane rotations in shared memory.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/common/kernels/reductions.h"
#include "libraries/cusolver/arguments.h"

namespace ferry::cusolver {

template <class T>
using Tile = T[kLargestJacobi][kLargestJacobi + 1];

template <class R>
constexpr R kEpsilon = sizeof(R) == 4 ? 0x1p-24 : 0x1p-53;
// A square that cannot matter, in a matrix whose largest element is about 1. Far smaller ones underflow.
template <class R>
constexpr R kNegligible = kEpsilon<R> * kEpsilon<R> * kEpsilon<R> * kEpsilon<R>;

template <class T>
FERRY_DEVICE T& elementOf(const Matrix& matrix, int row, int column) {
  return originOf<T>(matrix, blockIdx.x)[row * matrix.rowStride + column * matrix.columnStride];
}

// Two indices. A sweep is a round-robin tournament, in each round of which the lanes have disjoint pairs.
struct Pair {
  FERRY_DEVICE Pair(int count, int round) {
    const int circle = (count - 1) | 1, seat = threadIdx.x;
    p = (round + seat) % circle;
    q = seat == 0 ? circle : (round + circle - seat) % circle;
    isActive = 2 * seat <= circle && q < count;
  }

  int p, q;
  bool isActive;
};

// Makes the Hermitian matrix [pp pq; pq* qq] diagonal.
template <class T>
struct Rotation {
  using R = Real<T>;

  Rotation() = default;
  FERRY_DEVICE Rotation(R pp, R qq, T pq) {
    const R size = __builtin_elementwise_sqrt(squaredMagnitude(pq)), zeta = (qq - pp) / (2 * size);
    const R tangent = 1 / (zeta + __builtin_elementwise_copysign(__builtin_elementwise_sqrt(1 + zeta * zeta), zeta));
    cosine = 1 / __builtin_elementwise_sqrt(1 + tangent * tangent);
    sine = scaled(pq, tangent * cosine / size);
  }

  FERRY_DEVICE void apply(T& p, T& q, bool isFromLeft = false) const {
    const T s = conjugateIf(isFromLeft, sine), first = p, second = q;
    p = scaled(first, cosine) - conjugate(s) * second;
    q = s * first + scaled(second, cosine);
  }

  FERRY_DEVICE void applyToColumns(Tile<T>& tile, int rows, Pair pair) const {
#pragma unroll 1
    for (int i = 0; i < rows; ++i) apply(tile[i][pair.p], tile[i][pair.q]);
  }

  R cosine;
  T sine;
};

// What both methods do: rotate A's columns, and gather the rotations in V. A lane has a column, when it has no pair.
template <class T>
class Jacobi {
 public:
  using R = Real<T>;

  // `read` gives an element of A.
  template <class Read>
  FERRY_DEVICE Jacobi(const SmallProblems& problems, Tile<T>& a, Tile<T>& v, Read read)
      : problems_(problems), a_(a), v_(v), rows_(problems.rows), columns_(problems.columns) {
    R largest = 0;
    for (int i = 0; i < rows_ && hasColumn(); ++i)
      largest = Greater()(largest, sumOfParts(a_[i][lane()] = read(i, lane())));
    largest = acrossLanes(largest, Greater());
    isFinite_ = __builtin_isfinite(largest);
    unit_ = largest == 0 ? 1 : largest;
    for (int i = 0; i < rows_ && hasColumn(); ++i) a_[i][lane()] = a_[i][lane()] / T{unit_};
    setIdentity();
  }

  FERRY_DEVICE void findEigenvalues() const {
    sweep([&](Pair pair) {
      const auto [p, q, isActive] = pair;
      const R pp = isActive ? parts(a_[p][p]).re : 0, qq = isActive ? parts(a_[q][q]).re : 0;
      const bool turns =
          isActive &&
          squaredMagnitude(a_[p][q]) > kEpsilon<R> * kEpsilon<R> * __builtin_elementwise_abs(pp * qq) + kNegligible<R>;
      const Rotation<T> rotation = turns ? Rotation<T>(pp, qq, a_[p][q]) : Rotation<T>();
      if (turns) rotateColumns(rotation, pair);
      __syncthreads();
      if (turns) {
#pragma unroll 1
        for (int j = 0; j < columns_; ++j) rotation.apply(a_[p][j], a_[q][j], true);
        a_[p][q] = a_[q][p] = T{};
      }
      return turns;
    });
    writeValue(hasColumn() ? parts(a_[lane()][lane()]).re : 0, 1);
  }

  // Hestenes's one-sided method makes the columns orthogonal. Their lengths are the values.
  FERRY_DEVICE void findSingularValues() const {
    sweep([&](Pair pair) {
      if (!pair.isActive) return false;
      const R pp = parts(dot(pair.p, pair.p)).re, qq = parts(dot(pair.q, pair.q)).re;
      const T pq = dot(pair.p, pair.q);
      const R size = sumOfParts(pq), lengths = __builtin_elementwise_sqrt(pp) * __builtin_elementwise_sqrt(qq);
      if (!(size > kEpsilon<R> * (rows_ / 2 + 4) * lengths) || size * size < kNegligible<R>) return false;
      rotateColumns(Rotation<T>(pp, qq, pq), pair);
      return true;
    });
    const int rank = writeValue(hasColumn() ? __builtin_elementwise_sqrt(parts(dot(lane(), lane())).re) : 0, -1);
    if (problems_.left.base) writeLeftVectors(rank);
  }

 private:
  FERRY_DEVICE static int lane() { return threadIdx.x; }
  FERRY_DEVICE bool hasColumn() const { return lane() < columns_; }

  FERRY_DEVICE void setIdentity() const {
    for (int i = 0; i < rows_; ++i) v_[i][lane()] = T{R(i == lane())};
    __syncthreads();
  }

  FERRY_DEVICE T dot(int p, int q) const {
    T sum{};
#pragma unroll 1
    for (int i = 0; i < rows_; ++i) sum = sum + conjugate(a_[i][p]) * a_[i][q];
    return sum;
  }

  FERRY_DEVICE void rotateColumns(const Rotation<T>& rotation, Pair pair) const {
    rotation.applyToColumns(a_, rows_, pair);
    if (problems_.right.base) rotation.applyToColumns(v_, columns_, pair);
  }

  // Until a sweep turns no pair. NVIDIA's library tells of a failure by the order plus one.
  template <class Turn>
  FERRY_DEVICE void sweep(Turn turn) const {
    constexpr int kMostSweeps = 60;
    bool hasTurned = true;
    for (int count = 0; count < kMostSweeps && hasTurned && isFinite_; ++count) {
      int turns = 0;
#pragma unroll 1
      for (int round = 0; round < ((columns_ - 1) | 1); ++round) {
        turns += turn(Pair(columns_, round));
        __syncthreads();
      }
      hasTurned = acrossLanes(turns, Plus());
    }
    if (lane() == 0 && problems_.info) globalPointer<int>(problems_.info)[blockIdx.x] = hasTurned ? columns_ + 1 : 0;
  }

  // Writes this lane's value and column of V at their rank, which it returns. `direction` is 1 for a rising order.
  FERRY_DEVICE int writeValue(R value, R direction) const {
    static FERRY_SHARED R keys[kLargestJacobi];
    const R key = keys[lane()] = isFinite_ ? direction * value : 0;
    __syncthreads();
    if (!hasColumn()) return lane();
    int rank = 0;
    for (int j = 0; j < columns_; ++j) rank += keys[j] < key || (keys[j] == key && j < lane());
    elementOf<R>(problems_.values, rank, 0) = isFinite_ ? value * unit_ : __builtin_nan("");
    for (int i = 0; i < columns_ && problems_.right.base; ++i) elementOf<T>(problems_.right, i, rank) = v_[i][lane()];
    return rank;
  }

  // The Q of the sorted columns' QR factors, by Givens's rotations. Unlike the columns themselves, it is square and
  // orthogonal whatever their rank. V's tile gathers its adjoint.
  FERRY_DEVICE void writeLeftVectors(int rank) const {
    static FERRY_SHARED int sorted[kLargestJacobi];
    sorted[rank] = lane();
    setIdentity();
#pragma unroll 1
    for (int k = 0; k < columns_; ++k) {
#pragma unroll 1
      for (int i = k + 1; i < rows_; ++i) {
        const T x = a_[k][sorted[k]], y = a_[i][sorted[k]];
        __syncthreads();
        if (squaredMagnitude(y) > kNegligible<R>) {
          const R reciprocal = 1 / __builtin_elementwise_sqrt(squaredMagnitude(x) + squaredMagnitude(y));
          const auto eliminate = [&, x = scaled(x, reciprocal), y = scaled(y, reciprocal)](Tile<T>& tile) {
            const T upper = tile[k][lane()], lower = tile[i][lane()];
            tile[k][lane()] = conjugate(x) * upper + conjugate(y) * lower;
            tile[i][lane()] = x * lower - y * upper;
          };
          if (hasColumn()) eliminate(a_);
          eliminate(v_);
        }
        __syncthreads();
      }
    }
    for (int k = 0; k < rows_ && lane() < rows_; ++k) {
      const T diagonal = k < columns_ ? a_[k][sorted[k]] : T{};
      const R square = squaredMagnitude(diagonal);
      const T phase = square > kNegligible<R> ? scaled(diagonal, 1 / __builtin_elementwise_sqrt(square)) : T{1};
      elementOf<T>(problems_.left, lane(), k) = conjugate(v_[k][lane()]) * phase;
    }
  }

  const SmallProblems& problems_;
  Tile<T>& a_;
  Tile<T>& v_;
  int rows_, columns_;
  R unit_;  // A is divided by this.
  bool isFinite_;
};

}  // namespace ferry::cusolver
