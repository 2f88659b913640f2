// cuSPARSE's products and solves, against dense ones on the host.
#include "tests/libraries/cusparse/matrices.h"

namespace {

class SparseProducts : public Sparse {};
FOR_EACH_TYPE(SparseProducts);

TEST_P(SparseProducts, TimesVector) {
  for (Form form : kForms) {
    for (cublasOperation_t operation : operations()) {
      const HostMatrix whole = sparse(70, 150, 1 + form.format * 4), used = after(operation, whole);
      const HostMatrix x = random(used.columns, 1), y = random(used.rows, 1);
      const SparseMatrix a(whole, type, form);
      const DenseMatrix from(x, type), to(y, type);
      const cusparseSpMVAlg_t algorithm =
          form.format == kCoo && form.base ? CUSPARSE_SPMV_COO_ALG2 : CUSPARSE_SPMV_ALG_DEFAULT;
      ASSERT_OK(runWithBuffer("SpMV", "", operation, alphaOnHost.get(), a.descriptor, from.descriptor, betaOnHost.get(),
                              to.descriptor, type, algorithm));
      EXPECT_TRUE(near(to.read(), alpha * (used * x) + beta * y)) << form.format << operation;
    }
  }
}

TEST_P(SparseProducts, TimesMatrix) {
  for (Form form : kForms) {
    for (cublasOperation_t operation : operations()) {
      const cusparseOrder_t order = kOrders[generator() % 2];
      const cublasOperation_t turn = operations()[generator() % 2];
      const HostMatrix whole = sparse(30, 45), used = after(operation, whole), x = random(used.columns, 7),
                       y = random(used.rows, 7);
      const SparseMatrix a(whole, type, form);
      const DenseMatrix b(after(turn, x), type, order), c(y, type, order);
      ASSERT_OK(runWithBuffer("SpMM", "", operation, turn, alphaOnHost.get(), a.descriptor, b.descriptor,
                              betaOnHost.get(), c.descriptor, type, 0));
      EXPECT_TRUE(near(c.read(), alpha * (used * x) + beta * y)) << form.format << operation;
    }
  }
}

TEST_P(SparseProducts, ZeroOnTheDeviceClearsNans) {
  const HostMatrix whole = sparse(9, 9), x = random(9, 1);
  const OnDevice factors({alpha}, type), nothing({0}, type);
  ASSERT_OK(run("SetPointerMode", CUSPARSE_POINTER_MODE_DEVICE));
  for (const HostMatrix& matrix : {whole, 0.0 * whole}) {
    const SparseMatrix a(matrix, type);
    const DenseMatrix from(x, type), to(NAN * x, type);
    ASSERT_OK(runWithBuffer("SpMV", "", N, factors.get(), a.descriptor, from.descriptor, nothing.get(), to.descriptor,
                            type, 0));
    EXPECT_TRUE(near(to.read(), alpha * (matrix * x)));
  }
}

TEST_P(SparseProducts, OneMatrixTimesABatch) {
  const int64_t rows = 8, depth = 10, columns = 3;
  const HostMatrix whole = sparse(rows, depth);
  const SparseMatrix a(whole, type);
  const Mirrored b(random(depth, 2 * columns, 0), type), c(random(rows, 2 * columns, 0), type);
  cusparseDnMatDescr_t batches[2];
  for (auto [descriptor, matrix] : {std::pair(batches, &b), {batches + 1, &c}}) {
    const int64_t lead = matrix->lead;
    ASSERT_OK(call("cusparseCreateDnMat", descriptor, lead, columns, lead, matrix->get(), type, CUSPARSE_ORDER_COL));
    ASSERT_OK(call("cusparseDnMatSetStridedBatch", *descriptor, 2, lead * columns));
  }
  ASSERT_OK(call("cusparseCsrSetStridedBatch", a.descriptor, 2, int64_t{0}, int64_t{0}));
  ASSERT_OK(
      runWithBuffer("SpMM", "", N, N, alphaOnHost.get(), a.descriptor, batches[0], zero.get(), batches[1], type, 0));
  EXPECT_TRUE(near(c.read(), alpha * (whole * b.shape)));
  for (cusparseDnMatDescr_t descriptor : batches) EXPECT_OK(call("cusparseDestroyDnMat", descriptor));
}

TEST_P(SparseProducts, Sampled) {
  for (cusparseOrder_t order : kOrders) {
    const HostMatrix pattern = sparse(20, 25), left = random(20, 37), right = random(37, 25);
    const HostMatrix full = alpha * (left * right) + beta * pattern;
    const SparseMatrix c(pattern, type);
    const DenseMatrix a(left, type, order), b(after(T, right), type, order);
    ASSERT_OK(runWithBuffer("SDDMM", "", N, T, alphaOnHost.get(), a.descriptor, b.descriptor, betaOnHost.get(),
                            c.descriptor, type, 0));
    const HostMatrix wanted =
        tabulate(20, 25, [&](int i, int j) { return pattern(i, j, N) == 0.0 ? 0 : full(i, j, N); });
    EXPECT_TRUE(near(c.values.read(), Arrays(wanted, {}).column()));
  }
}

TEST_P(SparseProducts, TimesSparse) {
  const HostMatrix left = sparse(40, 30, 9), right = sparse(30, 50, 9);
  const SparseMatrix a(left, type), b(right, type), c(alpha * (left * right), type, {}, true);
  cusparseSpGEMMDescr_t progress = nullptr;
  ASSERT_OK(call("cusparseSpGEMM_createDescr", &progress));
  const auto step = [&](const std::string& name, auto... rest) {
    return run("SpGEMM_" + name, N, N, alphaOnHost.get(), a.descriptor, b.descriptor, zero.get(), c.descriptor, type, 0,
               progress, rest...);
  };
  for (const char* name : {"workEstimation", "compute"}) {
    ASSERT_OK(step(name, &bytes, nullptr));
    ASSERT_OK(step(name, &bytes, buffer()));
  }
  ASSERT_NO_FATAL_FAILURE(c.attachArrays());
  ASSERT_OK(step("copy"));
  EXPECT_TRUE(c.hasItsIndices());
  EXPECT_TRUE(near(c.values.read(), c.arrays.column()));
  EXPECT_OK(call("cusparseSpGEMM_destroyDescr", progress));
}

// C's entries count only if beta is not zero, wherever that is.
TEST_P(SparseProducts, FerryAddsToAnyC) {
  const HostMatrix left = sparse(8, 8), old = sparse(8, 8);
  ASSERT_OK(run("SetPointerMode", CUSPARSE_POINTER_MODE_DEVICE));
  for (Number factor : {Number{}, beta}) {
    const OnDevice first({alpha}, type), second({factor}, type);
    const SparseMatrix a(left, type), c(old, type), sum(alpha * (left * left) + factor * old, type, {}, true);
    cusparseSpGEMMDescr_t progress = nullptr;
    ASSERT_OK(call("cusparseSpGEMM_createDescr", &progress));
    const auto step = [&](const std::string& name, auto... rest) {
      return run(name, N, N, first.get(), a.descriptor, a.descriptor, second.get(), c.descriptor, type, 0, progress,
                 rest...);
    };
    ASSERT_OK(step("SpGEMM_compute", &bytes, buffer()));
    ASSERT_OK(call("cusparseCsrSetPointers", c.descriptor, sum.outer.get(), sum.inner.get(), sum.values.get()));
    ASSERT_OK(step("SpGEMM_copy"));
    EXPECT_TRUE(sum.hasItsIndices());
    EXPECT_TRUE(near(sum.values.read(), sum.arrays.column()));
    EXPECT_OK(call("cusparseSpGEMM_destroyDescr", progress));
  }
}

TEST_P(SparseProducts, PlusSparse) {
  const int m = 20, n = 30;
  const HostMatrix left = sparse(m, n), right = 0.1 * sparse(m, n);
  const SparseMatrix a(left, type), b(right, type), c(alpha * left + beta * right, type, {}, true);
  cusparseMatDescr_t kind = nullptr;
  ASSERT_OK(call("cusparseCreateMatDescr", &kind));
  const auto add = [&](const std::string& name, auto last) {
    return run(letter + name, m, n, alphaOnHost.get(), kind, a.arrays.count(), a.values.get(), a.outer.get(),
               a.inner.get(), betaOnHost.get(), kind, b.arrays.count(), b.values.get(), b.outer.get(), b.inner.get(),
               kind, c.values.get(), c.outer.get(), c.inner.get(), last);
  };
  ASSERT_OK(add("csrgeam2_bufferSizeExt", &bytes));
  void* work = buffer();
  int count = 0;
  ASSERT_OK(run("Xcsrgeam2Nnz", m, n, kind, a.arrays.count(), a.outer.get(), a.inner.get(), kind, b.arrays.count(),
                b.outer.get(), b.inner.get(), kind, c.outer.get(), &count, work));
  ASSERT_EQ(count, c.arrays.count());
  ASSERT_OK(add("csrgeam2", work));
  EXPECT_TRUE(c.hasItsIndices());
  EXPECT_TRUE(near(c.values.read(), c.arrays.column()));
  EXPECT_OK(call("cusparseDestroyMatDescr", kind));
}

class SparseSolves : public Sparse {
 protected:
  void check(const HostMatrix& whole, Form form, cublasFillMode_t fill, int isUnit, cublasOperation_t operation,
             int columns) {
    const SparseMatrix a(whole, type, form);
    ASSERT_OK(call("cusparseSpMatSetAttribute", a.descriptor, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    ASSERT_OK(call("cusparseSpMatSetAttribute", a.descriptor, CUSPARSE_SPMAT_DIAG_TYPE, &isUnit, sizeof isUnit));
    const std::optional order = columns > 1 ? std::optional(kOrders[isUnit]) : std::nullopt;
    const HostMatrix given = random(whole.rows, columns);
    const DenseMatrix b(given, type, order), x(random(whole.rows, columns), type, order);
    const auto solve = [&](const std::string& name, auto... operations) {
      cusparseSpSMDescr_t analysis = nullptr;
      ASSERT_OK(call("cusparse" + name + "_createDescr", &analysis));
      ASSERT_OK(runWithBuffer(name, "_analysis", operations..., alphaOnHost.get(), a.descriptor, b.descriptor,
                              x.descriptor, type, 0, analysis));
      ASSERT_OK(run(name + "_solve", operations..., alphaOnHost.get(), a.descriptor, b.descriptor, x.descriptor, type,
                    0, analysis));
      EXPECT_TRUE(near(after(operation, triangle(whole, fill, isUnit)) * x.read(), alpha * given))
          << name << form.format << fill << operation;
      EXPECT_OK(call("cusparse" + name + "_destroyDescr", analysis));
    };
    order ? solve("SpSM", operation, N) : solve("SpSV", operation);
  }
};
FOR_EACH_TYPE(SparseSolves);

TEST_P(SparseSolves, EachForm) {
  for (int k = 0; k < 8; ++k) {
    for (cublasOperation_t operation : operations())
      check(0.02 * sparse(40, 40) + alpha * identity(40), kForms[k % 3 ? 0 : 4], kFills[k % 2], k / 2 % 2, operation,
            k / 4 ? 3 : 1);
  }
}

// One row, then more than a block takes, then a chain.
TEST_P(SparseSolves, WideAndNarrowLevels) {
  const int n = 1100;
  check(tabulate(n, n, [](int i, int j) { return i == j                                 ? 2
                                                 : j == 0 || (i > n - 20 && j == i - 1) ? 0.5
                                                                                        : 0; }), {},
        kFills[0], 0, N, 1);
}

TEST_P(SparseProducts, RefuseSidesThatDiffer) {
  const SparseMatrix a(sparse(5, 6), type);
  const DenseMatrix x(random(5, 1), type);
  EXPECT_EQ(runWithBuffer("SpMV", "", N, zero.get(), a.descriptor, x.descriptor, zero.get(), x.descriptor, type, 0),
            CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT_EQ(runWithBuffer("SpMV", "", N, zero.get(), nullptr, x.descriptor, zero.get(), x.descriptor, type, 0),
            CUSPARSE_STATUS_INVALID_VALUE);
  cusparseDnMatDescr_t none = nullptr;
  EXPECT_EQ(call("cusparseCreateDnVec", &none, int64_t{-1}, x.stored.get(), type), CUSPARSE_STATUS_INVALID_VALUE);
}

// Small whole numbers are exact in each of these types.
class NarrowProducts : public Sparse {};
INSTANTIATE_TEST_SUITE_P(, NarrowProducts, testing::Values(CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I));

TEST_P(NarrowProducts, FerryTakesFactorsOfThatType) {
  const HostMatrix whole = identity(3), x = tabulate(3, 1, [](int i, int) { return i + 1; });
  const OnDevice factors({3}, type);
  const SparseMatrix a(whole, type);
  const DenseMatrix from(x, type), to(x, type);
  ASSERT_OK(run("SetPointerMode", CUSPARSE_POINTER_MODE_DEVICE));
  EXPECT_EQ(
      runWithBuffer("SpMV", "", N, factors.get(), a.descriptor, from.descriptor, factors.get(), to.descriptor, type, 0),
      type == CUDA_R_8I ? CUSPARSE_STATUS_NOT_SUPPORTED : CUSPARSE_STATUS_SUCCESS);
  EXPECT_TRUE(near(to.read(), type == CUDA_R_8I ? x : 6.0 * x));
}

TEST_P(NarrowProducts, ComputeInF32) {
  const HostMatrix whole = tabulate(12, 12, [](int i, int j) { return (i * j + i) % 5 - 2; }), x = corner(whole, 12, 1);
  const HostScalar one(1, CUDA_R_32F), none(0, CUDA_R_32F);
  for (Form form : {Form{kCsr}, Form{kCoo}}) {
    const SparseMatrix a(whole, type, form);
    const DenseMatrix from(x, type), to(x, type == CUDA_R_8I ? CUDA_R_32F : type);
    ASSERT_OK(runWithBuffer("SpMV", "", N, one.get(), a.descriptor, from.descriptor, none.get(), to.descriptor,
                            CUDA_R_32F, 0));
    EXPECT_TRUE(near(to.read(), whole * x));
  }
}

}  // namespace
