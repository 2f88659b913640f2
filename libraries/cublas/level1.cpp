// Routines on vectors. A length below one does nothing, or gives zero.
#include <algorithm>
#include <utility>

#include "libraries/cublas/dense/launch.h"
#include "libraries/cublas/handle.h"

namespace ferry::cublas {
namespace {

Operands vectorPair(Operation operation, Size n, Address x, Size xStep, Address y, Size yStep) {
  Matrix second = vectorOf(y, yStep, n);
  return {
      .a = vectorOf(x, xStep, n), .b = second, .c = second, .m = std::max<Size>(n, 0), .n = 1, .operation = operation};
}

// The routines on one vector take it as empty if its step is not positive.
Operands oneVector(Operation operation, Size n, Address x, Size step) {
  return vectorPair(operation, step > 0 ? n : 0, x, step, x, step);
}

// For real factors, complex vectors are real matrices of two rows.
void splitIntoParts(Operands& operands) {
  for (Matrix* vector : {&operands.a, &operands.b, &operands.c}) {
    *vector = {
        .base = vector->base, .offset = 2 * vector->offset, .rowStride = 1, .columnStride = 2 * vector->rowStride};
  }
  operands.n = std::exchange(operands.m, 2);
}

// The Ex routines name a type for everything, and allow only one choice for each type of vector.
void requireType(Type named, Type only) { require(named == only, CUBLAS_STATUS_NOT_SUPPORTED); }

void axpyEx(cublasHandle_t handle, Size n, const void* alpha, Type alphaType, Address x, Type type, Size xStep,
            Address y, Type yType, Size yStep, Type computeType) {
  Handle& blas = use(handle);
  requireType(yType, type);
  for (Type named : {alphaType, computeType}) requireType(named, infoOf(type).wide);
  Operands operands = vectorPair(Operation::Sum, n, x, xStep, y, yStep);
  operands.alpha = scalarOf(blas, alpha, alphaType);
  operands.beta = scalarOf(1, alphaType);
  runMap(blas, type, operands);
}

void scalEx(cublasHandle_t handle, Size n, const void* alpha, Type alphaType, Address x, Type type, Size step,
            Type computeType) {
  Handle& blas = use(handle);
  requireType(computeType, infoOf(type).wide);
  Operands operands = oneVector(Operation::Scale, n, x, step);
  operands.alpha = scalarOf(blas, alpha, alphaType);
  if (alphaType != computeType) {
    requireType(alphaType, infoOf(computeType).real);
    splitIntoParts(operands);
    type = alphaType;
  }
  runMap(blas, type, operands);
}

template <bool isConjugated>
void dotEx(cublasHandle_t handle, Size n, Address x, Type type, Size xStep, Address y, Type yType, Size yStep,
           void* result, Type resultType, Type computeType) {
  Handle& blas = use(handle);
  for (Type named : {yType, resultType}) requireType(named, type);
  requireType(computeType, infoOf(type).wide);
  Operands operands = vectorPair(Operation::Dot, n, x, xStep, y, yStep);
  operands.a.isConjugated = isConjugated;
  runReduction(blas, type, operands, result, infoOf(type).bytes);
}

template <Operation operation>
void measureEx(cublasHandle_t handle, Size n, Address x, Type type, Size step, void* result, Type resultType,
               Type computeType) {
  Handle& blas = use(handle);
  requireType(resultType, infoOf(type).real);
  requireType(infoOf(computeType).real, infoOf(infoOf(type).wide).real);
  runReduction(blas, type, oneVector(operation, n, x, step), result, infoOf(resultType).bytes);
}

template <Operation operation>
void moveEx(cublasHandle_t handle, Size n, Address x, Type type, Size xStep, Address y, Type yType, Size yStep) {
  Handle& blas = use(handle);
  requireType(yType, type);
  runMap(blas, type, vectorPair(operation, n, x, xStep, y, yStep));
}

template <Operation operation, class Index>
void findExtremeEx(cublasHandle_t handle, Size n, Address x, Type type, Size step, Index* result) {
  runReduction(use(handle), type, oneVector(operation, n, x, step), result, sizeof(Index));
}

template <Type type>
void axpy(cublasHandle_t handle, Size n, const void* alpha, Address x, Size xStep, Address y, Size yStep) {
  axpyEx(handle, n, alpha, type, x, type, xStep, y, type, yStep, type);
}

template <Type type, Type alphaType = type>
void scal(cublasHandle_t handle, Size n, const void* alpha, Address x, Size step) {
  scalEx(handle, n, alpha, alphaType, x, type, step, type);
}

template <Type type>
void copy(cublasHandle_t handle, Size n, Address x, Size xStep, Address y, Size yStep) {
  moveEx<Operation::Copy>(handle, n, x, type, xStep, y, type, yStep);
}

template <Type type>
void swap(cublasHandle_t handle, Size n, Address x, Size xStep, Address y, Size yStep) {
  moveEx<Operation::Swap>(handle, n, x, type, xStep, y, type, yStep);
}

template <Type type>
void rot(cublasHandle_t handle, Size n, Address x, Size xStep, Address y, Size yStep, const void* cosine,
         const void* sine) {
  Handle& blas = use(handle);
  Operands operands = vectorPair(Operation::Rotate, n, x, xStep, y, yStep);
  Type real = infoOf(type).real;
  if (type != real) splitIntoParts(operands);
  operands.alpha = scalarOf(blas, cosine, real);
  operands.beta = scalarOf(blas, sine, real);
  runMap(blas, real, operands);
}

template <Type type, bool isConjugated = false>
void dot(cublasHandle_t handle, Size n, Address x, Size xStep, Address y, Size yStep, void* result) {
  dotEx<isConjugated>(handle, n, x, type, xStep, y, type, yStep, result, type, type);
}

template <Type type, Operation operation>
void measure(cublasHandle_t handle, Size n, Address x, Size step, void* result) {
  measureEx<operation>(handle, n, x, type, step, result, infoOf(type).real, type);
}

template <Type type, Operation operation, class Index>
void findExtreme(cublasHandle_t handle, Size n, Address x, Size step, Index* result) {
  findExtremeEx<operation>(handle, n, x, type, step, result);
}

}  // namespace

FERRY_ROUTINE(axpy_v2, axpy)
FERRY_ROUTINE(copy_v2, copy)
FERRY_ROUTINE(scal_v2, scal)
FERRY_ROUTINE(swap_v2, swap)
FERRY_SIZED_CALL(cublasCsscal_v2, scal<CUDA_C_32F, CUDA_R_32F>)
FERRY_SIZED_CALL(cublasZdscal_v2, scal<CUDA_C_64F, CUDA_R_64F>)
FERRY_REAL_ROUTINE(rot_v2, rot)
FERRY_SIZED_CALL(cublasCsrot_v2, rot<CUDA_C_32F>)
FERRY_SIZED_CALL(cublasZdrot_v2, rot<CUDA_C_64F>)

FERRY_REAL_ROUTINE(dot_v2, dot)
FERRY_COMPLEX_ROUTINE(dotu_v2, dot)
FERRY_SIZED_CALL(cublasCdotc_v2, dot<CUDA_C_32F, true>)
FERRY_SIZED_CALL(cublasZdotc_v2, dot<CUDA_C_64F, true>)

// The position that these give is as wide as their sizes.
#define FERRY_EXTREME(name, function, ...)     \
  FERRY_CALL(name, function<__VA_ARGS__, int>) \
  FERRY_CALL_64(name, function<__VA_ARGS__, Size>)

#define FERRY_MEASURES(prefix, letter, type)                                           \
  FERRY_SIZED_CALL(cublas##prefix##nrm2_v2, measure<type, Operation::Norm>)            \
  FERRY_SIZED_CALL(cublas##prefix##asum_v2, measure<type, Operation::SumOfMagnitudes>) \
  FERRY_EXTREME(cublasI##letter##amax_v2, findExtreme, type, Operation::FindLargest)   \
  FERRY_EXTREME(cublasI##letter##amin_v2, findExtreme, type, Operation::FindSmallest)
FERRY_MEASURES(S, s, CUDA_R_32F)
FERRY_MEASURES(D, d, CUDA_R_64F)
FERRY_MEASURES(Sc, c, CUDA_C_32F)
FERRY_MEASURES(Dz, z, CUDA_C_64F)

FERRY_SIZED_CALL(cublasAxpyEx, axpyEx)
FERRY_SIZED_CALL(cublasScalEx, scalEx)
FERRY_SIZED_CALL(cublasDotEx, dotEx<false>)
FERRY_SIZED_CALL(cublasDotcEx, dotEx<true>)
FERRY_SIZED_CALL(cublasNrm2Ex, measureEx<Operation::Norm>)
FERRY_SIZED_CALL(cublasAsumEx, measureEx<Operation::SumOfMagnitudes>)
FERRY_SIZED_CALL(cublasCopyEx, moveEx<Operation::Copy>)
FERRY_SIZED_CALL(cublasSwapEx, moveEx<Operation::Swap>)
FERRY_EXTREME(cublasIamaxEx, findExtremeEx, Operation::FindLargest)
FERRY_EXTREME(cublasIaminEx, findExtremeEx, Operation::FindSmallest)

}  // namespace ferry::cublas
