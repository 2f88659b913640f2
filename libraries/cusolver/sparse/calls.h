// What the sparse solvers' calls share. They compute on the host, in f64 or its complex type.
#pragma once

#include "libraries/cusolver/entry.h"
#include "libraries/cusolver/sparse/factors.h"
#include "libraries/cusparse/types.h"

struct cusolverSpContext {
  CUcontext context;
  CUstream stream = nullptr;
};

namespace ferry::cusolver::sparse {

using SpHandle = cusolverSpContext*;
using Descriptor = cusparseMatDescr_t;

enum class Place : uint8_t { Host, Device };

template <class T>
using Real = decltype(std::real(T{}));
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;

// Checks a handle, and gives its context to a thread that has none.
Memory memoryOf(SpHandle handle, Place place);

// Of a general matrix.
int baseOf(Descriptor descriptor);

Pattern readPattern(const Memory& memory, Descriptor descriptor, CsrArrays arrays);

template <class T>
std::vector<Wide<T>> readWide(const Memory& memory, const T* source, Index count) {
  const std::vector<T> values = memory.read(source, count);
  return {values.begin(), values.end()};
}

template <class T, class From>
void writeNarrow(const Memory& memory, T* target, const std::vector<From>& values) {
  memory.write(target, std::vector<T>(values.begin(), values.end()));
}

// To the host's memory, with the descriptor's base.
template <class From, class T>
void writeCsr(Csr<From> a, Descriptor descriptor, T* values, int* starts, int* columnOf) {
  const int base = baseOf(descriptor);
  for (Index& start : a.starts) start += base;
  for (Index& column : a.columnOf) column += base;
  writeNarrow({}, values, a.values);
  writeNarrow({}, starts, a.starts);
  writeNarrow({}, columnOf, a.columnOf);
}

// A + shift I, as the factorisations take it.
template <class T>
Csr<Wide<T>> readMatrix(const Memory& memory, Descriptor descriptor, const CsrArrays& arrays, const T* values,
                        Wide<T> shift = {}) {
  const Csr<Wide<T>> stored{readPattern(memory, descriptor, arrays), readWide(memory, values, arrays.entries)};
  return sumOf({&stored}, shift);
}

// NaNs, if the matrix is singular.
template <class T>
std::vector<T> solutionOf(const Factors<T>& factors, const std::vector<T>& b) {
  return factors.isSingular() ? std::vector<T>(factors.pivots.size(), NAN) : factors.solve(b);
}

}  // namespace ferry::cusolver::sparse

// A routine for the four types, from a template over the type and any other arguments.
#define FERRY_SPARSE_ROUTINE(name, function, ...)                                 \
  FERRY_CALL(SpS##name, function<float __VA_OPT__(, ) __VA_ARGS__>)               \
  FERRY_CALL(SpD##name, function<double __VA_OPT__(, ) __VA_ARGS__>)              \
  FERRY_CALL(SpC##name, function<std::complex<float> __VA_OPT__(, ) __VA_ARGS__>) \
  FERRY_CALL(SpZ##name, function<std::complex<double> __VA_OPT__(, ) __VA_ARGS__>)
