#include "tests/libraries/cudnn_layers/fixture.h"

namespace {

constexpr double kEpsilon = 1e-3;

struct NormModel {
  int featureOf(size_t element) const { return element / run % features; }

  Values meansOf(const Values& x) const {
    Values means(features);
    for (size_t i = 0; i < x.size(); ++i) means[featureOf(i)] += x[i] * features / x.size();
    return means;
  }

  Values variancesOf(Values x) const {
    const Values means = meansOf(x);
    for (size_t i = 0; i < x.size(); ++i) x[i] = std::pow(x[i] - means[featureOf(i)], 2);
    return meansOf(x);
  }

  Values infer(Values x, const Values& scale, const Values& bias, const Values& means, const Values& variances) const {
    for (size_t i = 0; i < x.size(); ++i) {
      const int f = featureOf(i);
      x[i] = (x[i] - means[f]) / std::sqrt(variances[f] + kEpsilon) * scale[f] + bias[f];
    }
    return x;
  }

  Values train(const Values& x, const Values& scale, const Values& bias) const {
    return infer(x, scale, bias, meansOf(x), variancesOf(x));
  }

  int features, run;  // `run` neighbouring elements belong to one feature.
};

class BatchNorm : public Layers {
 protected:
  TestTensor parameter(const Sizes& sizes) { return {wide, sizes, randomValues(elementsOf(sizes))}; }
};

TEST_P(BatchNorm, InEachModeAndLayout) {
  const Sizes sizes{5, 3, 2, 3};
  for (auto mode : {CUDNN_BATCHNORM_SPATIAL, CUDNN_BATCHNORM_PER_ACTIVATION}) {
    for (Layout layout : {Layout::RowMajor, Layout::ChannelsLast, Layout::WithGaps}) {
      const Sizes each = mode == CUDNN_BATCHNORM_SPATIAL ? Sizes{1, 3, 1, 1} : Sizes{1, 3, 2, 3};
      const NormModel model{elementsOf(each), 18 / elementsOf(each)};
      const double samples = 5 * model.run;
      TestTensor x = random(sizes, layout), y = random(sizes), dy = random(sizes, layout), dx = random(sizes, layout);
      TestTensor scale = parameter(each), bias = parameter(each), dScale = parameter(each), dBias = parameter(each);
      const TestTensor mean = parameter(each), variance(wide, each, Values(model.features, 3));
      ASSERT_OK(cudnnDeriveBNTensorDescriptor(scale.descriptor(), x.descriptor(), mode));
      const auto forward = [&] { return model.train(x.values, scale.values, bias.values); };

      ASSERT_OK(cudnnBatchNormalizationForwardTraining(dnn, mode, factor(2), factor(-1), BOTH(x), BOTH(y), BOTH(scale),
                                                       bias.data(), 0.25, mean.data(), variance.data(), kEpsilon,
                                                       nullptr, nullptr));
      EXPECT_TRUE(y.holds(blended(2, forward(), -1, y.values)));
      EXPECT_TRUE(mean.holds(blended(0.25, model.meansOf(x.values), 0.75, mean.values)));
      EXPECT_TRUE(
          variance.holds(blended(0.25 * samples / (samples - 1), model.variancesOf(x.values), 0.75, variance.values)));

      ASSERT_OK(cudnnBatchNormalizationBackward(dnn, mode, factor(2), factor(1), factor(-1), factor(3), BOTH(x),
                                                BOTH(dy), BOTH(dx), BOTH(scale), dScale.data(), dBias.data(), kEpsilon,
                                                nullptr, nullptr));
      EXPECT_TRUE(dx.holds(blended(2, gradientOf(forward, dy.values, x.values), 1, dx.values)));
      EXPECT_TRUE(dScale.holds(blended(-1, gradientOf(forward, dy.values, scale.values), 3, dScale.values)));
      EXPECT_TRUE(dBias.holds(blended(-1, gradientOf(forward, dy.values, bias.values), 3, dBias.values)));

      const TestTensor inferred(type, sizes, {}, layout);
      ASSERT_OK(cudnnBatchNormalizationForwardInference(dnn, mode, factor(1), factor(0), BOTH(x), BOTH(inferred),
                                                        BOTH(scale), bias.data(), mean.data(), variance.data(),
                                                        kEpsilon));
      EXPECT_TRUE(inferred.holds(model.infer(x.values, scale.values, bias.values, mean.read(), variance.read())));
    }
  }
}

TEST_P(BatchNorm, FusesASumAndAReluInAGraph) {
  constexpr auto kMode = CUDNN_BATCHNORM_SPATIAL_PERSISTENT;
  constexpr auto kFusion = CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION;
  const Sizes sizes{2, 4, 3, 2, 2}, each{1, 4, 1, 1, 1};
  TestTensor x = random(sizes, Layout::ChannelsLast), z = random(sizes), scale = parameter(each),
             bias = parameter(each);
  const TestTensor dy = random(sizes), y(type, sizes), dx(type, sizes), dz(type, sizes);
  const TestTensor mean(wide, each), spread(wide, each), dScale(wide, each), dBias(wide, each);
  const auto relu = MAKE_DESCRIPTOR(Activation);
  ASSERT_OK(cudnnSetActivationDescriptor(relu.get(), CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
  size_t forwardBytes, backwardBytes;
  ASSERT_OK(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(dnn, kMode, kFusion, x.descriptor(),
                                                                     z.descriptor(), y.descriptor(), scale.descriptor(),
                                                                     relu.get(), &forwardBytes));
  ASSERT_OK(cudnnGetBatchNormalizationBackwardExWorkspaceSize(dnn, kMode, kFusion, x.descriptor(), y.descriptor(),
                                                              dy.descriptor(), dz.descriptor(), dx.descriptor(),
                                                              scale.descriptor(), relu.get(), &backwardBytes));
  const Memory workspace(std::max(forwardBytes, backwardBytes));

  runCaptured([&] {
    EXPECT_OK(cudnnBatchNormalizationForwardTrainingEx(
        dnn, kMode, kFusion, factor(1), factor(0), BOTH(x), BOTH(z), BOTH(y), BOTH(scale), bias.data(), 1, nullptr,
        nullptr, kEpsilon, mean.data(), spread.data(), relu.get(), workspace.get(), forwardBytes, nullptr, 0));
    EXPECT_OK(cudnnBatchNormalizationBackwardEx(dnn, kMode, kFusion, factor(1), factor(0), factor(1), factor(0),
                                                BOTH(x), BOTH(y), BOTH(dy), BOTH(dz), BOTH(dx), BOTH(scale),
                                                bias.data(), dScale.data(), dBias.data(), kEpsilon, mean.data(),
                                                spread.data(), relu.get(), workspace.get(), backwardBytes, nullptr, 0));
  });
  const auto forward = [&] {
    Values sums = blended(1, NormModel{4, 12}.train(x.values, scale.values, bias.values), 1, z.values);
    for (double& sum : sums) sum = std::max(sum, 0.0);
    return sums;
  };
  EXPECT_TRUE(y.holds(forward()));
  EXPECT_TRUE(dx.holds(gradientOf(forward, dy.values, x.values)));
  EXPECT_TRUE(dz.holds(gradientOf(forward, dy.values, z.values)));
  EXPECT_TRUE(dScale.holds(gradientOf(forward, dy.values, scale.values)));
  EXPECT_TRUE(dBias.holds(gradientOf(forward, dy.values, bias.values)));
}

// In f32, the mean of the squares less the square of the mean would have no correct digit.
TEST_P(BatchNorm, KeepsTheVarianceOfManySamplesFarFromZero) {
  for (auto [sizes, layout] :
       {std::pair{Sizes{3, 2, 41, 43}, Layout::RowMajor}, {{3, 35, 9, 11}, Layout::ChannelsLast}}) {
    const Sizes each{1, sizes[1], 1, 1};
    const NormModel model{sizes[1], sizes[2] * sizes[3]};
    Values values = randomValues(elementsOf(sizes));
    for (double& value : values) value += 4096;
    const TestTensor x(wide, sizes, values, layout), y(wide, sizes, {}, layout), scale = parameter(each);
    const TestTensor mean(wide, each), spread(wide, each);
    ASSERT_OK(cudnnBatchNormalizationForwardTraining(dnn, CUDNN_BATCHNORM_SPATIAL, factor(1), factor(0), BOTH(x),
                                                     BOTH(y), BOTH(scale), scale.data(), 1, nullptr, nullptr, kEpsilon,
                                                     mean.data(), spread.data()));
    Values spreads = model.variancesOf(values);
    for (double& value : spreads) value = 1 / std::sqrt(value + kEpsilon);
    EXPECT_TRUE(mean.holds(model.meansOf(values)));
    EXPECT_TRUE(spread.holds(spreads, 50));
    EXPECT_TRUE(y.holds(model.train(values, scale.values, scale.values), 500));
  }
}

TEST_P(BatchNorm, RejectsBadArguments) {
  const TestTensor x = random({2, 3, 2, 2}), other = random({2, 3, 2, 1}), scale = parameter({1, 3, 1, 1});
  const auto train = [&](const TestTensor& y, cudnnBatchNormMode_t mode, double epsilon, void* runningMean) {
    return cudnnBatchNormalizationForwardTraining(dnn, mode, factor(1), factor(0), BOTH(x), BOTH(y), BOTH(scale),
                                                  scale.data(), 1, runningMean, nullptr, epsilon, nullptr, nullptr);
  };
  EXPECT_EQ(train(other, CUDNN_BATCHNORM_SPATIAL, 0, nullptr), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(train(x, CUDNN_BATCHNORM_PER_ACTIVATION, 0, nullptr), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(train(x, CUDNN_BATCHNORM_SPATIAL, kNan, nullptr), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(train(x, CUDNN_BATCHNORM_SPATIAL, 0, scale.data()), CUDNN_STATUS_BAD_PARAM);
}

IN_EACH_TYPE(BatchNorm);

}  // namespace
