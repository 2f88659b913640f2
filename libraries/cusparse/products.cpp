// Products of a sparse and a dense matrix, and SDDMM.
#include <algorithm>
#include <bit>

#include "libraries/cusparse/descriptors.h"

namespace ferry::cusparse {
namespace {

// Enough that each adds a few terms.
int lanesFor(Size terms) {
  constexpr Size kWarp = 32, kTermsOfLane = 4;
  return static_cast<int>(std::bit_ceil<Address>(std::min(groupsOf(terms, kTermsOfLane), kWarp)));
}

Size threadsFor(std::initializer_list<Size> factors) {
  const size_t threads = bytesOf(factors);
  require(threads <= INT64_MAX, Cause::NotSupported);
  return static_cast<Size>(threads);
}

// Each operand is one matrix, or has as many as the result.
int batchesOf(std::initializer_list<int> operands, int result) {
  require(std::ranges::all_of(operands, [&](int count) { return count == 1 || count == result; }));
  return result;
}

// C = alpha A B + beta C. If A's entries are in the order of its rows, each sum has its own threads and a fixed order.
// Otherwise entries add to it atomically. That takes the stream's pool, since programs reuse the buffer of one product
// for its transpose.
void multiply(const Launcher& launcher, Product product, int batches, bool isInOrderOfRows) {
  const Sparse& a = product.sparse;
  const Dense &b = product.right, &c = product.result;
  require(a.rows == c.rows && a.columns == b.rows && b.columns == c.columns);
  launcher.requireTypes({a.values, b.values}, c.values);
  if (c.rows == 0 || c.columns == 0) return;
  if (isInOrderOfRows) {
    const bool readsRowsOfB = b.columns > 1 && b.columnStride == 1;  // Neighbouring threads then read neighbours.
    product.lanes = readsRowsOfB ? 1 : lanesFor(a.entries / a.rows);
    return launcher.compute("multiplyRows", threadsFor({c.rows, c.columns, product.lanes}), &product, batches);
  }
  const size_t bytes = bytesOf({c.rows, c.columns, batches, launcher.bytesOfSum()});
  const Scratch sums(launcher.stream(), bytes);
  product.sums = sums.address();
  check(cuMemsetD8Async(product.sums, 0, bytes, launcher.stream()));
  launcher.compute("scatterProducts", threadsFor({a.entries, b.columns}), &product, batches);
  launcher.compute("finishSums", c.rows * c.columns, &product, batches);
}

// A matrix of coordinates counts as sorted only for the algorithm that promises the same bits at each run.
void spmm(Handle handle, Operation aOperation, Operation bOperation, const void* alpha, SpMat aMatrix, DnMat b,
          const void* beta, DnMat c, Type type, cusparseSpMMAlg_t algorithm) {
  const Launcher launcher(handle, type);
  const Sparse a = viewOf(aMatrix, aOperation);
  const Product product{a, {}, viewOf(b, bOperation), viewOf(c), launcher.scalarAt(alpha), launcher.scalarAt(beta)};
  multiply(launcher, product, batchesOf({aMatrix->batches, b->batches}, c->batches),
           !a.isByColumns && (a.isCompressed || algorithm == CUSPARSE_SPMM_COO_ALG2));
}

void spmv(Handle handle, Operation operation, const void* alpha, SpMat a, DnMat x, const void* beta, DnMat y, Type type,
          cusparseSpMVAlg_t algorithm) {
  spmm(handle, operation, kAsItIs, alpha, a, x, beta, y, type,
       algorithm == CUSPARSE_SPMV_COO_ALG2 ? CUSPARSE_SPMM_COO_ALG2 : CUSPARSE_SPMM_ALG_DEFAULT);
}

// y = alpha x 1 + beta y.
void axpby(Handle handle, const void* alpha, SpMat x, const void* beta, DnMat y) {
  const Type type = computeTypeFor(given(y).type);
  const Launcher launcher(handle, type);
  const Dense one{valuesAt(0, type), 1, 1};
  multiply(launcher, {viewOf(x), {}, one, viewOf(y), launcher.scalarAt(alpha), launcher.scalarAt(beta)}, 1, false);
}

// The result is on the host or the device, as the handle's mode says.
void spvv(Handle handle, Operation operation, SpMat x, DnMat y, void* result, Type type) {
  const Launcher launcher(handle, type);
  require(result && operation != CUSPARSE_OPERATION_TRANSPOSE);
  const size_t bytes = valuesAt(0, type).bytes;
  const Scratch sum(launcher.stream(), bytes, reinterpret_cast<Address>(result),
                    launcher.hasScalarsOnHost() ? 0 : bytes);
  const Sparse row = viewOf(x, operation == kAsItIs ? CUSPARSE_OPERATION_TRANSPOSE : operation);
  multiply(launcher, {row, {}, viewOf(y), {valuesAt(sum.address(), type), 1, 1}, launcher.one()}, 1, true);
  if (launcher.hasScalarsOnHost()) launcher.download(result, sum.address(), bytes);
}

void sddmm(Handle handle, Operation aOperation, Operation bOperation, const void* alpha, DnMat aMatrix, DnMat bMatrix,
           const void* beta, SpMat cMatrix, Type type) {
  const Launcher launcher(handle, type);
  const Dense a = viewOf(aMatrix, aOperation), b = viewOf(bMatrix, bOperation);
  const Sparse c = viewOf(cMatrix);
  require(a.rows == c.rows && a.columns == b.rows && b.columns == c.columns);
  launcher.requireTypes({a.values, b.values}, c.values);
  const Product product{c, a, b, {}, launcher.scalarAt(alpha), launcher.scalarAt(beta), lanesFor(a.columns)};
  launcher.compute("sampleProduct", threadsFor({c.entries, product.lanes}), &product,
                   batchesOf({aMatrix->batches, bMatrix->batches}, cMatrix->batches));
}

// No product has anything to prepare.
void preprocess(Handle handle) { use(handle); }

}  // namespace

FERRY_CALL(SpMV, spmv)
FERRY_CALL(SpMV_bufferSize, Query<Operation, void*, SpMat, DnMat, void*, DnMat, Type, int>::bytes)
FERRY_CALL(SpMV_preprocess, preprocess)
FERRY_CALL(SpMM, spmm)
FERRY_CALL(SpMM_bufferSize, Query<Operation, Operation, void*, SpMat, DnMat, void*, DnMat, Type, int>::bytes)
FERRY_CALL(SpMM_preprocess, preprocess)
FERRY_CALL(SDDMM, sddmm)
FERRY_CALL(SDDMM_bufferSize, Query<Operation, Operation, void*, DnMat, DnMat, void*, SpMat, Type, int>::bytes)
FERRY_CALL(SDDMM_preprocess, preprocess)
FERRY_CALL(Axpby, axpby)
FERRY_CALL(SpVV, spvv)
FERRY_CALL(SpVV_bufferSize, Query<Operation, SpMat, DnMat, void*, Type>::bytes)

}  // namespace ferry::cusparse
