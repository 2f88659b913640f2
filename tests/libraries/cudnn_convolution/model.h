// Convolutions by their definition, on small whole numbers, so that every type's sums are exact.
#pragma once

#include <numeric>

#include "tests/libraries/blas_model.h"
#include "tests/libraries/cudnn_convolution/calls.h"

using Ints = std::vector<int>;

enum class Order { ChannelsFirst, ChannelsLast, WithGaps };

struct HostTensor {
  HostTensor(Ints sizes, Order order, std::mt19937& generator) : sizes(sizes), strides(sizes.size()) {
    Ints fastestFirst(sizes.size());
    std::iota(fastestFirst.rbegin(), fastestFirst.rend(), 0);
    if (order == Order::ChannelsLast) std::rotate(fastestFirst.begin(), fastestFirst.end() - 2, fastestFirst.end() - 1);
    int stride = order == Order::WithGaps ? 2 : 1;
    for (int i : fastestFirst) strides[i] = std::exchange(stride, stride * sizes[i] + (order == Order::WithGaps));
    for (int i = 0; i < stride; ++i) values.emplace_back(static_cast<int>(generator() % 5) - 2);
  }

  // Calls `visit(offset, index)` for each element.
  void forEach(auto visit) const {
    forEachIndex(sizes, [&](const Ints& index) { visit(offsetOf(index), index); });
  }

  int offsetOf(const Ints& index) const { return std::inner_product(index.begin(), index.end(), strides.begin(), 0); }

  static void forEachIndex(const Ints& sizes, auto visit) {
    for (Ints index(sizes.size()); index[0] < sizes[0];) {
      visit(index);
      for (size_t i = sizes.size() - 1; ++index[i] == sizes[i] && i > 0;) index[i--] = 0;
    }
  }

  Ints sizes, strides;
  Numbers values;
};

struct Geometry {
  int images, inputs, outputs, groups;  // The channels are those of one group.
  Ints area, taps, padding, strides, dilations;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  int morePaddingAfter = 0;

  Ints xSizes() const { return withFront(images, inputs * groups, area); }
  Ints wSizes() const { return withFront(outputs * groups, inputs, taps); }
  Ints ySizes() const {
    Ints sizes;
    for (size_t i = 0; i < area.size(); ++i) {
      sizes.push_back((area[i] + 2 * padding[i] + morePaddingAfter - (taps[i] - 1) * dilations[i] - 1) / strides[i] +
                      1);
    }
    return withFront(images, outputs * groups, sizes);
  }

  static Ints withFront(int first, int second, Ints rest) {
    rest.insert(rest.begin(), {first, second});
    return rest;
  }
};

// Three random tensors. Each is also taken as its own gradient, so one model serves all three directions.
struct Model {
  enum Role { X, W, Y };

  Model(const Geometry& geometry, Order order)
      : geometry(geometry),
        tensors{{geometry.xSizes(), order, generator},
                {geometry.wSizes(), order == Order::WithGaps ? Order::ChannelsFirst : order, generator},
                {geometry.ySizes(), order, generator}} {
    const auto& [x, w, y] = tensors;
    for (int role : {X, W, Y}) sums_[role].resize(tensors[role].values.size());
    Ints pixels = y.sizes, taps = w.sizes;
    pixels[1] = taps[0] = taps[1] = 1;
    HostTensor::forEachIndex(pixels, [&](const Ints& pixel) {
      HostTensor::forEachIndex(taps, [&](const Ints& tap) {
        Ints input = pixel;
        for (size_t i = 2; i < input.size(); ++i) {
          const int along = geometry.mode == CUDNN_CONVOLUTION ? taps[i] - 1 - tap[i] : tap[i];
          input[i] = pixel[i] * geometry.strides[i - 2] - geometry.padding[i - 2] + along * geometry.dilations[i - 2];
          if (input[i] < 0 || input[i] >= x.sizes[i]) return;
        }
        addTerms(tensors[X].offsetOf(input), tensors[W].offsetOf(tap), tensors[Y].offsetOf(pixel));
      });
    });
  }

  // All of a tensor's memory, after its elements have become `function(sum, old value, index)`.
  Numbers result(Role role, auto function) const {
    Numbers values = tensors[role].values;
    tensors[role].forEach(
        [&](int at, const Ints& index) { values[at] = function(sums_[role][at], values[at].real(), index); });
    return values;
  }

  Numbers blended(Role role, double alpha, double beta) const {
    return result(role, [&](double sum, double old, const Ints&) { return alpha * sum + beta * old; });
  }

  std::mt19937 generator{1};
  Geometry geometry;
  HostTensor tensors[3];

 private:
  // For each pair of channels, at one pixel and tap.
  void addTerms(int xPixel, int wTap, int yPixel) {
    const auto& [x, w, y] = tensors;
    for (int k = 0; k < y.sizes[1]; ++k) {
      const int atY = yPixel + k * y.strides[1];
      int atX = xPixel + k / geometry.outputs * geometry.inputs * x.strides[1], atW = wTap + k * w.strides[0];
      for (int c = 0; c < geometry.inputs; ++c, atX += x.strides[1], atW += w.strides[1]) {
        sums_[Y][atY] += x.values[atX].real() * w.values[atW].real();
        sums_[X][atX] += y.values[atY].real() * w.values[atW].real();
        sums_[W][atW] += y.values[atY].real() * x.values[atX].real();
      }
    }
  }

  std::vector<double> sums_[3];
};

struct ElementType {
  const char* name;
  cudnnDataType_t type;
  cudaDataType stored;

  cudnnDataType_t computed() const { return type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT; }
  HostScalar factor(double value) const { return {value, type == CUDNN_DATA_DOUBLE ? stored : CUDA_R_32F}; }
};

constexpr ElementType kHalf{"f16", CUDNN_DATA_HALF, CUDA_R_16F}, kBrain{"bf16", CUDNN_DATA_BFLOAT16, CUDA_R_16BF};
constexpr ElementType kSingle{"f32", CUDNN_DATA_FLOAT, CUDA_R_32F}, kDouble{"f64", CUDNN_DATA_DOUBLE, CUDA_R_64F};

class Dnn : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(cudnnCreate(&dnn)); }
  void TearDown() override { EXPECT_OK(cudnnDestroy(dnn)); }

  cudnnHandle_t dnn = nullptr;
};
