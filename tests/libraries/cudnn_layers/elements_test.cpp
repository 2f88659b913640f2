// Arithmetic on tensors, activations, softmax and dropout.
#include "tests/libraries/cudnn_layers/fixture.h"

namespace {

using Elements = Layers;

Values mapped(Values values, const std::function<double(double)>& function) {
  for (double& value : values) value = function(value);
  return values;
}

TEST_P(Elements, OperationsBroadcastAndBlend) {
  const std::function<double(double, double)> models[] = {std::plus(),
                                                          std::multiplies(),
                                                          [](double a, double b) { return std::min(a, b); },
                                                          [](double a, double b) { return std::max(a, b); },
                                                          [](double a, double) { return std::sqrt(a); },
                                                          [](double a, double) { return 1 - a; }};
  const Sizes sizes{3, 5, 7, 4};
  const auto descriptor = MAKE_DESCRIPTOR(OpTensor);
  for (int operation = 0; const auto& model : models) {
    const TestTensor a = random(sizes, Layout::WithGaps), b = random({1, 5, 1, 4}),
                     c = random(sizes, Layout::ChannelsLast);
    ASSERT_OK(cudnnSetOpTensorDescriptor(descriptor.get(), cudnnOpTensorOp_t(operation++), wide, CUDNN_PROPAGATE_NAN));
    ASSERT_OK(cudnnOpTensor(dnn, descriptor.get(), factor(2), BOTH(a), factor(-3), BOTH(b), factor(0.5), BOTH(c)));
    Values expected = a.values;
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = model(2 * a.values[i], -3 * b.values[i / 28 % 5 * 4 + i % 4]);
    EXPECT_TRUE(c.holds(blended(1, expected, 0.5, c.values))) << operation;
  }
}

TEST_P(Elements, SetScaleAddAndTransform) {
  const Sizes sizes{2, 3, 2, 2};
  const TestTensor x(type, sizes, {}, Layout::WithGaps), bias = random({1, 3, 1, 1}),
                                                         y(wide, sizes, {}, Layout::ChannelsLast);
  double value;
  x.encode(1.5, &value);
  ASSERT_OK(cudnnSetTensor(dnn, BOTH(x), &value));
  ASSERT_OK(cudnnScaleTensor(dnn, BOTH(x), factor(-0.5)));
  ASSERT_OK(cudnnAddTensor(dnn, factor(1), BOTH(bias), factor(1), BOTH(x)));
  ASSERT_OK(cudnnTransformTensor(dnn, factor(2), BOTH(x), factor(0), BOTH(y)));
  Values expected(24);
  for (int i = 0; i < 24; ++i) expected[i] = 2 * (bias.values[i / 4 % 3] - 0.75);
  EXPECT_TRUE(y.holds(expected));
  EXPECT_EQ(cudnnAddTensor(dnn, factor(1), BOTH(x), factor(1), BOTH(bias)), CUDNN_STATUS_BAD_PARAM);
}

TEST_P(Elements, Activations) {
  const std::function<double(double)> models[] = {[](double x) { return 1 / (1 + std::exp(-x)); },
                                                  [](double x) { return std::max(x, 0.0); },
                                                  [](double x) { return std::tanh(x); },
                                                  [](double x) { return std::clamp(x, 0.0, 1.5); },
                                                  [](double x) { return x > 0 ? x : 1.5 * std::expm1(x); },
                                                  [](double x) { return x; },
                                                  [](double x) { return x / (1 + std::exp(-0.75 * x)); }};
  const Sizes sizes{2, 3, 4, 5};
  const auto activation = MAKE_DESCRIPTOR(Activation);
  ASSERT_OK(cudnnSetActivationDescriptorSwishBeta(activation.get(), 0.75));
  for (int mode = 0; const auto& model : models) {
    SCOPED_TRACE(mode);
    ASSERT_OK(cudnnSetActivationDescriptor(activation.get(), cudnnActivationMode_t(mode++), CUDNN_PROPAGATE_NAN, 1.5));
    TestTensor x = random(sizes, Layout::RowMajor, 4), y(type, sizes), dy = random(sizes), dx = random(sizes);
    ASSERT_OK(cudnnActivationForward(dnn, activation.get(), factor(1), BOTH(x), factor(0), BOTH(y)));
    ASSERT_OK(
        cudnnActivationBackward(dnn, activation.get(), factor(2), BOTH(y), BOTH(dy), BOTH(x), factor(1), BOTH(dx)));
    const auto forward = [&] { return mapped(x.values, model); };
    EXPECT_TRUE(y.holds(forward()));
    EXPECT_TRUE(dx.holds(blended(2, gradientOf(forward, dy.values, x.values), 1, dx.values)));

    for (double extreme : {-32768.0, -96.0, 0.0, 96.0, 32768.0, kNan}) {
      const TestTensor one(type, {1, 1, 1, 1}, {extreme});
      ASSERT_OK(cudnnActivationForward(dnn, activation.get(), factor(1), BOTH(one), factor(0), BOTH(one)));
      EXPECT_TRUE(one.holds({model(extreme)})) << extreme;
    }
  }
}

TEST_P(Elements, Softmax) {
  const Sizes sizes{2, 70, 2, 2};
  for (auto mode : {CUDNN_SOFTMAX_MODE_INSTANCE, CUDNN_SOFTMAX_MODE_CHANNEL}) {
    for (auto algorithm : {CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_LOG}) {
      TestTensor x = random(sizes, Layout::ChannelsLast, 8), y(type, sizes), dy = random(sizes), dx = random(sizes);
      const auto forward = [&] {
        const auto groupOf = [&](size_t i) { return i / 280 * 4 + (mode == CUDNN_SOFTMAX_MODE_CHANNEL ? i % 4 : 0); };
        Values results = mapped(x.values, [](double value) { return std::exp(value); }), totals(8);
        for (size_t i = 0; i < results.size(); ++i) totals[groupOf(i)] += results[i];
        for (size_t i = 0; i < results.size(); ++i) results[i] /= totals[groupOf(i)];
        return algorithm == CUDNN_SOFTMAX_LOG ? mapped(results, [](double value) { return std::log(value); }) : results;
      };
      ASSERT_OK(cudnnSoftmaxForward(dnn, algorithm, mode, factor(1), BOTH(x), factor(0), BOTH(y)));
      ASSERT_OK(cudnnSoftmaxBackward(dnn, algorithm, mode, factor(2), BOTH(y), BOTH(dy), factor(1), BOTH(dx)));
      EXPECT_TRUE(y.holds(forward()));
      EXPECT_TRUE(dx.holds(blended(2, gradientOf(forward, dy.values, x.values), 1, dx.values), 8));
    }
  }
}

TEST_P(Elements, DropoutFollowsItsSeedAndItsState) {
  const Sizes sizes{4, 10, 10, 10};
  const TestTensor x = random(sizes), y(type, sizes), dx(type, sizes, {}, Layout::ChannelsLast);
  const auto dropout = MAKE_DESCRIPTOR(Dropout);
  size_t stateBytes, reserveBytes;
  ASSERT_OK(cudnnDropoutGetStatesSize(dnn, &stateBytes));
  ASSERT_OK(cudnnDropoutGetReserveSpaceSize(x.descriptor(), &reserveBytes));
  const Memory state(stateBytes), reserve(reserveBytes);
  const auto drawWith = [&](auto set, int seed) {
    EXPECT_OK(set(dropout.get(), dnn, 0.75f, state.get(), stateBytes, seed));
    EXPECT_OK(cudnnDropoutForward(dnn, dropout.get(), BOTH(x), BOTH(y), reserve.get(), reserveBytes));
    return y.read();
  };

  const Values first = drawWith(cudnnSetDropoutDescriptor, 7);
  EXPECT_NEAR(std::ranges::count(first, 0), 3000, 120);
  for (size_t i = 0; i < first.size(); ++i) ASSERT_TRUE(first[i] == 0 || first[i] == 4 * x.values[i]);
  ASSERT_OK(cudnnDropoutBackward(dnn, dropout.get(), BOTH(x), BOTH(dx), reserve.get(), reserveBytes));
  EXPECT_EQ(dx.read(), first);
  EXPECT_NE(drawWith(cudnnRestoreDropoutDescriptor, 7), first);
  EXPECT_NE(drawWith(cudnnSetDropoutDescriptor, 8), first);
  EXPECT_EQ(drawWith(cudnnSetDropoutDescriptor, 7), first);
  EXPECT_EQ(cudnnSetDropoutDescriptor(dropout.get(), dnn, NAN, nullptr, 0, 0), CUDNN_STATUS_BAD_PARAM);
}

IN_EACH_TYPE(Elements);

}  // namespace
