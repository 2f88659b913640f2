#include "libraries/cusolver/lapack/lapack.h"

#include <algorithm>
#include <complex>
#include <limits>
#include <span>
#include <tuple>

#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

namespace ferry::cusolver {
namespace {

static_assert(Lapack::kOutOfMemory == LAPACK_WORK_MEMORY_ERROR);

// LAPACKE's function for T, by the names of the real and the complex ones.
#define FERRY_LAPACKE(real, complex, ...)                                                                 \
  std::get<kIndex>(std::tuple(LAPACKE_s##real, LAPACKE_d##real, LAPACKE_c##complex, LAPACKE_z##complex))( \
      LAPACK_COL_MAJOR, __VA_ARGS__)

template <class T>
class LapackOf final : public Lapack {
  using R = decltype(std::real(T{}));
  static constexpr bool kIsComplex = !std::is_same_v<T, R>;
  static constexpr int kIndex = 2 * kIsComplex + std::is_same_v<R, double>;

 public:
  int hermitianEigen(bool wantsVectors, char fill, int order, void* a, void* values) const override {
    if (!isFinite(a, order, order, fill)) return giveUp(values, order);
    return FERRY_LAPACKE(syevd, heevd, jobFor(wantsVectors), fill, order, elements(a), order, reals(values));
  }

  int generalisedEigen(int problem, bool wantsVectors, char fill, int order, void* a, void* b,
                       void* values) const override {
    if (!isFinite(a, order, order, fill) || !isFinite(b, order, order, fill)) return giveUp(values, order);
    return FERRY_LAPACKE(sygvd, hegvd, problem, jobFor(wantsVectors), fill, order, elements(a), order, elements(b),
                         order, reals(values));
  }

  int generalEigen(int order, void* a, void* values, void* left, void* right) const override {
    if (!isFinite(a, order, order)) return giveUp(values, 2 * order);
    const auto solve = [&](auto... spectrum) {
      return FERRY_LAPACKE(geev, geev, jobFor(left), jobFor(right), order, elements(a), order, spectrum...,
                           elements(left), order, elements(right), order);
    };
    if constexpr (kIsComplex) {
      return solve(elements(values));
    } else {
      return solve(reals(values), reals(values) + order);
    }
  }

  int singularValues(char job, int rows, int columns, void* a, void* values, void* u, void* vAdjoint) const override {
    const int count = std::min(rows, columns);
    if (!isFinite(a, rows, columns)) return giveUp(values, count);
    return FERRY_LAPACKE(gesdd, gesdd, job, rows, columns, elements(a), rows, reals(values), elements(u), rows,
                         elements(vAdjoint), job == 'A' ? columns : count);
  }

  int factorSymmetric(char fill, int order, void* a, int* pivots) const override {
    return FERRY_LAPACKE(sytrf, sytrf, fill, order, elements(a), order, pivots);
  }

  int solveSymmetric(char fill, int order, int sides, const void* a, const int* pivots, void* b) const override {
    return FERRY_LAPACKE(sytrs, sytrs, fill, order, sides, static_cast<const T*>(a), order, pivots, elements(b), order);
  }

 private:
  static T* elements(void* data) { return static_cast<T*>(data); }
  static R* reals(void* data) { return static_cast<R*>(data); }
  static char jobFor(bool wantsVectors) { return wantsVectors ? 'V' : 'N'; }

  static bool isFinite(void* a, size_t rows, size_t columns, char fill = 0) {
    for (size_t j = 0; j < columns; ++j) {
      for (size_t i = fill == 'L' ? j : 0; i < (fill == 'U' ? j + 1 : rows); ++i) {
        const T element = elements(a)[i + j * rows];
        if (!std::isfinite(std::real(element)) || !std::isfinite(std::imag(element))) return false;
      }
    }
    return true;
  }

  static int giveUp(void* values, int count) {
    std::fill_n(reals(values), count, std::numeric_limits<R>::quiet_NaN());
    return 1;
  }
};

// A factorisation takes NaNs, which LAPACKE would refuse.
[[gnu::constructor]] void allowNans() { LAPACKE_set_nancheck(0); }

template <class T>
constinit const LapackOf<T> kLapack;

}  // namespace
}  // namespace ferry::cusolver

const ferry::cusolver::Lapack* ferryLapack(cudaDataType type) {
  using ferry::cusolver::kLapack;
  switch (type) {
    case CUDA_R_32F: return &kLapack<float>;
    case CUDA_R_64F: return &kLapack<double>;
    case CUDA_C_32F: return &kLapack<std::complex<float>>;
    default: return &kLapack<std::complex<double>>;
  }
}
