// Products and sums of two sparse matrices. Each lists all its terms, sorts them, and adds those of one place
// (expansion, sorting and compression).
#include <optional>

#include "libraries/common/device_buffer.h"
#include "libraries/cusparse/lists.h"

namespace ferry::cusparse {
namespace {

// A result's entries, in order.
struct Combined {
  Size entries;
  DeviceBuffer keys, values;
  int valueBytes;

  void copyTo(const Launcher& launcher, const Sparse& target) const {
    writeIndices(launcher, keys.address(), target);
    if (entries && target.values.base)
      check(cuMemcpyDtoDAsync(target.values.base, values.address(), entries * valueBytes, launcher.stream()));
  }
};

class Terms {
 public:
  Terms(const Launcher& launcher, Size most)
      : launcher_(launcher),
        keys_(launcher, most),
        values_(launcher.stream(), bytesOf({most, launcher.bytesOfSum()})) {}

  void add(const Sparse& matrix, const Scalar& factor) {
    const Listing listing = take({.sparse = matrix, .factor = factor, .count = matrix.entries});
    listKeys(launcher_, matrix, listing.keys);
    launcher_.compute("listValues", listing.count, &listing);
  }

  void addProducts(const Listing& products) {
    const Listing listing = take(products);
    launcher_.compute("listProducts", listing.count, &listing);
  }

  // The values are of the model's type.
  Combined combine(Values model) const {
    const Sorted sorted(launcher_, keys_.address(), count_);
    const Sizes starts(launcher_, count_ + 1);
    ListPass pass{sorted.keys(), sorted.order(), values_.address(), starts.address()};
    pass.count = count_;
    launcher_.arrange("markFirsts", count_, &pass);
    const Size entries = scan(launcher_, pass.starts, count_);
    Combined result{entries, DeviceBuffer(entries * sizeof(Size)), DeviceBuffer(entries * model.bytes), model.bytes};
    model.base = result.values.address();
    pass.newKeys = result.keys.address(), pass.newValues = model;
    launcher_.compute("sumEquals", count_, &pass);
    return result;
  }

 private:
  // Gives a listing its part of the arrays.
  Listing take(Listing listing) {
    listing.keys = keys_.address() + count_ * sizeof(Size);
    listing.values = values_.address() + count_ * launcher_.bytesOfSum();
    count_ += listing.count;
    return listing;
  }

  const Launcher& launcher_;
  Sizes keys_;
  Scratch values_;
  Size count_ = 0;
};

}  // namespace
}  // namespace ferry::cusparse

struct cusparseSpGEMMDescr {
  ferry::libraries::Size products;
  std::optional<ferry::cusparse::Combined> result;
};

namespace ferry::cusparse {
namespace {

using Progress = cusparseSpGEMMDescr_t;

// The products of A's entries with B's, counted.
class Expansion {
 public:
  Expansion(const Launcher& launcher, Operation aOperation, Operation bOperation, SpMat aMatrix, SpMat bMatrix,
            SpMat cMatrix)
      : listing{.sparse = viewOf(aMatrix, aOperation), .second = viewOf(bMatrix, bOperation)},
        starts_(launcher, listing.sparse.entries + 1) {
    const Sparse &a = listing.sparse, &b = listing.second, &c = given(cMatrix).view;
    for (const Sparse* matrix : {&a, &b, &c}) {
      if (!matrix->isCompressed || matrix->isByColumns) refuse("SpGEMM of matrices that are transposed or not CSR");
    }
    require(a.rows == c.rows && a.columns == b.rows && b.columns == c.columns);
    refuseBatches({aMatrix->batches, bMatrix->batches, cMatrix->batches});
    requireKeysFit(c.rows, c.columns);
    launcher.requireTypes({a.values, b.values}, c.values);
    listing.starts = starts_.address();
    launcher.arrange("countProducts", a.entries, &listing);
    listing.count = scan(launcher, listing.starts, a.entries);
  }

  Listing listing;

