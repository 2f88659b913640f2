// Matrices of small whole numbers, on which every type's arithmetic is exact, and their images on the device.
#pragma once

#include <cublas_v2.h>

#include <complex>
#include <cstring>
#include <random>

#include "tests/libraries/device_array.h"

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, C = CUBLAS_OP_C;

inline bool isComplex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

inline std::vector<char> encode(const Numbers& numbers, cudaDataType type) {
  std::vector<char> bytes;
  auto add = [&](auto value) {
    bytes.resize(bytes.size() + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  };
  for (Number number : numbers) {
    double re = number.real();
    switch (type) {
      case CUDA_R_16F: add(static_cast<_Float16>(static_cast<float>(re))); break;
      case CUDA_R_16BF: add(static_cast<__bf16>(static_cast<float>(re))); break;
      case CUDA_R_32F: add(static_cast<float>(re)); break;
      case CUDA_R_64F: add(re); break;
      case CUDA_C_32F: add(std::complex<float>(number)); break;
      case CUDA_C_64F: add(number); break;
      case CUDA_R_8I: add(static_cast<int8_t>(re)); break;
      default: add(static_cast<int32_t>(re));
    }
  }
  return bytes;
}

inline Numbers decode(const std::vector<char>& bytes, cudaDataType type) {
  Numbers numbers;
  const char* next = bytes.data();
  auto take = [&](auto value) {
    std::memcpy(&value, next, sizeof value);
    next += sizeof value;
    return value;
  };
  while (next != bytes.data() + bytes.size()) {
    switch (type) {
      case CUDA_R_16F: numbers.emplace_back(static_cast<float>(take(_Float16{}))); break;
      case CUDA_R_16BF: numbers.emplace_back(static_cast<float>(take(__bf16{}))); break;
      case CUDA_R_32F: numbers.emplace_back(take(float{})); break;
      case CUDA_R_64F: numbers.emplace_back(take(double{})); break;
      case CUDA_C_32F: numbers.emplace_back(take(std::complex<float>{})); break;
      case CUDA_C_64F: numbers.emplace_back(take(Number{})); break;
      case CUDA_R_8I: numbers.emplace_back(take(int8_t{})); break;
      default: numbers.emplace_back(take(int32_t{}));
    }
  }
  return numbers;
}

// A column-major matrix with padding below each column. A vector is one row, whose step is the leading dimension.
struct HostMatrix {
  int rows, columns, lead;
  Numbers values;

  Number& operator()(int row, int column) { return values[row + column * lead]; }
  Number operator()(int row, int column, cublasOperation_t operation) const {
    if (operation == CUBLAS_OP_N) return values[row + column * lead];
    Number value = values[column + row * lead];
    return operation == CUBLAS_OP_C ? conj(value) : value;
  }
};

// alpha op(A) op(B) + beta C, for real numbers. It works a column at a time, to be quick on large matrices.
inline HostMatrix realProduct(double alpha, const HostMatrix& a, cublasOperation_t aOperation, const HostMatrix& b,
                              cublasOperation_t bOperation, double beta, HostMatrix c) {
  const int rows = c.rows, depth = aOperation == CUBLAS_OP_N ? a.columns : a.rows;
  std::vector<float> left;
  for (int i = 0; i < rows * depth; ++i) left.push_back(a(i % rows, i / rows, aOperation).real());
  for (int j = 0; j < c.columns; ++j) {
    std::vector<float> sums(rows);
    for (int k = 0; k < depth; ++k) {
      const float factor = b(k, j, bOperation).real();
      for (int i = 0; i < rows; ++i) sums[i] += left[k * rows + i] * factor;
    }
    for (int i = 0; i < rows; ++i) c(i, j) = alpha * sums[i] + beta * c(i, j);
  }
  return c;
}

// Converts to whichever pointer a call takes.
struct AnyPointer {
  const void* pointer;
  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(pointer));
  }
};

struct HostScalar {
  HostScalar(Number value, cudaDataType type) : bytes(encode({value}, type)) {}
  AnyPointer get() const { return {bytes.data()}; }
  Number read(cudaDataType type) const { return decode(bytes, type)[0]; }
  std::vector<char> bytes;
};

struct OnDevice {
  OnDevice(const Numbers& values, cudaDataType type) : type(type), bytes(encode(values, type)) {}
  AnyPointer get() const { return {bytes.get()}; }

  // All of it, padding too, must equal `wanted` rounded to the type.
  testing::AssertionResult holds(const Numbers& wanted) const {
    Numbers got = decode(bytes.read(), type), rounded = decode(encode(wanted, type), type);
    for (size_t i = 0; i < rounded.size(); ++i) {
      if (got.at(i) != rounded[i])
        return testing::AssertionFailure() << "at " << i << ": " << got[i] << ", not " << rounded[i];
    }
    return testing::AssertionSuccess();
  }

  cudaDataType type;
  DeviceArray<char> bytes;
};

class Blas : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(cublasCreate(&blas)); }
  void TearDown() override { EXPECT_OK(cublasDestroy(blas)); }

  // A matrix M for which op(M) is `rows` by `columns`.
  HostMatrix random(int rows, int columns, cudaDataType type, cublasOperation_t operation = CUBLAS_OP_N,
                    int padding = 4) {
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    HostMatrix matrix{rows, columns, rows + padding, Numbers((rows + padding) * std::max(columns, 1))};
    auto small = [&] { return static_cast<int>(generator_() % 7) - 3.0; };
    for (Number& value : matrix.values) value = {small(), isComplex(type) ? small() : 0};
    return matrix;
  }

  cublasHandle_t blas = nullptr;

 private:
  std::mt19937 generator_{1};
};
