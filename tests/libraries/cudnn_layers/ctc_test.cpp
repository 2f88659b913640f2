#include "tests/libraries/cudnn_layers/fixture.h"

namespace {

constexpr int kSteps = 5, kSamples = 4, kSymbols = 3;
constexpr auto kAlgorithm = CUDNN_CTC_LOSS_ALGO_DETERMINISTIC;

// Tries every path. `weights` are probabilities that need not be normalised.
double costOf(const Values& weights, int sample, int steps, const Sizes& label) {
  double matching = 0, all = 0;
  for (int path = 0; path < std::pow(kSymbols, steps); ++path) {
    Sizes spelt;
    double weight = 1;
    for (int step = 0, rest = path, last = 0; step < steps; ++step, last = rest % kSymbols, rest /= kSymbols) {
      const int symbol = rest % kSymbols;
      weight *= weights[(step * kSamples + sample) * kSymbols + symbol];
      if (symbol != 0 && symbol != last) spelt.push_back(symbol);
    }
    all += weight;
    if (spelt == label) matching += weight;
  }
  return matching > 0 ? -std::log(matching / all) : 0;
}

class Ctc : public Layers {
 protected:
  Values costsOf(const Values& weights) const {
    Values costs;
    for (auto next = labels.begin(); int length : labelLengths) {
      costs.push_back(costOf(weights, costs.size(), inputLengths[costs.size()], {next, next + length}));
      next += length;
    }
    return costs;
  }

  // The last label cannot be spelt in its steps.
  Sizes labels{1, 1, 2, 2, 1, 2, 2}, labelLengths{3, 0, 2, 2}, inputLengths{5, 3, 4, 2};
  const Sizes sizes{kSteps, kSamples, kSymbols};
  const decltype(MAKE_DESCRIPTOR(CTCLoss)) loss = MAKE_DESCRIPTOR(CTCLoss);
  const TestTensor costs{type, {kSamples}};
};

TEST_P(Ctc, OfActivationsWithLabelsOnTheHostInAGraph) {
  TestTensor x = random(sizes, Layout::WithGaps), gradients(type, sizes);
  ASSERT_OK(cudnnSetCTCLossDescriptorEx(loss.get(), type, CUDNN_LOSS_NORMALIZATION_SOFTMAX, CUDNN_NOT_PROPAGATE_NAN));
  size_t bytes;
  ASSERT_OK(cudnnGetCTCLossWorkspaceSize(dnn, x.descriptor(), gradients.descriptor(), labels.data(),
                                         labelLengths.data(), inputLengths.data(), kAlgorithm, loss.get(), &bytes));
  const Memory workspace(bytes);
  const auto run = [&](Sizes symbols, size_t workspaceBytes) {
    return cudnnCTCLoss(dnn, BOTH(x), symbols.data(), labelLengths.data(), inputLengths.data(), costs.data(),
                        BOTH(gradients), kAlgorithm, loss.get(), workspace.get(), workspaceBytes);
  };
  runCaptured([&] { EXPECT_OK(run(labels, bytes)); });
  const auto forward = [&] {
    Values weights = x.values;
    for (double& weight : weights) weight = std::exp(weight);
    return costsOf(weights);
  };
  EXPECT_TRUE(costs.holds(forward()));
  EXPECT_TRUE(gradients.holds(gradientOf(forward, Values(kSamples, 1), x.values), 4));
  EXPECT_EQ(run(labels, bytes - 1), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(run(Sizes(labels.size(), kSymbols), bytes), CUDNN_STATUS_BAD_PARAM);
}

TEST_P(Ctc, OfProbabilitiesWithLabelsOnTheDevice) {
  Values probabilities;
  for (int row = 0; row < kSteps * kSamples; ++row) {
    const Values pair = randomValues(2, 0.125);
    probabilities.insert(probabilities.end(), {0.25 + pair[0], 0.25 + pair[1], 0.5 - pair[0] - pair[1]});
  }
  const TestTensor x(type, sizes, probabilities), gradients(type, sizes, Values(probabilities.size(), 9));
  ASSERT_OK(
      cudnnSetCTCLossDescriptor_v9(loss.get(), type, CUDNN_LOSS_NORMALIZATION_NONE, CUDNN_CTC_SKIP_OOB_GRADIENTS, 3));
  size_t bytes;
  ASSERT_OK(
      cudnnGetCTCLossWorkspaceSize_v8(dnn, kAlgorithm, loss.get(), x.descriptor(), gradients.descriptor(), &bytes));
  const Memory workspace(bytes);
  const auto run = [&](void* results) {
    const DeviceArray<int> symbols(labels), lengths(labelLengths), steps(inputLengths);
    EXPECT_OK(cudnnCTCLoss_v8(dnn, kAlgorithm, loss.get(), BOTH(x), symbols.get(), lengths.get(), steps.get(),
                              costs.data(), gradients.descriptor(), results, bytes, workspace.get()));
    EXPECT_OK(cudaDeviceSynchronize());
  };
  run(gradients.data());
  const auto forward = [&] { return costsOf(probabilities); };
  Values expected = gradientOf(forward, Values(kSamples, 1), probabilities), expectedCosts = forward();
  for (int step = 1; step <= kSteps; ++step) std::fill_n(&expected[(step * kSamples - 1) * kSymbols], kSymbols, 9);
  EXPECT_TRUE(costs.holds(expectedCosts));
  EXPECT_TRUE(gradients.holds(expected));

  labels[0] = 1 << 30, inputLengths[2] = kSteps + 1;
  expectedCosts[0] = expectedCosts[2] = kNan;
  run(nullptr);
  EXPECT_TRUE(costs.holds(expectedCosts));

  for (int length : {4, 1 << 30, -1}) {
    labelLengths[2] = length, inputLengths[2] = kSteps, expectedCosts[3] = kNan;
    run(gradients.data());
    EXPECT_TRUE(costs.holds(expectedCosts)) << length;
  }
}

IN_WIDE_TYPES(Ctc);

}  // namespace
