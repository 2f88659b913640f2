// The routines that run on the host. They are in libferry-lapack.so, which holds a private copy of OpenBLAS: so its
// symbols never meet an application's BLAS, and its threads start only when a routine is first needed.
#pragma once

#include <library_types.h>

namespace ferry::cusolver {

// Matrices are in column-major order, with no gaps. Each routine gives LAPACK's `info`, and throws nothing. An
// iteration on numbers that are not finite is not tried: its values are NaNs, and `info` is 1.
class Lapack {
 public:
  static constexpr int kOutOfMemory = -1010;

  virtual int hermitianEigen(bool wantsVectors, char fill, int order, void* a, void* values) const = 0;
  virtual int generalisedEigen(int problem, bool wantsVectors, char fill, int order, void* a, void* b,
                               void* values) const = 0;
  // Either set of vectors may be null. The values of a real matrix are all their real parts, then the imaginary ones.
  virtual int generalEigen(int order, void* a, void* values, void* left, void* right) const = 0;
  // `job` is A for all vectors, S for as many as there are values, or N.
  virtual int singularValues(char job, int rows, int columns, void* a, void* values, void* u, void* vAdjoint) const = 0;

  // Bunch and Kaufman's L D L^T.
  virtual int factorSymmetric(char fill, int order, void* a, int* pivots) const = 0;
  virtual int solveSymmetric(char fill, int order, int sides, const void* a, const int* pivots, void* b) const = 0;

 protected:
  ~Lapack() = default;
};

}  // namespace ferry::cusolver

// For one of BLAS's four types.
extern "C" [[gnu::visibility("default")]] const ferry::cusolver::Lapack* ferryLapack(cudaDataType type);
