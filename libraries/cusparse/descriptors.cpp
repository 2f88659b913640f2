// The calls that make, read and change descriptors. Those for constant data are the same.
#include "libraries/cusparse/descriptors.h"

#include <cstring>

namespace ferry::cusparse {
namespace {

using IndexType = cusparseIndexType_t;
using IndexBase = cusparseIndexBase_t;

Indices indicesAt(Address base, IndexType type) {
  if (type == CUSPARSE_INDEX_16U) refuse("CUSPARSE_INDEX_16U");
  require(type == CUSPARSE_INDEX_32I || type == CUSPARSE_INDEX_64I);
  return {base, type == CUSPARSE_INDEX_64I};
}

IndexType typeOf(const Indices& indices) { return indices.isWide ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I; }
cusparseFormat_t formatOf(const Sparse& view) { return !view.isCompressed ? kCoo : view.isByColumns ? kCsc : kCsr; }

Sparse& viewAs(SpMat matrix, cusparseFormat_t format) {
  require(formatOf(given(matrix).view) == format);
  return matrix->view;
}

template <cusparseFormat_t kFormat>
void createSparse(SpMat* matrix, Size rows, Size columns, Size entries, Address outer, Address inner, Address values,
                  IndexType outerType, IndexType innerType, IndexBase base, Type type) {
  require(matrix);
  *matrix = new cusparseSpMatDescr{sparseOf(kFormat, rows, columns, entries, indicesAt(outer, outerType),
                                            indicesAt(inner, innerType), valuesAt(values, type), base),
                                   type};
}

void createCoo(SpMat* matrix, Size rows, Size columns, Size entries, Address outer, Address inner, Address values,
               IndexType indexType, IndexBase base, Type type) {
  createSparse<kCoo>(matrix, rows, columns, entries, outer, inner, values, indexType, indexType, base, type);
}

void createSparseVector(SpMat* vector, Size length, Size entries, Address indices, Address values, IndexType indexType,
                        IndexBase base, Type type) {
  createCoo(vector, 1, length, entries, 0, indices, values, indexType, base, type);
  (*vector)->view = transposed((*vector)->view);
}

void getSize(SpMat matrix, Size* rows, Size* columns, Size* entries) {
  const Sparse& view = given(matrix).view;
  given(rows) = view.rows, given(columns) = view.columns, given(entries) = view.entries;
}

void getFormat(SpMat matrix, cusparseFormat_t* format) { given(format) = formatOf(given(matrix).view); }
void getIndexBase(SpMat matrix, IndexBase* base) { given(base) = static_cast<IndexBase>(given(matrix).view.indexBase); }

template <cusparseFormat_t kFormat>
void getSparse(SpMat matrix, Size* rows, Size* columns, Size* entries, Address* outer, Address* inner, Address* values,
               IndexType* outerType, IndexType* innerType, IndexBase* base, Type* type) {
  const Sparse& view = viewAs(matrix, kFormat);
  getSize(matrix, rows, columns, entries);
  getIndexBase(matrix, base);
  given(outer) = view.outer.base, given(inner) = view.inner.base, given(values) = view.values.base;
  given(outerType) = typeOf(view.outer), given(innerType) = typeOf(view.inner), given(type) = matrix->type;
}

void getCoo(SpMat matrix, Size* rows, Size* columns, Size* entries, Address* outer, Address* inner, Address* values,
            IndexType* indexType, IndexBase* base, Type* type) {
  getSparse<kCoo>(matrix, rows, columns, entries, outer, inner, values, indexType, indexType, base, type);
}

void getSparseVector(SpMat vector, Size* length, Size* entries, Address* indices, Address* values, IndexType* indexType,
                     IndexBase* base, Type* type) {
  Size columns = 0;
  Address outer = 0;
  getCoo(vector, length, &columns, entries, &outer, indices, values, indexType, base, type);
}

template <cusparseFormat_t kFormat>
void setPointers(SpMat matrix, Address outer, Address inner, Address values) {
  Sparse& view = viewAs(matrix, kFormat);
  view.outer.base = outer, view.inner.base = inner, view.values.base = values;
}

template <cusparseFormat_t kFormat>
void setSparseBatch(SpMat matrix, int count, Size outerStride, Size entryStride) {
  Sparse& view = viewAs(matrix, kFormat);
  require(count > 0 && outerStride >= 0 && entryStride >= 0);
  matrix->batches = count, view.outerBatchStride = outerStride, view.entryBatchStride = entryStride;
}

void setCooBatch(SpMat matrix, int count, Size stride) { setSparseBatch<kCoo>(matrix, count, stride, stride); }
void getSparseBatch(SpMat matrix, int* count) { given(count) = given(matrix).batches; }

void* attributeOf(SpMat matrix, cusparseSpMatAttribute_t attribute, const void* data, size_t bytes) {
  require(matrix && data && bytes == sizeof(int));
  if (attribute == CUSPARSE_SPMAT_FILL_MODE) return &matrix->fill;
  require(attribute == CUSPARSE_SPMAT_DIAG_TYPE);
  return &matrix->diagonal;
}

void getAttribute(SpMat matrix, cusparseSpMatAttribute_t attribute, void* data, size_t bytes) {
  std::memcpy(data, attributeOf(matrix, attribute, data, bytes), bytes);
}

void setAttribute(SpMat matrix, cusparseSpMatAttribute_t attribute, const unsigned* data, size_t bytes) {
  void* stored = attributeOf(matrix, attribute, data, bytes);
  require(*data <= 1);
  std::memcpy(stored, data, bytes);
}

void createDense(DnMat* matrix, Size rows, Size columns, Size lead, Address values, Type type, cusparseOrder_t order) {
  const bool isByRows = order == CUSPARSE_ORDER_ROW;
  require(matrix && (isByRows || order == CUSPARSE_ORDER_COL));
  require(rows >= 0 && columns >= 0 && lead >= (isByRows ? columns : rows));
  *matrix = new cusparseDnMatDescr{
      {valuesAt(values, type), rows, columns, isByRows ? lead : 1, isByRows ? 1 : lead}, type, order};
}

void createDenseVector(DnMat* vector, Size length, Address values, Type type) {
  createDense(vector, length, 1, length, values, type, CUSPARSE_ORDER_COL);
}

void getDenseVector(DnMat vector, Size* length, Address* values, Type* type) {
  given(length) = given(vector).view.rows, given(values) = vector->view.values.base, given(type) = vector->type;
}

void getDense(DnMat matrix, Size* rows, Size* columns, Size* lead, Address* values, Type* type,
              cusparseOrder_t* order) {
  getDenseVector(matrix, rows, values, type);
  given(columns) = matrix->view.columns, given(order) = matrix->order;
  given(lead) = matrix->order == CUSPARSE_ORDER_ROW ? matrix->view.rowStride : matrix->view.columnStride;
}

void setDenseBatch(DnMat matrix, int count, Size stride) {
  require(matrix && count > 0 && stride >= 0);
  matrix->batches = count, matrix->view.batchStride = stride;
}

void getDenseBatch(DnMat matrix, int* count, Size* stride) {
  given(count) = given(matrix).batches, given(stride) = matrix->view.batchStride;
}

template <class Descriptor>
void getValues(Descriptor descriptor, Address* values) {
  given(values) = given(descriptor).view.values.base;
}

template <class Descriptor>
void setValues(Descriptor descriptor, Address values) {
  given(descriptor).view.values.base = values;
}

template <class Value, Value cusparseMatDescr::* field, Value kLast>
void setField(cusparseMatDescr_t descriptor, Value value) {
  require(value >= 0 && value <= kLast);
  given(descriptor).*field = value;
}

// It has no status to return.
template <auto field>
int fieldOf(cusparseMatDescr_t descriptor) {
  return descriptor ? descriptor->*field : 0;
}

}  // namespace

#define FERRY_CREATE(name, ...) FERRY_CALL(Create##name, __VA_ARGS__) FERRY_CALL(CreateConst##name, __VA_ARGS__)
#define FERRY_GET(name, ...) FERRY_CALL(name, __VA_ARGS__) FERRY_CALL(Const##name, __VA_ARGS__)
FERRY_CREATE(Csr, createSparse<kCsr>)
FERRY_CREATE(Csc, createSparse<kCsc>)
FERRY_CREATE(Coo, createCoo)
FERRY_CREATE(SpVec, createSparseVector)
FERRY_CREATE(DnMat, createDense)
FERRY_CREATE(DnVec, createDenseVector)
FERRY_GET(CsrGet, getSparse<kCsr>)
FERRY_GET(CscGet, getSparse<kCsc>)
FERRY_GET(CooGet, getCoo)
FERRY_GET(SpVecGet, getSparseVector)
FERRY_GET(DnMatGet, getDense)
FERRY_GET(DnVecGet, getDenseVector)

#define FERRY_DESCRIPTOR(name, Descriptor)           \
  FERRY_CALL(Destroy##name, destroy<Descriptor>)     \
  FERRY_GET(name##GetValues, getValues<Descriptor*>) \
  FERRY_CALL(name##SetValues, setValues<Descriptor*>)
FERRY_DESCRIPTOR(SpMat, cusparseSpMatDescr)
FERRY_DESCRIPTOR(SpVec, cusparseSpMatDescr)
FERRY_DESCRIPTOR(DnMat, cusparseDnMatDescr)
FERRY_DESCRIPTOR(DnVec, cusparseDnMatDescr)

FERRY_CALL(CsrSetPointers, setPointers<kCsr>)
FERRY_CALL(CscSetPointers, setPointers<kCsc>)
FERRY_CALL(CooSetPointers, setPointers<kCoo>)
FERRY_CALL(CsrSetStridedBatch, setSparseBatch<kCsr>)
FERRY_CALL(CooSetStridedBatch, setCooBatch)
FERRY_CALL(SpMatGetStridedBatch, getSparseBatch)
FERRY_CALL(SpMatGetSize, getSize)
FERRY_CALL(SpMatGetFormat, getFormat)
FERRY_CALL(SpMatGetIndexBase, getIndexBase)
FERRY_CALL(SpVecGetIndexBase, getIndexBase)
FERRY_CALL(SpMatGetAttribute, getAttribute)
FERRY_CALL(SpMatSetAttribute, setAttribute)
FERRY_CALL(DnMatSetStridedBatch, setDenseBatch)
FERRY_CALL(DnMatGetStridedBatch, getDenseBatch)

#define FERRY_FIELD(name, field, last)                                               \
  FERRY_CALL(SetMat##name, setField<decltype(last), &cusparseMatDescr::field, last>) \
  FERRY_EXPORT(cusparseGetMat##name, fieldOf<&cusparseMatDescr::field>)
FERRY_CALL(CreateMatDescr, createEmpty<cusparseMatDescr>)
FERRY_CALL(DestroyMatDescr, destroy<cusparseMatDescr>)
FERRY_FIELD(Type, kind, CUSPARSE_MATRIX_TYPE_TRIANGULAR)
FERRY_FIELD(FillMode, fill, CUSPARSE_FILL_MODE_UPPER)
FERRY_FIELD(DiagType, diagonal, CUSPARSE_DIAG_TYPE_UNIT)
FERRY_FIELD(IndexBase, indexBase, CUSPARSE_INDEX_BASE_ONE)

}  // namespace ferry::cusparse
