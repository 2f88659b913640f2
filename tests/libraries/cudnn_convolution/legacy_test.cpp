// Convolutions through the legacy calls, against a plain model.
#include <memory>

#include "tests/libraries/cudnn_convolution/model.h"

namespace {

using Owned = std::unique_ptr<void, cudnnStatus_t (*)(void*)>;

Owned make(cudnnStatus_t (*create)(void**), cudnnStatus_t (*destroy)(void*)) {
  void* descriptor = nullptr;
  EXPECT_OK(create(&descriptor));
  return {descriptor, destroy};
}

Owned describe(const HostTensor& tensor, ElementType type) {
  Owned owned = make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  EXPECT_OK(cudnnSetTensorNdDescriptor(owned.get(), type.type, tensor.sizes.size(), tensor.sizes.data(),
                                       tensor.strides.data()));
  return owned;
}

// A model's descriptors, and its tensors on the device.
struct Described {
  Described(const Geometry& geometry, Order order, ElementType type)
      : model(geometry, order),
        layouts{describe(model.tensors[Model::X], type),
                make(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor),
                describe(model.tensors[Model::Y], type)},
        data{{model.tensors[0].values, type.stored},
             {model.tensors[1].values, type.stored},
             {model.tensors[2].values, type.stored}} {
    const int rank = geometry.area.size();
    EXPECT_OK(cudnnSetFilterNdDescriptor(w, type.type,
                                         order == Order::ChannelsLast ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, rank + 2,
                                         geometry.wSizes().data()));
    EXPECT_OK(cudnnSetConvolutionNdDescriptor(settings.get(), rank, geometry.padding.data(), geometry.strides.data(),
                                              geometry.dilations.data(), geometry.mode, type.computed()));
    EXPECT_OK(cudnnSetConvolutionGroupCount(settings.get(), geometry.groups));
  }

