// Matrices of any of BLAS's four types, their algebra on the host, and calls by name.
#pragma once

#include <dlfcn.h>

#include <functional>

#include "tests/libraries/blas_model.h"

// Its arguments must have the very types that the manual gives.
template <class... Arguments>
int call(const std::string& name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name.c_str()));
  return function ? function(arguments...) : -1;
}

inline HostMatrix tabulate(int rows, int columns, const std::function<Number(int, int)>& element, int padding = 0) {
  HostMatrix matrix{rows, columns, std::max(rows + padding, 1), Numbers(std::max((rows + padding) * columns, 1), 77)};
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) matrix(i, j) = element(i, j);
  }
  return matrix;
}

inline HostMatrix identity(int order) {
  return tabulate(order, order, [](int i, int j) { return i == j; });
}

inline HostMatrix after(cublasOperation_t operation, const HostMatrix& a) {
  return tabulate(operation == N ? a.rows : a.columns, operation == N ? a.columns : a.rows,
                  [&](int i, int j) { return a(i, j, operation); });
}

inline HostMatrix corner(const HostMatrix& a, int rows, int columns) {
  return tabulate(rows, columns, [&](int i, int j) { return a(i, j, N); });
}

// Zero but for so many diagonals below and above the main one.
inline HostMatrix banded(const HostMatrix& a, int below, int above, bool hasUnitDiagonal = false) {
  return tabulate(a.rows, a.columns, [&](int i, int j) {
    return i == j && hasUnitDiagonal ? 1 : i - j <= below && j - i <= above ? a(i, j, N) : 0;
  });
}

inline HostMatrix triangle(const HostMatrix& a, cublasFillMode_t fill, bool hasUnitDiagonal = false) {
  return fill == CUBLAS_FILL_MODE_LOWER ? banded(a, a.rows, 0, hasUnitDiagonal)
                                        : banded(a, 0, a.columns, hasUnitDiagonal);
}

// One triangle of `a`, and the rest of `other`, with its padding.
inline HostMatrix overlaid(HostMatrix other, const HostMatrix& a, cublasFillMode_t fill) {
  for (int j = 0; j < a.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      if (fill == CUBLAS_FILL_MODE_LOWER ? i >= j : i <= j) other(i, j) = a(i, j, N);
    }
  }
  return other;
}

inline HostMatrix operator*(const HostMatrix& a, const HostMatrix& b) {
  return tabulate(a.rows, b.columns, [&](int i, int j) {
    Number sum;
    for (int k = 0; k < a.columns; ++k) sum += a(i, k, N) * b(k, j, N);
    return sum;
  });
}

inline HostMatrix operator*(Number factor, const HostMatrix& a) {
  return tabulate(a.rows, a.columns, [&](int i, int j) { return factor * a(i, j, N); });
}

inline HostMatrix operator+(const HostMatrix& a, const HostMatrix& b) {
  return tabulate(a.rows, a.columns, [&](int i, int j) { return a(i, j, N) + b(i, j, N); });
}

// A matrix, or a batch of them side by side, with its image on the device.
struct Mirrored {
  Mirrored(const HostMatrix& host, cudaDataType type) : shape(host), lead(host.lead), device(host.values, type) {}

  void* get() const { return device.bytes.get(); }

  HostMatrix read(int member = 0, int members = 1) const {
    const Numbers all = decode(device.bytes.read(), device.type);
    const size_t length = all.size() / members;
    for (size_t i = 0; i < all.size(); ++i) {
      if (static_cast<int>(i % lead) >= shape.rows) EXPECT_EQ(all[i], shape.values[i]) << "in the padding";
    }
    return {shape.rows, shape.columns / members, lead, {&all[member * length], &all[member * length] + length}};
  }

  std::vector<void*> pointers(int members) const {
    std::vector<void*> starts(members);
    for (int i = 0; i < members; ++i)
      starts[i] = device.bytes.get() + i * encode(shape.values, device.type).size() / members;
    return starts;
  }

  HostMatrix shape;
  int lead;
  OnDevice device;
};

class OfEachType : public testing::TestWithParam<cudaDataType> {
 protected:
  const cudaDataType type = GetParam();
  const bool isWide = type == CUDA_R_64F || type == CUDA_C_64F;
  const cudaDataType real = isWide ? CUDA_R_64F : CUDA_R_32F;
  const std::string letter = isComplex(type) ? isWide ? "Z" : "C" : isWide ? "D" : "S";
  const Number alpha{2, isComplex(type) ? -1.0 : 0}, beta{-0.5, isComplex(type) ? 1.0 : 0};

  HostMatrix random(int rows, int columns, int padding = 3) {
    const auto part = [&] { return static_cast<int>(generator() % 2049) / 1024.0 - 1; };
    return tabulate(rows, columns, [&](int, int) { return Number{part(), isComplex(type) ? part() : 0}; }, padding);
  }

  // Its triangles are well conditioned too, even with a unit diagonal.
  HostMatrix dominant(int order, int padding = 3) {
    const HostMatrix noise = random(order, order);
    return tabulate(
        order, order, [&](int i, int j) { return i == j ? noise(i, j, N) + 3.0 : noise(i, j, N) / (1.0 * order); },
        padding);
  }

  // Within rounding errors, beside the largest element.
  testing::AssertionResult near(const HostMatrix& got, const HostMatrix& wanted) const {
    if (got.rows != wanted.rows || got.columns != wanted.columns) return testing::AssertionFailure() << "other sides";
    double largest = 0;
    for (int k = 0; k < got.rows * got.columns; ++k)
      largest = std::max(largest, abs(wanted(k % got.rows, k / got.rows, N)));
    for (int k = 0; k < got.rows * got.columns; ++k) {
      const int i = k % got.rows, j = k / got.rows;
      if (!(abs(got(i, j, N) - wanted(i, j, N)) <= (isWide ? 1e-12 : 2e-4) * largest))
        return testing::AssertionFailure()
               << "at " << i << ", " << j << ": " << got(i, j, N) << ", not " << wanted(i, j, N);
    }
    return testing::AssertionSuccess();
  }

  std::mt19937 generator{1u + testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle)};
};

inline std::string nameOfType(const testing::TestParamInfo<cudaDataType>& info) {
  return std::array{"f32", "f64", "c32", "c64"}[info.index];
}

#define FOR_EACH_TYPE(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F), nameOfType)

constexpr cublasFillMode_t kFills[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
constexpr cublasSideMode_t kSides[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};
