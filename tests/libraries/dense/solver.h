#pragma once

#include "libraries/cusolver/types.h"
#include "tests/libraries/algebra_model.h"

extern "C" {
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t*);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t);
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t*);
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t);
cusolverStatus_t cusolverDnCreateSyevjInfo(syevjInfo_t*);
cusolverStatus_t cusolverDnDestroySyevjInfo(syevjInfo_t);
cusolverStatus_t cusolverDnCreateGesvdjInfo(gesvdjInfo_t*);
cusolverStatus_t cusolverDnDestroyGesvdjInfo(gesvdjInfo_t);
}

class Solver : public OfEachType {
 protected:
  static constexpr int kBatch = 3;

  void SetUp() override {
    ASSERT_OK(cusolverDnCreate(&solver));
    ASSERT_OK(cusolverDnCreateParams(&params));
    ASSERT_OK(cublasCreate(&blas));
  }

  void TearDown() override {
    EXPECT_OK(cublasDestroy(blas));
    EXPECT_OK(cusolverDnDestroyParams(params));
    EXPECT_OK(cusolverDnDestroy(solver));
  }

  int run(const std::string& routine, auto... arguments) {
    return call("cusolverDn" + letter + routine, solver, arguments...);
  }
  int runX(const std::string& routine, auto... arguments) {
    return call("cusolverDnX" + routine, solver, arguments...);
  }
  int runBlas(const std::string& routine, auto... arguments) {
    return call("cublas" + letter + routine, blas, arguments...);
  }

  // These ask a routine how much workspace it needs, and make that.
  void prepare(const std::string& routine, auto... arguments) {
    ASSERT_OK(run(routine + "_bufferSize", arguments..., &length));
    allocate(length * sizeof(Number));
  }
  void prepareX(const std::string& routine, auto... arguments) {
    ASSERT_OK(runX(routine + "_bufferSize", arguments..., &bytes, &hostBytes));
    allocate(bytes);
    hostWork.resize(hostBytes);
  }
  int runPreparedX(const std::string& routine, auto... arguments) {
    return runX(routine, arguments..., work(), bytes, hostWork.data(), hostBytes, info.get());
  }

  void allocate(size_t size) { work_ = std::make_unique<DeviceArray<char>>(std::vector<char>(size + 1)); }
  void* work() const { return work_->get(); }

  std::string twin(const char* ofReal, const char* ofComplex) const { return isComplex(type) ? ofComplex : ofReal; }
  cublasOperation_t adjoint() const { return isComplex(type) ? C : T; }

  HostMatrix hermitian(int order) {
    const HostMatrix a = random(order, order);
    return a + after(C, a);
  }

  HostMatrix positiveDefinite(int order) {
    const HostMatrix a = dominant(order);
    return a * after(C, a);
  }

  // The other triangle is noise.
  HostMatrix stored(const HostMatrix& a, cublasFillMode_t fill) { return overlaid(random(a.rows, a.columns), a, fill); }

  static HostMatrix sideBySide(const std::vector<HostMatrix>& members) {
    const int columns = members[0].columns;
    return tabulate(
        members[0].rows, columns * static_cast<int>(members.size()),
        [&](int i, int j) { return members[j / columns](i, j % columns, N); }, 2);
  }

  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t params = nullptr;
  cublasHandle_t blas = nullptr;
  const DeviceArray<int> info{std::vector(1, 99)}, infos{std::vector(kBatch, 99)};
  int length = 0;
  size_t bytes = 0, hostBytes = 0;
  std::vector<char> hostWork;

 private:
  std::unique_ptr<DeviceArray<char>> work_;
};