  Model model;
  Owned layouts[3], settings = make(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  void *x = layouts[Model::X].get(), *w = layouts[Model::W].get(), *y = layouts[Model::Y].get();
  OnDevice data[3];
};

struct Direction {
  Model::Role first, second, result;
  decltype(&cudnnConvolutionForward) run;
  decltype(&cudnnGetConvolutionForwardWorkspaceSize) getWorkspace;
  decltype(&cudnnFindConvolutionForwardAlgorithm) find;
};

#define DIRECTION(name, first, second, result) \
  {Model::first,                               \
   Model::second,                              \
   Model::result,                              \
   cudnnConvolution##name,                     \
   cudnnGetConvolution##name##WorkspaceSize,   \
   cudnnFindConvolution##name##Algorithm}
constexpr Direction kDirections[] = {DIRECTION(Forward, X, W, Y), DIRECTION(BackwardData, W, Y, X),
                                     DIRECTION(BackwardFilter, X, Y, W)};

const Geometry kPlain{2, 5, 7, 1, {6, 9}, {3, 3}, {1, 1}, {1, 1}, {1, 1}};

class Convolutions : public Dnn, public testing::WithParamInterface<ElementType> {
 protected:
  // Each direction is captured in a graph, which can be cloned only if the workspace was enough.
  void expectRight(const Geometry& geometry, Order order, double beta = -1) {
    const ElementType type = GetParam();
    const Described all(geometry, order, type);
    ASSERT_OK(cudnnSetStream(dnn, cudaStreamPerThread));
    for (const auto& [first, second, result, run, getWorkspace, find] : kDirections) {
      void *a = all.layouts[first].get(), *b = all.layouts[second].get(), *c = all.layouts[result].get();
      size_t bytes = 0;
      ASSERT_OK(getWorkspace(dnn, a, b, all.settings.get(), c, 1, &bytes));
      const DeviceArray<char> workspace(std::vector<char>(bytes + 1, -1));  // NaNs, in each type.
      const OnDevice output(all.model.tensors[result].values, type.stored);
      cudaGraph_t graph, clone;
      ASSERT_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
      EXPECT_OK(run(dnn, type.factor(2).get(), a, all.data[first].get(), b, all.data[second].get(), all.settings.get(),
                    1, workspace.get(), bytes, type.factor(beta).get(), c, output.get()));
      ASSERT_OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
      ASSERT_OK(cudaGraphClone(&clone, graph));
      EXPECT_OK(cudaGraphDestroy(graph));
      runGraph(clone);
      EXPECT_TRUE(output.holds(all.model.blended(result, 2, beta)))
          << "result " << result << ", order " << static_cast<int>(order);
      EXPECT_EQ(workspace.read().back(), -1);
    }
  }

  void expectRightInEachOrder(const Geometry& geometry) {
    for (Order order : {Order::ChannelsFirst, Order::ChannelsLast, Order::WithGaps}) expectRight(geometry, order);
  }
};

TEST_P(Convolutions, OddChannels) { expectRightInEachOrder(kPlain); }

TEST_P(Convolutions, AlignedGroupsThatNeedNoCopy) {
  expectRightInEachOrder({2, 16, 8, 2, {4, 4}, {1, 1}, {0, 0}, {1, 1}, {1, 1}});
  expectRightInEachOrder({1, 8, 72, 1, {10, 12}, {3, 2}, {0, 0}, {1, 1}, {1, 4}});
}

TEST_P(Convolutions, ManyPixelsAreSplit) { expectRightInEachOrder({3, 3, 4, 2, {201}, {3}, {1}, {1}, {1}}); }

TEST_P(Convolutions, Depthwise) {
  expectRightInEachOrder({2, 1, 1, 11, {7, 6}, {3, 3}, {1, 2}, {2, 1}, {1, 2}});
  expectRightInEachOrder({2, 1, 1, 16, {19, 18}, {2, 3}, {0, 0}, {1, 1}, {1, 1}, CUDNN_CONVOLUTION});
}

TEST_P(Convolutions, RandomGeometries) {
  std::mt19937 generator(14);
  auto from = [&](int least, int most) { return least + static_cast<int>(generator() % (most - least + 1)); };
  for (int round = 0; round < 18; ++round) {
    SCOPED_TRACE(round);
    Geometry geometry{from(1, 2), from(1, 3), from(1, 3), from(1, 2)};
    geometry.mode = static_cast<cudnnConvolutionMode_t>(from(0, 1));
    for (int rank = 1 + round % 3, i = 0; i < rank; ++i) {
      const int taps = from(1, 3), dilation = from(1, 3), padding = from(0, 3);
      geometry.area.push_back(std::max(1, (taps - 1) * dilation + 1 - 2 * padding) + from(0, 5));
      geometry.taps.push_back(taps);
      geometry.padding.push_back(padding);
      geometry.strides.push_back(from(1, 5 - rank));
      geometry.dilations.push_back(dilation);
    }
    expectRight(geometry, static_cast<Order>(from(0, 2)), from(0, 1));
  }
}

class LargeConvolutions : public Convolutions {};

TEST_P(LargeConvolutions, LargeTile) {
  const Geometry geometry{2, 136, 144, 1, {28, 28}, {3, 3}, {1, 1}, {1, 1}, {1, 1}};
  for (Order order : {Order::ChannelsFirst, Order::ChannelsLast}) expectRight(geometry, order, 0);
}

TEST_P(Convolutions, BiasAndActivationAndTheBiasesGradient) {
  const ElementType type = GetParam();
  const Owned relu = make(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor);
  ASSERT_OK(cudnnSetActivationDescriptor(relu.get(), CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
  for (auto [inputs, outputs, groups] : {std::array{3, 8, 2}, {1, 1, 16}}) {
    for (Order order : {Order::ChannelsFirst, Order::ChannelsLast}) {
      Described all({2, inputs, outputs, groups, {4, 6}, {3, 3}, {1, 1}, {1, 1}, {1, 1}}, order, type);
      const HostTensor z(all.model.geometry.ySizes(), Order::ChannelsLast, all.model.generator);
      HostTensor bias({1, 16, 1, 1}, Order::ChannelsFirst, all.model.generator);
      const OnDevice zData(z.values, type.stored), biasData(bias.values, type.stored);
      const Owned zLayout = describe(z, type), biasLayout = describe(bias, type);
      ASSERT_OK(cudnnConvolutionBiasActivationForward(
          dnn, type.factor(2).get(), all.x, all.data[Model::X].get(), all.w, all.data[Model::W].get(),
          all.settings.get(), 1, nullptr, 0, type.factor(3).get(), zLayout.get(), zData.get(), biasLayout.get(),
          biasData.get(), relu.get(), all.y, all.data[Model::Y].get()));
      EXPECT_TRUE(all.data[Model::Y].holds(all.model.result(Model::Y, [&](double sum, double, const Ints& index) {
        return std::max(0.0, 2 * sum + 3 * z.values[z.offsetOf(index)].real() + bias.values[index[1]].real());
      })));

      ASSERT_OK(cudnnConvolutionBackwardBias(dnn, type.factor(2).get(), zLayout.get(), zData.get(),
                                             type.factor(1).get(), biasLayout.get(), biasData.get()));
      z.forEach([&](int at, const Ints& index) { bias.values[index[1]] += 2.0 * z.values[at]; });
      EXPECT_TRUE(biasData.holds(bias.values));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Convolutions, testing::Values(kHalf, kBrain, kSingle, kDouble),
                         [](const auto& info) { return info.param.name; });

INSTANTIATE_TEST_SUITE_P(Of, LargeConvolutions, testing::Values(kHalf, kSingle),
                         [](const auto& info) { return info.param.name; });

TEST_F(Dnn, DescriptorsGiveBackWhatTheyWereGiven) {
  const Geometry geometry{1, 2, 3, 2, {9, 11}, {3, 2}, {1, 0}, {2, 3}, {1, 2}, CUDNN_CONVOLUTION};
  const Described all(geometry, Order::ChannelsLast, kSingle);
  Ints sizes(4), padding(2), strides(2), dilations(2);
  ASSERT_OK(cudnnGetConvolutionNdForwardOutputDim(all.settings.get(), all.x, all.w, 4, sizes.data()));
  EXPECT_EQ(sizes, (Ints{1, 6, 5, 3}));
  int rank = 0;
  cudnnConvolutionMode_t mode;
  cudnnDataType_t type;
  ASSERT_OK(cudnnGetConvolutionNdDescriptor(all.settings.get(), 2, &rank, padding.data(), strides.data(),
                                            dilations.data(), &mode, &type));
  EXPECT_EQ(std::tie(padding, strides, dilations, mode),
            std::tie(geometry.padding, geometry.strides, geometry.dilations, geometry.mode));
  EXPECT_EQ(rank, 2);
}

TEST_F(Dnn, FindTimesADeterministicAlgorithm) {
  const Described all(kPlain, Order::ChannelsFirst, kSingle);
  for (const Direction& direction : kDirections) {
    cudnnConvolutionAlgoPerf_t results[2];
    int found = 0;
    ASSERT_OK(direction.find(dnn, all.layouts[direction.first].get(), all.layouts[direction.second].get(),
                             all.settings.get(), all.layouts[direction.result].get(), 2, &found, results));
    ASSERT_EQ(found, 1);
    EXPECT_OK(results[0].status);
    EXPECT_GE(results[0].time, 0);
    EXPECT_EQ(results[0].determinism, CUDNN_DETERMINISTIC);
  }
}

TEST_F(Dnn, RejectsWhatDoesNotFit) {
  const Described all(kPlain, Order::ChannelsFirst, kSingle), halves(kPlain, Order::ChannelsFirst, kHalf);
  const float one = 1;
  auto forward = [&](void* yLayout, const void* x, const float* alpha, int algorithm = 0) {
    return cudnnConvolutionForward(dnn, alpha, all.x, x, all.w, all.data[Model::W].get(), all.settings.get(), algorithm,
                                   nullptr, 0, &one, yLayout, all.data[Model::Y].get());
  };
  const void* x = all.data[Model::X].get();
  EXPECT_EQ(forward(all.x, x, &one), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(forward(nullptr, x, &one), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(forward(all.y, nullptr, &one), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(forward(all.y, x, nullptr), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(forward(all.y, x, &one, 8), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(forward(halves.y, x, &one), CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cudnnSetConvolutionGroupCount(all.settings.get(), 0), CUDNN_STATUS_BAD_PARAM);
  ASSERT_OK(cudnnSetConvolutionGroupCount(all.settings.get(), 5));
  EXPECT_EQ(forward(all.y, x, &one), CUDNN_STATUS_BAD_PARAM);
  EXPECT_TRUE(all.data[Model::Y].holds(all.model.tensors[Model::Y].values));
}

}  // namespace