 private:
  Sizes starts_;
};

// A step that gets no buffer only says how large one must be.
bool isQuery(Progress progress, size_t* bytes, Address buffer) {
  require(progress && bytes);
  if (!buffer) *bytes = kTokenBytes;
  return !buffer;
}

void estimateWork(Handle handle, Operation aOperation, Operation bOperation, const void*, SpMat a, SpMat b, const void*,
                  SpMat c, Type type, int, Progress progress, size_t* bytes, Address buffer) {
  const Launcher launcher(handle, type);
  if (!isQuery(progress, bytes, buffer))
    progress->products = Expansion(launcher, aOperation, bOperation, a, b, c).listing.count;
}

void estimateMemory(Handle handle, Operation, Operation, const void*, SpMat, SpMat, const void*, SpMat, Type, int,
                    Progress progress, float, size_t* bytes, Address buffer, size_t* computeBytes) {
  use(handle);
  if (!isQuery(progress, bytes, buffer)) given(computeBytes) = kTokenBytes;
}

void getProductCount(Progress progress, Size* products) { given(products) = given(progress).products; }

void computeProduct(Handle handle, Operation aOperation, Operation bOperation, const void* alpha, SpMat a, SpMat b,
                    const void* betaPointer, SpMat c, Type type, int, Progress progress, size_t* bytes,
                    Address buffer) {
  const Launcher launcher(handle, type);
  if (isQuery(progress, bytes, buffer)) return;
  Expansion expansion(launcher, aOperation, bOperation, a, b, c);
  expansion.listing.factor = launcher.scalarAt(alpha);
  const Scalar beta = launcher.fetchScalar(betaPointer);
  const bool addsC = !isKnownZero(beta) && c->view.values.base;
  Terms terms(launcher, expansion.listing.count + (addsC ? c->view.entries : 0));
  terms.addProducts(expansion.listing);
  if (addsC) terms.add(viewOf(c), beta);
  c->view.entries = progress->result.emplace(terms.combine(c->view.values)).entries;
}

void copyResult(Handle handle, Operation, Operation, const void*, SpMat, SpMat, const void*, SpMat c, Type, int,
                Progress progress) {
  const std::optional<Combined>& result = given(progress).result;
  const Sparse source = viewOf(c);
  if (!result || result->entries != source.entries || result->valueBytes != source.values.bytes)
    throw Cause::InvalidValue;
  result->copyTo(Launcher(handle), c->view);
}

Combined sumOf(const Launcher& launcher, const Sparse& a, const Scalar& alpha, const Sparse& b, const Scalar& beta) {
  Terms terms(launcher, a.entries + b.entries);
  terms.add(a, alpha);
  terms.add(b, beta);
  return terms.combine(a.values);
}

// The count is on the host or the device, as the handle's mode says.
void countSum(Handle handle, int rows, int columns, cusparseMatDescr_t aKind, int aEntries, Address aOffsets,
              Address aIndices, cusparseMatDescr_t bKind, int bEntries, Address bOffsets, Address bIndices,
              cusparseMatDescr_t cKind, Address cOffsets, int* entries) {
  const Launcher launcher(handle);
  const Values ones = valuesAt(0, CUDA_R_32F);
  Sparse c = csrOf(cKind, rows, columns, 0, cOffsets, 0);
  const Combined sum = sumOf(launcher, csrOf(aKind, rows, columns, aEntries, aOffsets, aIndices, ones), {},
                             csrOf(bKind, rows, columns, bEntries, bOffsets, bIndices, ones), {});
  c.entries = sum.entries;
  sum.copyTo(launcher, c);
  if (entries && launcher.hasScalarsOnHost()) *entries = static_cast<int>(sum.entries);
  if (entries && !launcher.hasScalarsOnHost())
    check(cuMemsetD32Async(reinterpret_cast<Address>(entries), sum.entries, 1, launcher.stream()));
}

template <Type type>
void add(Handle handle, int rows, int columns, const void* alpha, cusparseMatDescr_t aKind, int aEntries,
         Address aValues, Address aOffsets, Address aIndices, const void* beta, cusparseMatDescr_t bKind, int bEntries,
         Address bValues, Address bOffsets, Address bIndices, cusparseMatDescr_t cKind, Address cValues,
         Address cOffsets, Address cIndices) {
  const Launcher launcher(handle, type);
  require((aValues || !aEntries) && (bValues || !bEntries) && (cValues || (!aEntries && !bEntries)));
  const Combined sum = sumOf(
      launcher, csrOf(aKind, rows, columns, aEntries, aOffsets, aIndices, valuesAt(aValues, type)),
      launcher.scalarAt(alpha), csrOf(bKind, rows, columns, bEntries, bOffsets, bIndices, valuesAt(bValues, type)),
      launcher.scalarAt(beta));
  require(sum.entries < INT32_MAX, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
  sum.copyTo(launcher,
             csrOf(cKind, rows, columns, static_cast<int>(sum.entries), cOffsets, cIndices, valuesAt(cValues, type)));
}

using SumQuery = Query<int, int, void*, cusparseMatDescr_t, int, Address, Address, Address, void*, cusparseMatDescr_t,
                       int, Address, Address, Address, cusparseMatDescr_t, Address, Address, Address>;

}  // namespace

FERRY_CALL(SpGEMM_createDescr, createEmpty<cusparseSpGEMMDescr>)
FERRY_CALL(SpGEMM_destroyDescr, destroy<cusparseSpGEMMDescr>)
FERRY_CALL(SpGEMM_workEstimation, estimateWork)
FERRY_CALL(SpGEMM_estimateMemory, estimateMemory)
FERRY_CALL(SpGEMM_getNumProducts, getProductCount)
FERRY_CALL(SpGEMM_compute, computeProduct)
FERRY_CALL(SpGEMM_copy, copyResult)

#define FERRY_SUM(letter, type) \
  FERRY_CALL(letter##csrgeam2, add<type>) FERRY_CALL(letter##csrgeam2_bufferSizeExt, SumQuery::bytes)
FERRY_SUM(S, CUDA_R_32F)
FERRY_SUM(D, CUDA_R_64F)
FERRY_SUM(C, CUDA_C_32F)
FERRY_SUM(Z, CUDA_C_64F)
FERRY_CALL(Xcsrgeam2Nnz, countSum)

}  // namespace ferry::cusparse
