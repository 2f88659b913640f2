// Tensors that live on both sides, and the numerical derivative that every backward pass is compared with.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <random>

#include "tests/libraries/cudnn_layers/calls.h"
#include "tests/libraries/device_array.h"

using Values = std::vector<double>;
using Sizes = std::vector<int>;

inline const double kNan = std::nan("");

inline int elementsOf(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end(), 1, std::multiplies()); }

inline Values blended(double alpha, Values results, double beta, const Values& old) {
  for (size_t i = 0; i < results.size(); ++i) results[i] = alpha * results[i] + beta * old[i];
  return results;
}

// Of the sum of function() times `weights`, by `argument`, in central differences.
inline Values gradientOf(const std::function<Values()>& function, const Values& weights, Values& argument) {
  constexpr double kStep = 0x1p-20;
  Values gradient;
  for (double& value : argument) {
    const double original = value;
    const auto at = [&](double step) {
      value = original + step;
      return function();
    };
    const Values slopes = blended(0.5 / kStep, at(kStep), -0.5 / kStep, at(-kStep));
    gradient.push_back(std::inner_product(weights.begin(), weights.end(), slopes.begin(), 0.0));
    value = original;
  }
  return gradient;
}

template <class Handle>
auto makeDescriptor(cudnnStatus_t (*create)(Handle**), cudnnStatus_t (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  EXPECT_OK(create(&handle));
  return std::unique_ptr<Handle, decltype(destroy)>(handle, destroy);
}
#define MAKE_DESCRIPTOR(name) makeDescriptor(cudnnCreate##name##Descriptor, cudnnDestroy##name##Descriptor)

class Memory : public DeviceArray<uint8_t> {
 public:
  // All ones, which is a NaN in each type.
  explicit Memory(size_t bytes) : DeviceArray(std::vector<uint8_t>(bytes + 1, 0xff)), bytes(bytes) {}

  const size_t bytes;
};

enum class Layout { RowMajor, ChannelsLast, WithGaps };

class TestTensor {
 public:
  // `initial` is in row-major order. With none, the tensor holds NaNs.
  TestTensor(cudnnDataType_t type, const Sizes& sizes, const Values& initial = {}, Layout layout = Layout::RowMajor)
      : values(initial), type_(type), sizes_(sizes), strides_(sizes.size()), memory_(layOut(layout) * elementBytes()) {
    EXPECT_OK(cudnnSetTensorNdDescriptor(descriptor(), type, sizes.size(), sizes.data(), strides_.data()));
    std::vector<uint8_t> bytes(memory_.bytes, 0xff);
    for (size_t i = 0; i < values.size(); ++i) encode(values[i], &bytes[placeOf(i)]);
    EXPECT_OK(cudaMemcpy(data(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  }

  cudnnTensorDescriptor_t descriptor() const { return descriptor_.get(); }
  void* data() const { return memory_.get(); }
  size_t bytes() const { return memory_.bytes; }
  size_t elementBytes() const { return type_ == CUDNN_DATA_DOUBLE ? 8 : type_ == CUDNN_DATA_FLOAT ? 4 : 2; }

  Values read() const {
    const std::vector<uint8_t> bytes = memory_.read();
    Values result;
    for (int i = 0; i < elementsOf(sizes_); ++i) result.push_back(decode(&bytes[placeOf(i)]));
    return result;
  }

  // To within the type's precision, at the scale of the largest element.
  testing::AssertionResult holds(const Values& expected, double slack = 1) const {
    const Values actual = read();
    if (actual.size() != expected.size())
      return testing::AssertionFailure() << "it has " << actual.size() << " elements";
    double scale = 1;
    for (double value : expected) scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
    for (size_t i = 0; i < actual.size(); ++i) {
      const double is = actual[i], want = expected[i];
      if (is == want || std::abs(is - want) <= slack * scale * precision() || (is != is && want != want)) continue;
      return testing::AssertionFailure() << "element " << i << " is " << is << ", not " << want;
    }
    return testing::AssertionSuccess();
  }

  void encode(double value, void* to) const {
    const auto put = [&](auto number) { std::memcpy(to, &number, sizeof number); };
    switch (type_) {
      case CUDNN_DATA_DOUBLE: return put(value);
      case CUDNN_DATA_HALF: return put(static_cast<_Float16>(value));
      case CUDNN_DATA_BFLOAT16:
        return put(static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16));
      default: return put(static_cast<float>(value));
    }
  }

  Values values;  // What it was made with.

 private:
  double decode(const void* from) const {
    const auto get = [&](auto number) { return std::memcpy(&number, from, sizeof number), number; };
    switch (type_) {
      case CUDNN_DATA_DOUBLE: return get(0.0);
      case CUDNN_DATA_HALF: return get(_Float16{});
      case CUDNN_DATA_BFLOAT16: return std::bit_cast<float>(uint32_t{get(uint16_t{})} << 16);
      default: return get(0.0f);
    }
  }

  // That of f64 is the numerical derivative's.
  double precision() const {
    return type_ == CUDNN_DATA_DOUBLE  ? 2e-8
           : type_ == CUDNN_DATA_FLOAT ? 2e-6
           : type_ == CUDNN_DATA_HALF  ? 1e-3
                                       : 8e-3;
  }

  size_t layOut(Layout layout) {
    Sizes order(sizes_.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (layout == Layout::ChannelsLast) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    int stride = 1;
    for (int dimension : order) {
      strides_[dimension] = stride;
      stride = stride * sizes_[dimension] + (layout == Layout::WithGaps);
    }
    return stride;
  }

  size_t placeOf(size_t index) const {
    size_t offset = 0;
    for (size_t i = sizes_.size(); i-- > 0; index /= sizes_[i]) offset += index % sizes_[i] * strides_[i];
    return offset * elementBytes();
  }

  cudnnDataType_t type_;
  Sizes sizes_, strides_;
  Memory memory_;
  decltype(MAKE_DESCRIPTOR(Tensor)) descriptor_ = MAKE_DESCRIPTOR(Tensor);
};

// A tensor's two arguments.
#define BOTH(tensor) (tensor).descriptor(), (tensor).data()

class Layers : public testing::TestWithParam<cudnnDataType_t> {
 protected:
  void SetUp() override { ASSERT_OK(cudnnCreate(&dnn)); }
  void TearDown() override { EXPECT_OK(cudnnDestroy(dnn)); }

  // Odd multiples of `limit` / 128, which every type holds exactly.
  Values randomValues(int count, double limit = 2) {
    Values values(count);
    for (double& value : values) value = (static_cast<int>(generator() % 128) * 2 - 127) * limit / 128;
    return values;
  }

  TestTensor random(const Sizes& sizes, Layout layout = Layout::RowMajor, double limit = 2) {
    return {type, sizes, randomValues(elementsOf(sizes), limit), layout};
  }

  const void* factor(double value) { return factors.emplace_back(new Factor(value, wide)).get(); }

  // Launches the graph that `calls` make, in a stream of its own.
  void runCaptured(const std::function<void()>& calls, bool mayAllocate = false) {
    cudaStream_t stream;
    cudaGraph_t graph, clone;
    ASSERT_OK(cudaStreamCreate(&stream));
    ASSERT_OK(cudnnSetStream(dnn, stream));
    ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    calls();
    ASSERT_OK(cudaStreamEndCapture(stream, &graph));
    if (!mayAllocate) {
      ASSERT_OK(cudaGraphClone(&clone, graph));  // This fails if the graph has memory nodes.
      ASSERT_OK(cudaGraphDestroy(clone));
    }
    runGraph(graph);
    ASSERT_OK(cudnnSetStream(dnn, nullptr));
    ASSERT_OK(cudaStreamDestroy(stream));
  }

  union Factor {
    Factor(double value, cudnnDataType_t type) : f64(value) {
      if (type == CUDNN_DATA_FLOAT) f32 = static_cast<float>(value);
    }

    double f64;
    float f32;
  };

  cudnnHandle_t dnn;
  const cudnnDataType_t type = GetParam(), wide = type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT;
  std::mt19937 generator{14};
  std::vector<std::unique_ptr<Factor>> factors;
};

inline std::string typeName(const testing::TestParamInfo<cudnnDataType_t>& info) {
  const cudnnDataType_t type = info.param;
  return type == CUDNN_DATA_DOUBLE  ? "f64"
         : type == CUDNN_DATA_FLOAT ? "f32"
         : type == CUDNN_DATA_HALF  ? "f16"
                                    : "bf16";
}

#define IN_WIDE_TYPES(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE), typeName)
#define IN_EACH_TYPE(Suite) \
  INSTANTIATE_TEST_SUITE_P( \
      , Suite, testing::Values(CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16), typeName)
