// Sparse and dense matrices on the device, with cuSPARSE's descriptors.
#pragma once

#include <list>
#include <optional>

#include "libraries/cusparse/types.h"
#include "tests/libraries/algebra_model.h"

extern "C" {
cusparseStatus_t cusparseCreate(cusparseHandle_t*);
cusparseStatus_t cusparseDestroy(cusparseHandle_t);
}

constexpr cusparseFormat_t kCsr = CUSPARSE_FORMAT_CSR, kCsc = CUSPARSE_FORMAT_CSC, kCoo = CUSPARSE_FORMAT_COO;

struct Form {
  cusparseFormat_t format = kCsr;
  cusparseIndexType_t indexType = CUSPARSE_INDEX_32I;
  cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
};

constexpr Form kForms[] = {{kCsr},
                           {kCsc},
                           {kCoo},
                           {kCsr, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ONE},
                           {kCoo, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ONE}};

// The arrays that hold a matrix's nonzeros.
struct Arrays {
  Arrays(const HostMatrix& matrix, Form form) {
    const HostMatrix a = after(form.format == kCsc ? T : N, matrix);
    for (int i = 0; i <= a.rows; ++i) {
      if (form.format != kCoo) outer.push_back(static_cast<int>(values.size()) + form.base);
      for (int j = 0; j < a.columns && i < a.rows; ++j) {
        if (a(i, j, N) == 0.0) continue;
        if (form.format == kCoo) outer.push_back(i + form.base);
        inner.push_back(j + form.base);
        values.push_back(a(i, j, N));
      }
    }
  }

  int count() const { return static_cast<int>(values.size()); }
  HostMatrix column() const { return {count(), 1, count(), values}; }

  std::vector<int> outer, inner;
  Numbers values;
};

class SparseMatrix {
 public:
  // A blank one has only room for the matrix, and a descriptor of no entries.
  SparseMatrix(const HostMatrix& matrix, cudaDataType type, Form form = {}, bool isBlank = false)
      : form(form),
        arrays(matrix, form),
        outer(words(arrays.outer, isBlank)),
        inner(words(arrays.inner, isBlank)),
        values(Number(!isBlank) * arrays.column(), type) {
    const int64_t rows = matrix.rows, columns = matrix.columns, count = isBlank ? 0 : arrays.count();
    const auto create = [&](const char* name, auto... indexTypes) {
      const auto unlessBlank = [&](void* array) { return isBlank ? nullptr : array; };
      EXPECT_OK(call(name, &descriptor, rows, columns, count,
                     form.format == kCoo ? unlessBlank(outer.get()) : outer.get(), unlessBlank(inner.get()),
                     unlessBlank(values.get()), indexTypes..., form.base, type));
    };
    form.format == kCoo
        ? create("cusparseCreateCoo", form.indexType)
        : create(form.format == kCsr ? "cusparseCreateCsr" : "cusparseCreateCsc", form.indexType, form.indexType);
  }
  SparseMatrix(const SparseMatrix&) = delete;
  ~SparseMatrix() { EXPECT_OK(call("cusparseDestroySpMat", descriptor)); }

  // Once a call has counted a blank one's entries.
  void attachArrays() const {
    int64_t rows = 0, columns = 0, count = 0;
    ASSERT_OK(call("cusparseSpMatGetSize", descriptor, &rows, &columns, &count));
    ASSERT_EQ(count, arrays.count());
    const std::string name = form.format == kCsr ? "Csr" : form.format == kCsc ? "Csc" : "Coo";
    ASSERT_OK(call("cusparse" + name + "SetPointers", descriptor, outer.get(), inner.get(), values.get()));
  }

  bool hasItsIndices() const { return outer.read() == words(arrays.outer) && inner.read() == words(arrays.inner); }

  const Form form;
  const Arrays arrays;
  const DeviceArray<int> outer, inner;
  const Mirrored values;
  cusparseSpMatDescr_t descriptor = nullptr;

 private:
  std::vector<int> words(const std::vector<int>& indices, bool isBlank = false) const {
    const size_t step = form.indexType == CUSPARSE_INDEX_64I ? 2 : 1;
    std::vector<int> result(indices.size() * step);
    for (size_t i = 0; i < indices.size() && !isBlank; ++i) result[i * step] = indices[i];
    return result;
  }
};

class DenseMatrix {
 public:
  // With no order, it is a vector.
  DenseMatrix(const HostMatrix& matrix, cudaDataType type, std::optional<cusparseOrder_t> order = {})
      : turn_(order == CUSPARSE_ORDER_ROW ? T : N),
        isVector_(!order),
        stored(tabulate(
                   after(turn_, matrix).rows, after(turn_, matrix).columns,
                   [&](int i, int j) { return matrix(i, j, turn_); }, 2),
               type) {
    const int64_t rows = matrix.rows, columns = matrix.columns;
    EXPECT_OK(order ? call("cusparseCreateDnMat", &descriptor, rows, columns, int64_t{stored.lead}, stored.get(), type,
                           *order)
                    : call("cusparseCreateDnVec", &descriptor, rows, stored.get(), type));
  }
  DenseMatrix(const DenseMatrix&) = delete;
  ~DenseMatrix() { EXPECT_OK(call(isVector_ ? "cusparseDestroyDnVec" : "cusparseDestroyDnMat", descriptor)); }

  HostMatrix read() const { return after(turn_, stored.read()); }

 private:
  cublasOperation_t turn_;
  bool isVector_;

 public:
  const Mirrored stored;
  cusparseDnMatDescr_t descriptor = nullptr;
};

class Sparse : public OfEachType {
 protected:
  static constexpr cusparseOrder_t kOrders[] = {CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW};

  void SetUp() override { ASSERT_OK(cusparseCreate(&handle)); }
  void TearDown() override { EXPECT_OK(cusparseDestroy(handle)); }

  int run(const std::string& name, auto... arguments) { return call("cusparse" + name, handle, arguments...); }

  // The query has the call's arguments.
  int runWithBuffer(const std::string& name, const std::string& step, auto... arguments) {
    if (const int status = run(name + "_bufferSize", arguments..., &bytes)) return status;
    return run(name + step, arguments..., buffer());
  }

  // Of `bytes`. It lasts as long as the test.
  void* buffer() { return buffers_.emplace_back(std::vector<char>(bytes + 1, 'x')).get(); }

  // One row is empty, and one is full.
  HostMatrix sparse(int rows, int columns, unsigned oneIn = 5) {
    const HostMatrix dense = random(rows, columns);
    return tabulate(rows, columns, [&](int i, int j) {
      return i == 2 || (i != 1 && generator() % oneIn == 0) ? dense(i, j, N) + 2.0 : 0;
    });
  }

  // cuSPARSE's have the values of cuBLAS's. It has no adjoint of a real matrix.
  std::vector<cublasOperation_t> operations() const {
    return isComplex(type) ? std::vector{N, T, C} : std::vector{N, T};
  }

  cusparseHandle_t handle = nullptr;
  size_t bytes = 0;
  const HostScalar alphaOnHost{alpha, type}, betaOnHost{beta, type}, zero{0, type};

 private:
  std::list<DeviceArray<char>> buffers_;
};
