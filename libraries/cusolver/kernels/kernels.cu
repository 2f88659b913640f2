// The kernels, each named FAMILY_TYPE.
#include "libraries/cusolver/kernels/jacobi.h"

namespace ferry::cusolver {

// A's lower triangle holds it.
template <class T>
FERRY_DEVICE void eigen(const SmallProblems& problems) {
  static FERRY_SHARED Tile<T> a, v;
  Jacobi<T>(problems, a, v, [&](int i, int j) {
    const T stored = elementOf<T>(problems.a, i > j ? i : j, i > j ? j : i);
    return i == j ? T{parts(stored).re} : conjugateIf(problems.a.isConjugated != (i < j), stored);
  }).findEigenvalues();
}

template <class T>
FERRY_DEVICE void svd(const SmallProblems& problems) {
  static FERRY_SHARED Tile<T> a, v;
  Jacobi<T>(problems, a, v, [&](int i, int j) {
    return conjugateIf(problems.a.isConjugated, elementOf<T>(problems.a, i, j));
  }).findSingularValues();
}

#define FERRY_KERNELS(T)                                              \
  FERRY_KERNEL_OF(kLargestJacobi, eigen_##T, SmallProblems, eigen<T>) \
  FERRY_KERNEL_OF(kLargestJacobi, svd_##T, SmallProblems, svd<T>)

FERRY_KERNELS(f32)
FERRY_KERNELS(f64)
FERRY_KERNELS(c32)
FERRY_KERNELS(c64)

}  // namespace ferry::cusolver
