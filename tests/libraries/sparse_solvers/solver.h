// cuSOLVER's sparse handle, and matrices in the memory that a call wants.
#pragma once

#include <list>
#include <numeric>

#include "libraries/cusolver/types.h"
#include "tests/libraries/cusparse/matrices.h"

extern "C" {
cusolverStatus_t cusolverSpCreate(void**);
cusolverStatus_t cusolverSpDestroy(void*);
}

class SparseSolver : public Sparse {
 protected:
  static constexpr int kOrder = 37;

  struct Csr {
    int rows, columns, entries;
    void *values, *starts, *indices;
  };

  void SetUp() override {
    Sparse::SetUp();
    ASSERT_OK(cusolverSpCreate(&solver));
    ASSERT_OK(call("cusparseCreateMatDescr", &descriptor));
  }

  void TearDown() override {
    EXPECT_OK(call("cusparseDestroyMatDescr", descriptor));
    EXPECT_OK(cusolverSpDestroy(solver));
    Sparse::TearDown();
  }

  // `place` ends the routine's name.
  int runSp(const std::string& routine, auto... arguments) {
    return call("cusolverSp" + routine + place, solver, arguments...);
  }

  // Passes a real number by value, in the type's precision.
  int withReal(double number, const auto& body) const {
    return isWide ? body(number) : body(static_cast<float>(number));
  }

  // A copy in that place, which lasts as long as the test.
  template <class Element>
  void* placed(const std::vector<Element>& values) {
    const auto* first = reinterpret_cast<const char*>(values.data());
    std::vector<char>& copy = onHost_.emplace_back(first, first + values.size() * sizeof(Element));
    return place.empty() ? onDevice_.emplace_back(copy).get() : copy.data();
  }

  void* placedColumn(const HostMatrix& column) { return placed(encode(corner(column, column.rows, 1).values, type)); }

  Csr placedMatrix(const HostMatrix& a, cusparseIndexBase_t base = {}) {
    const Arrays arrays(a, {.base = base});
    EXPECT_OK(call("cusparseSetMatIndexBase", descriptor, base));
    return {a.rows,
            a.columns,
            arrays.count(),
            placed(encode(arrays.values, type)),
            placed(arrays.outer),
            placed(arrays.inner)};
  }

  HostMatrix columnAt(const void* source, int rows) const {
    std::vector<char> copy = encode(Numbers(rows), type);
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_OK(cudaMemcpy(copy.data(), source, copy.size(), cudaMemcpyDefault));
    return {rows, 1, rows, decode(copy, type)};
  }

  // Its large entries are off the diagonal, so LU must exchange rows.
  HostMatrix general(int rows = kOrder) {
    return sparse(rows, kOrder, 12) +
           tabulate(rows, kOrder, [](int i, int j) { return i == (j + 5) % kOrder ? 30 : 0; });
  }

  HostMatrix positiveDefinite() {
    const HostMatrix a = sparse(kOrder, kOrder, 12);
    return a + after(C, a) + 60.0 * identity(kOrder);
  }

  static std::vector<int> counting(int count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }

  static HostMatrix permuted(const HostMatrix& a, const std::vector<int>& p, const std::vector<int>& q) {
    return tabulate(a.rows, a.columns, [&](int i, int j) { return a(p[i], q[j], N); });
  }

  void *solver = nullptr, *descriptor = nullptr;
  std::string place = "Host";

 private:
  std::list<std::vector<char>> onHost_;
  std::list<DeviceArray<char>> onDevice_;
};
