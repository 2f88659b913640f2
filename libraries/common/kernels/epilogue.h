// Turns a product's sums into its results.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/common/kernels/functions.h"
#include "libraries/common/products/arguments.h"

namespace ferry::libraries {

FERRY_DEVICE unsigned quotient(unsigned number, const Divisor& divisor) {
  return (__nvvm_mulhi_ui(number, divisor.multiplier) + number) >> divisor.shift;
}

struct Digits {
  FERRY_DEVICE explicit Digits(unsigned index) : at{index, 0, 0, 0} {}
  FERRY_DEVICE Digits(unsigned index, const Radix& radix) {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const unsigned rest = quotient(index, radix.sizes[i]);
      at[i] = index - rest * radix.sizes[i].value;
      index = rest;
    }
    at[3] = index;
  }

  FERRY_DEVICE Size offset(Size first, const Size (&outer)[3]) const {
    return at[0] * first + at[1] * outer[0] + at[2] * outer[1] + at[3] * outer[2];
  }

  unsigned at[4];
};

// The part of a Product that this block has.
struct Share {
  FERRY_DEVICE explicit Share(const Product& product)
      : batch(product.firstBatch + blockIdx.z),
        firstK(blockIdx.y * product.depthPerSplit),
        endK(__builtin_elementwise_min(firstK + product.depthPerSplit, product.k)) {}

  Size batch;
  unsigned firstK, endK;
};

// The tanh form, as x / (1 + e^-2u).
FERRY_DEVICE float gelu(float x) {
  constexpr float kScale = -2 * 0.7978845608f * 1.4426950409f;  // sqrt(2 / pi), and log2(e).
  return __nvvm_div_approx_f(x, 1 + __nvvm_ex2_approx_f(kScale * x * (1 + 0.044715f * x * x)));
}

FERRY_DEVICE double gelu(double x) { return x * sigmoid(2 * 0.7978845608028654 * x * (1 + 0.044715 * x * x)); }

// Writes this block's results, for inputs of type T.
template <class T>
class Writer {
 public:
  using Sum = Wide<T>;

  FERRY_DEVICE explicit Writer(const Product& product)
      : Writer(product, (product.firstBatch + blockIdx.z) * gridDim.y + blockIdx.y) {}
  FERRY_DEVICE Writer(const Product& product, Size batch)
      : out_(product.epilogue),
        batch_(batch),
        alpha_(readScalar<Sum>(out_.alpha)),
        beta_(readScalar<Sum>(out_.beta)),
        d_(addressOf(out_.d, out_.isWide)),
        c_(addressOf(out_.c, out_.isWide)),
        bias_(addressOf(out_.bias, out_.isBiasWide)) {}

  // For kLength columns from `column` on. That is one, unless the epilogue is in runs.
  template <int kLength>
  FERRY_DEVICE void write(unsigned row, unsigned column, Run<Sum, kLength> values) const {
    Size dOffset = offsetIn(out_.d, row, column), cOffset = offsetIn(out_.c, row, column);
    if (out_.isNested) {
      const Digits rows(row, out_.rows), columns(column, out_.columns);
      if (columns.at[0] >= out_.firstDigits) return;
      dOffset = offsetIn(out_.d, rows, columns);
      cOffset = offsetIn(out_.c, rows, columns);
    }
    Sum alpha = alpha_, beta = beta_;
    if constexpr (kLength == 1) {
      if (out_.alphas.base) alpha = originOf<Sum>(out_.alphas, batch_)[offsetIn(out_.alphas, row, column)];
      if (out_.betas.base) beta = originOf<Sum>(out_.betas, batch_)[offsetIn(out_.betas, row, column)];
    }
    update(values, [&](Sum sum, int) { return alpha == 0 ? 0 : alpha * sum; });
    if (beta != 0) {
      const auto c = read<kLength>(c_, cOffset, out_.isWide);
      update(values, [&](Sum value, int i) { return value + beta * c.at[i]; });
    }
    if (out_.bias.base) addBias(values, offsetIn(out_.bias, row, column));
    activate(values);
    store(dOffset, values, true);
  }

  // What is the same for every row of a run of columns, if the epilogue is simple.
  template <int kLength>
  struct Columns {
    Size offset;
    Run<Sum, kLength> bias;
  };

