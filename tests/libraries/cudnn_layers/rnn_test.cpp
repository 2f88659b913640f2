#include "tests/libraries/cudnn_layers/rnn_model.h"

namespace {

constexpr auto kPacked = CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, kByStep = CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED,
               kBySequence = CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED;

Values joined(const std::array<Values, 3>& parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

class Rnn : public Layers {
 protected:
  cudnnStatus_t describe(const RnnCase& is) {
    return cudnnSetRNNDescriptor_v8(rnn.get(), CUDNN_RNN_ALGO_STANDARD, is.cell, is.biases,
                                    cudnnDirectionMode_t(is.directions - 1), cudnnRNNInputMode_t(is.skipsInput), type,
                                    wide, CUDNN_FMA_MATH, is.input, is.hidden, is.output, is.layers, dropout.get(), 1);
  }

  cudnnStatus_t describeData(cudnnRNNDataDescriptor_t data, const RnnCase& is, int width, void* fill = nullptr) {
    return cudnnSetRNNDataDescriptor(data, type, is.layout, is.steps, is.batch(), width, is.lengths.data(), fill);
  }

  // Asks where each part lies, and checks that together they fill the space.
  void findParts(RnnModel& model, const TestTensor& weights) {
    const RnnCase& is = model.is;
    const auto matrixTensor = MAKE_DESCRIPTOR(Tensor), biasTensor = MAKE_DESCRIPTOR(Tensor);
    Sizes uses(model.weights.size());
    const auto claim = [&](cudnnTensorDescriptor_t tensor, void* address) -> long {
      size_t bytes = 0;
      if (!address) return -1;
      EXPECT_OK(cudnnGetTensorSizeInBytes(tensor, &bytes));
      const size_t first = (static_cast<char*>(address) - static_cast<char*>(weights.data())) / weights.elementBytes();
      for (size_t i = 0; i < bytes / weights.elementBytes(); ++i) ++uses.at(first + i);
      return first;
    };
    for (int pass = 0; pass < is.layers * is.directions; ++pass) {
      auto& parts = model.parts.emplace_back();
      for (int part = 0; part < 2 * is.gates() + (is.cell == CUDNN_LSTM); ++part) {
        void *matrix, *bias;
        ASSERT_OK(cudnnGetRNNWeightParams(dnn, rnn.get(), pass, weights.bytes(), weights.data(), part,
                                          matrixTensor.get(), &matrix, biasTensor.get(), &bias));
        parts.push_back({claim(matrixTensor.get(), matrix), claim(biasTensor.get(), bias)});
        if (part == 2 * is.gates()) continue;
        const auto single = part < is.gates() ? CUDNN_RNN_SINGLE_INP_BIAS : CUDNN_RNN_SINGLE_REC_BIAS;
        EXPECT_EQ(bias != nullptr, is.biases == CUDNN_RNN_DOUBLE_BIAS || is.biases == single);
        EXPECT_EQ(matrix == nullptr, is.skipsInput && pass < is.directions && part < is.gates());
      }
    }
    EXPECT_THAT(uses, testing::Each(1));
  }

  // The network's first mask, which for packed data is the one that cudnnDropoutForward draws from the same seed.
  Values firstMask(const RnnCase& is, const Sizes& sizes) {
    const TestTensor mask(type, sizes, Values(elementsOf(sizes), 1));
    const Memory reserve(256);
    EXPECT_OK(cudnnSetDropoutDescriptor(dropout.get(), dnn, is.dropout, state.get(), state.bytes, 3));
    EXPECT_OK(cudnnDropoutForward(dnn, dropout.get(), BOTH(mask), BOTH(mask), reserve.get(), reserve.bytes));
    EXPECT_OK(cudnnSetDropoutDescriptor(dropout.get(), dnn, is.dropout, state.get(), state.bytes, 3));
    return mask.read();
  }

  void check(const RnnCase& is) {
    ASSERT_OK(describe(is));
    ASSERT_OK(cudnnRNNSetClip_v9(rnn.get(), cudnnRNNClipMode_t(std::isfinite(is.clip)), -is.clip, is.clip));
    const Sizes xSizes{is.rows(), is.input}, ySizes{is.rows(), is.directions * is.output};
    const Sizes hSizes{is.layers * is.directions, is.batch(), is.output}, cSizes{hSizes[0], is.batch(), is.hidden};
    const auto states = [&](const Sizes& sizes) { return random(sizes, Layout::RowMajor, is.hasStates); };
    const auto ifAny = [&](const TestTensor& tensor) { return is.hasStates ? tensor.data() : nullptr; };
    const TestTensor x = random(xSizes), hx = states(hSizes), cx = states(cSizes);
    const TestTensor dy = random(ySizes), dhy = states(hSizes), dcy = states(cSizes);
    const TestTensor dx(type, xSizes), dhx(type, hSizes), dcx(type, cSizes);

    double fill;
    x.encode(RnnModel::kPadding, &fill);
    ASSERT_OK(describeData(xData.get(), is, xSizes[1]));
    ASSERT_OK(describeData(yData.get(), is, ySizes[1], &fill));
    size_t bytes, workspaceBytes, reserveBytes;
    ASSERT_OK(cudnnGetRNNWeightSpaceSize(dnn, rnn.get(), &bytes));
    const Sizes weightSizes{static_cast<int>(bytes / x.elementBytes())};
    const TestTensor weights = random(weightSizes, Layout::RowMajor, 0.5), added = random(weightSizes),
                     set(type, weightSizes);
    RnnModel model{is, x.values, hx.values, cx.values, weights.values};
    findParts(model, weights);
    const Values mask = is.dropout > 0 ? firstMask(is, ySizes) : Values{};

    for (auto mode : {CUDNN_FWD_MODE_INFERENCE, CUDNN_FWD_MODE_TRAINING}) {
      ASSERT_OK(cudnnGetRNNTempSpaceSizes(dnn, rnn.get(), mode, xData.get(), &workspaceBytes, &reserveBytes));
      const Memory workspace(workspaceBytes), reserve(reserveBytes);
      const TestTensor y(type, ySizes), hy(type, hSizes), cy(type, cSizes);
      const auto forward = [&](size_t offeredBytes) {
        return cudnnRNNForward(dnn, rnn.get(), mode, nullptr, xData.get(), x.data(), yData.get(), y.data(),
                               hx.descriptor(), ifAny(hx), hy.data(), cx.descriptor(), ifAny(cx), cy.data(), bytes,
                               weights.data(), offeredBytes, workspace.get(), reserveBytes, reserve.get());
      };
      EXPECT_EQ(forward(workspaceBytes - 1), CUDNN_STATUS_BAD_PARAM);
      runCaptured([&] { EXPECT_OK(forward(workspaceBytes)); });
      if (mode == CUDNN_FWD_MODE_TRAINING) model.mask = mask;
      expected = model.run();
      EXPECT_TRUE(y.holds(expected[0], kSlack));
      EXPECT_TRUE(hy.holds(expected[1], kSlack));
      if (is.cell == CUDNN_LSTM) EXPECT_TRUE(cy.holds(expected[2], kSlack));
      if (mode == CUDNN_FWD_MODE_INFERENCE) continue;

      ASSERT_OK(cudaMemset(workspace.get(), 0xff, workspaceBytes));
      ASSERT_OK(cudnnRNNBackwardData_v8(dnn, rnn.get(), nullptr, yData.get(), y.data(), dy.data(), xData.get(),
                                        dx.data(), hx.descriptor(), ifAny(hx), ifAny(dhy), dhx.data(), cx.descriptor(),
                                        ifAny(cx), ifAny(dcy), dcx.data(), bytes, weights.data(), workspaceBytes,
                                        workspace.get(), reserveBytes, reserve.get()));
      ASSERT_OK(cudaMemset(workspace.get(), 0xff, workspaceBytes));
      for (auto [write, to] : {std::pair{CUDNN_WGRAD_MODE_ADD, &added}, {CUDNN_WGRAD_MODE_SET, &set}}) {
        ASSERT_OK(cudnnRNNBackwardWeights_v8(dnn, rnn.get(), write, nullptr, xData.get(), x.data(), hx.descriptor(),
                                             ifAny(hx), yData.get(), y.data(), bytes, to->data(), workspaceBytes,
                                             workspace.get(), reserveBytes, reserve.get()));
      }
      ASSERT_OK(cudaDeviceSynchronize());
    }
    const auto gradientBy = [&](Values& argument) {
      return gradientOf([&] { return joined(model.run()); }, joined({dy.values, dhy.values, dcy.values}), argument);
    };
    EXPECT_TRUE(dx.holds(gradientBy(model.x), kSlack));
    EXPECT_TRUE(dhx.holds(gradientBy(model.hx), kSlack));
    if (is.cell == CUDNN_LSTM) EXPECT_TRUE(dcx.holds(gradientBy(model.cx), kSlack));
    const Values gradient = gradientBy(model.weights);
    EXPECT_TRUE(set.holds(gradient, kSlack));
    EXPECT_TRUE(added.holds(blended(1, gradient, 1, added.values), kSlack));
  }

  static constexpr double kSlack = 3;  // Each step rounds its state.
  const decltype(MAKE_DESCRIPTOR(RNN)) rnn = MAKE_DESCRIPTOR(RNN);
  const decltype(MAKE_DESCRIPTOR(RNNData)) xData = MAKE_DESCRIPTOR(RNNData), yData = MAKE_DESCRIPTOR(RNNData);
  const decltype(MAKE_DESCRIPTOR(Dropout)) dropout = MAKE_DESCRIPTOR(Dropout);
  const Memory state{256};
  std::array<Values, 3> expected;  // y, hy and cy.
};

TEST_P(Rnn, Relu) {
  check({.cell = CUDNN_RNN_RELU, .layout = kByStep, .lengths = {4, 4}, .layers = 1, .biases = CUDNN_RNN_NO_BIAS});
}

TEST_P(Rnn, TanhWithNoStatesGiven) {
  check({.cell = CUDNN_RNN_TANH,
         .layout = kBySequence,
         .lengths = {1, 3},
         .layers = 3,
         .directions = 1,
         .biases = CUDNN_RNN_SINGLE_INP_BIAS,
         .hasStates = false});
}

TEST_P(Rnn, LstmOnUnsortedSequences) { check({.cell = CUDNN_LSTM, .layout = kByStep, .lengths = {2, 0, 3, 2}}); }

TEST_P(Rnn, LstmWithAProjection) { check({.cell = CUDNN_LSTM, .layout = kPacked, .lengths = {3, 2, 2}, .output = 2}); }

TEST_P(Rnn, LstmWithClippingThatSkipsItsInput) {
  check({.cell = CUDNN_LSTM,
         .layout = kBySequence,
         .lengths = {2, 3},
         .layers = 1,
         .input = 4,
         .skipsInput = true,
         .clip = 0.4});
  // What cuDNN 9 gave on an H100.
  EXPECT_NEAR(expected[0][1], 0.230952, 1e-6);
  EXPECT_NEAR(expected[1][0], 0.172999, 1e-6);
  EXPECT_NEAR(expected[2][0], 0.663396, 1e-6);
}

TEST_P(Rnn, GruWithDropout) { check({.cell = CUDNN_GRU, .layout = kPacked, .lengths = {3, 2, 1}, .dropout = 0.5}); }

TEST_P(Rnn, GruThatSkipsItsInput) {
  check({.cell = CUDNN_GRU,
         .layout = kByStep,
         .lengths = {3, 1},
         .directions = 1,
         .input = 4,
         .biases = CUDNN_RNN_SINGLE_REC_BIAS,
         .skipsInput = true});
}

TEST_P(Rnn, OnMoreSequencesThanABlockHasThreads) {
  Sizes lengths(260);
  for (int& length : lengths) length = static_cast<int>(generator() % 2) + 1;
  check({.cell = CUDNN_RNN_TANH,
         .layout = kByStep,
         .lengths = lengths,
         .layers = 1,
         .directions = 1,
         .input = 1,
         .hidden = 1,
         .steps = 2});
}

TEST_P(Rnn, OnAnInputSoWideThatItsProductIsSplit) {
  check({.cell = CUDNN_RNN_TANH, .layout = kByStep, .lengths = {1, 1}, .layers = 1, .directions = 1, .input = 520});
}

TEST_P(Rnn, OnEmptySequences) { check({.cell = CUDNN_GRU, .layout = kByStep, .lengths = {0, 0}, .directions = 1}); }

TEST_P(Rnn, RejectsBadDescriptions) {
  EXPECT_EQ(describe({.cell = CUDNN_GRU, .output = 2}), CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(describe({.cell = CUDNN_LSTM, .output = 5}), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(describe({.cell = CUDNN_LSTM, .skipsInput = true}), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(describeData(xData.get(), {.layout = kPacked, .lengths = {1, 2}}, 3), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(describeData(xData.get(), {.layout = kByStep, .lengths = {5}}, 3), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(cudnnRNNSetClip_v9(rnn.get(), CUDNN_RNN_CLIP_MINMAX, kNan, 1), CUDNN_STATUS_BAD_PARAM);
  size_t bytes;
  EXPECT_EQ(cudnnGetRNNWeightSpaceSize(dnn, rnn.get(), &bytes), CUDNN_STATUS_BAD_PARAM);
}

IN_EACH_TYPE(Rnn);

}  // namespace