  template <int kLength>
  FERRY_DEVICE Columns<kLength> simpleColumns(unsigned column) const {
    Columns<kLength> columns{column, {}};
    if (out_.isNested) columns.offset = offsetIn(out_.d, Digits(0), Digits(column, out_.columns));
    if (out_.bias.base) columns.bias = read<kLength>(bias_, column, out_.isBiasWide);
    return columns;
  }

  template <int kLength>
  FERRY_DEVICE void writeSimply(unsigned row, const Columns<kLength>& columns, Run<Sum, kLength> values,
                                bool isWanted) const {
    update(values, [&](Sum sum, int i) { return alpha_ * sum + columns.bias.at[i]; });
    store(columns.offset + row * out_.d.rowStride, values, isWanted);
  }

 private:
  static constexpr bool kCanBeNarrow = sizeof(T) == 2;

  FERRY_DEVICE static bool isWide(bool flag) { return flag || !kCanBeNarrow; }

  FERRY_DEVICE Address addressOf(const Matrix& matrix, bool flag) const {
    Address base = matrix.base;
    if (matrix.isIndirect) base = globalPointer<Address>(base)[batch_];
    return base + (matrix.offset + batch_ * matrix.batchStride) * (isWide(flag) ? sizeof(Sum) : sizeof(T));
  }

  FERRY_DEVICE static Size offsetIn(const Matrix& matrix, unsigned row, unsigned column) {
    return row * matrix.rowStride + column * matrix.columnStride;
  }
  FERRY_DEVICE static Size offsetIn(const NestedMatrix& matrix, const Digits& rows, const Digits& columns) {
    return rows.offset(matrix.rowStride, matrix.outerRowStrides) +
           columns.offset(matrix.columnStride, matrix.outerColumnStrides);
  }

  template <int kLength>
  FERRY_DEVICE static Run<Sum, kLength> read(Address origin, Size offset, bool flag) {
    if constexpr (kCanBeNarrow) {
      if (!flag) return Run<T, kLength>::from(globalPointer<T>(origin) + offset).template as<Sum>();
    }
    return Run<Sum, kLength>::from(globalPointer<Sum>(origin) + offset);
  }

  template <int kLength>
  FERRY_DEVICE void store(Size offset, Run<Sum, kLength> values, bool isWanted) const {
    if (isWanted && isWide(out_.isWide)) values.storeTo(globalPointer<Sum>(d_) + offset);
    if constexpr (kCanBeNarrow) {
      const auto narrow = values.template as<T>();
      if (isWanted && !out_.isWide) narrow.storeTo(globalPointer<T>(d_) + offset);
    }
  }

  template <int kLength, class Function>
  FERRY_DEVICE static void update(Run<Sum, kLength>& values, Function function) {
#pragma unroll
    for (int i = 0; i < kLength; ++i) values.at[i] = function(values.at[i], i);
  }

  template <int kLength>
  FERRY_DEVICE void addBias(Run<Sum, kLength>& values, Size offset) const {
    if (kLength == 1 || out_.bias.columnStride == 0) {
      const Sum bias = read<1>(bias_, offset, out_.isBiasWide).at[0];
      update(values, [&](Sum value, int) { return value + bias; });
    } else {
      const auto bias = read<kLength>(bias_, offset, out_.isBiasWide);
      update(values, [&](Sum value, int i) { return value + bias.at[i]; });
    }
  }

  template <int kLength>
  FERRY_DEVICE void activate(Run<Sum, kLength>& values) const {
    if (out_.activation == Nonlinearity::None) return;
    if constexpr (__is_same(Sum, float) || (__is_same(Sum, double) && kLength == 1)) {
      if (out_.activation == Nonlinearity::Gelu) return update(values, [](Sum x, int) { return gelu(x); });
    }
    const bool keepsNan = out_.activation == Nonlinearity::Relu;
    update(values, [&](Sum x, int) { return x > 0 || (keepsNan && x != x) ? x : 0; });
  }

  const Epilogue& out_;
  Size batch_;
  Sum alpha_, beta_;
  Address d_, c_, bias_;
};

}  // namespace ferry::libraries
