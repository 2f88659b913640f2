// Pooling and the spatial transformer.
#include "tests/libraries/cudnn_layers/fixture.h"

namespace {

using Images = Layers;

// The spatial sizes are three, of which the first may be 1.
Values pooled(cudnnPoolingMode_t mode, const Values& x, const Sizes& in, const Sizes& out, const Sizes& window,
              const Sizes& padding, const Sizes& step) {
  const auto coordinates = [](int i, const Sizes& s) {
    return Sizes{i / s[2] / s[1] % s[0], i / s[2] % s[1], i % s[2]};
  };
  Values y(x.size() / elementsOf(in) * elementsOf(out));
  for (int o = 0; o < std::ssize(y); ++o) {
    Values seen;
    for (int w = 0; w < elementsOf(window); ++w) {
      int index = o / elementsOf(out), inside = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const int at = coordinates(o, out)[axis] * step[axis] - padding[axis] + coordinates(w, window)[axis];
        inside += at >= 0 && at < in[axis];
        index = index * in[axis] + at;
      }
      if (inside == 3) seen.push_back(x[index]);
    }
    const double count = mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING ? elementsOf(window) : seen.size();
    y[o] = mode == CUDNN_POOLING_MAX ? std::ranges::max(seen) : std::reduce(seen.begin(), seen.end()) / count;
  }
  return y;
}

TEST_P(Images, Pooling) {
  const auto pooling = MAKE_DESCRIPTOR(Pooling);
  for (int rank : {2, 3}) {
    for (auto mode : {CUDNN_POOLING_MAX, CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
                      CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING}) {
      const int first = 3 - rank;
      const Sizes in{rank == 3 ? 3 : 1, 5, 4}, window{rank - 1, 3, 2}, padding{0, 1, 1}, step{1, 2, 3},
          out{rank - 1, 3, 2};
      const auto withChannels = [&](const Sizes& spatial) {
        Sizes sizes{2, 2};
        sizes.insert(sizes.end(), spatial.begin() + first, spatial.end());
        return sizes;
      };
      Values distinct(4 * elementsOf(in));
      std::iota(distinct.begin(), distinct.end(), -120);
      std::ranges::shuffle(distinct, generator);
      TestTensor x(type, withChannels(in), blended(1 / 64.0, distinct, 0, distinct), Layout::ChannelsLast);
      const TestTensor y(type, withChannels(out)), dy = random(withChannels(out), Layout::WithGaps),
                                                   dx = random(withChannels(in));
      ASSERT_OK(cudnnSetPoolingNdDescriptor(pooling.get(), mode, CUDNN_PROPAGATE_NAN, rank, &window[first],
                                            &padding[first], &step[first]));
      Sizes sizes(rank + 2);
      ASSERT_OK(cudnnGetPoolingNdForwardOutputDim(pooling.get(), x.descriptor(), rank + 2, sizes.data()));
      EXPECT_EQ(sizes, withChannels(out));
      ASSERT_OK(cudnnPoolingForward(dnn, pooling.get(), factor(1), BOTH(x), factor(0), BOTH(y)));
      ASSERT_OK(cudnnPoolingBackward(dnn, pooling.get(), factor(2), BOTH(y), BOTH(dy), BOTH(x), factor(1), BOTH(dx)));
      const auto forward = [&] { return pooled(mode, x.values, in, out, window, padding, step); };
      EXPECT_TRUE(y.holds(forward()));
      EXPECT_TRUE(dx.holds(blended(2, gradientOf(forward, dy.values, x.values), 1, dx.values)));
    }
  }
}

TEST_P(Images, AMaximumHasOneSourceAndARuleForNans) {
  const auto pooling = MAKE_DESCRIPTOR(Pooling);
  const TestTensor x(type, {1, 1, 1, 6}, {3, 3, kNan, 1, 2, kNan}), dy(type, {1, 1, 1, 3}, {5, 6, 7});
  const TestTensor y(type, {1, 1, 1, 3}), dx(type, {1, 1, 1, 6});
  for (auto nans : {CUDNN_PROPAGATE_NAN, CUDNN_NOT_PROPAGATE_NAN}) {
    ASSERT_OK(cudnnSetPooling2dDescriptor(pooling.get(), CUDNN_POOLING_MAX_DETERMINISTIC, nans, 1, 2, 0, 0, 1, 2));
    ASSERT_OK(cudnnPoolingForward(dnn, pooling.get(), factor(1), BOTH(x), factor(0), BOTH(y)));
    ASSERT_OK(cudnnPoolingBackward(dnn, pooling.get(), factor(1), BOTH(y), BOTH(dy), BOTH(x), factor(0), BOTH(dx)));
    EXPECT_TRUE(y.holds(nans ? Values{3, kNan, kNan} : Values{3, 1, 2}));
    EXPECT_TRUE(dx.holds(nans ? Values{5, 0, 6, 0, 0, 7} : Values{5, 0, 0, 6, 7, 0}));
  }
}

TEST_P(Images, GridGenerator) {
  const Sizes sizes{2, 1, 15, 20};
  const auto transformer = MAKE_DESCRIPTOR(SpatialTransformer);
  ASSERT_OK(cudnnSetSpatialTransformerNdDescriptor(transformer.get(), CUDNN_SAMPLER_BILINEAR, type, 4, sizes.data()));
  TestTensor theta = random({2, 2, 3}), dTheta(type, {2, 2, 3}), grid(type, {2, 15, 20, 2}),
             dGrid = random({2, 15, 20, 2});
  ASSERT_OK(cudnnSpatialTfGridGeneratorForward(dnn, transformer.get(), theta.data(), grid.data()));
  ASSERT_OK(cudnnSpatialTfGridGeneratorBackward(dnn, transformer.get(), dGrid.data(), dTheta.data()));
  const auto forward = [&] {
    Values points;
    for (int i = 0; i < 1200; ++i) {
      const double* row = &theta.values[i / 600 * 6 + i % 2 * 3];
      const int across = i / 2 % 20, down = i / 40 % 15;
      points.push_back(row[0] * (across / 9.5 - 1) + row[1] * (down / 7.0 - 1) + row[2]);
    }
    return points;
  };
  EXPECT_TRUE(grid.holds(forward()));
  EXPECT_TRUE(dTheta.holds(gradientOf(forward, dGrid.values, theta.values)));
}

TEST_P(Images, SamplerInAGraph) {
  const Sizes in{2, 3, 4, 5}, out{2, 3, 6, 7};
  const auto transformer = MAKE_DESCRIPTOR(SpatialTransformer);
  ASSERT_OK(cudnnSetSpatialTransformerNdDescriptor(transformer.get(), CUDNN_SAMPLER_BILINEAR, type, 4, out.data()));
  Values points = randomValues(168);
  points[0] = kNan, points[3] = INFINITY;
  TestTensor x = random(in, Layout::ChannelsLast), grid(type, {2, 6, 7, 2}, points), dGrid = random({2, 6, 7, 2});
  const TestTensor y = random(out, Layout::WithGaps), dy = random(out), dx = random(in, Layout::WithGaps);
  runCaptured(
      [&] {
        EXPECT_OK(
            cudnnSpatialTfSamplerForward(dnn, transformer.get(), factor(2), BOTH(x), grid.data(), factor(1), BOTH(y)));
        EXPECT_OK(cudnnSpatialTfSamplerBackward(dnn, transformer.get(), factor(2), BOTH(x), factor(0.5), BOTH(dx),
                                                factor(-1), BOTH(dy), grid.data(), factor(3), dGrid.data()));
      },
      x.elementBytes() == 2);
  const auto forward = [&] {
    const auto tent = [](double coordinate, int size, int pixel) {
      return std::fmax(0, 1 - std::abs((coordinate + 1) * (size - 1) / 2 - pixel));
    };
    Values results(elementsOf(out));
    for (int i = 0; i < elementsOf(out); ++i) {
      const double* point = &grid.values[(i / 126 * 42 + i % 42) * 2];
      for (int p = 0; p < 20; ++p)
        results[i] += x.values[i / 42 * 20 + p] * tent(point[0], 5, p % 5) * tent(point[1], 4, p / 5);
    }
    return results;
  };
  Values sampled = blended(2, forward(), 1, y.values);
  for (size_t channel = 0; channel < 3; ++channel) sampled[channel * 42] = kNan;
  EXPECT_TRUE(y.holds(sampled));
  EXPECT_TRUE(dx.holds(blended(2, gradientOf(forward, dy.values, x.values), 0.5, dx.values)));
  EXPECT_TRUE(dGrid.holds(blended(-1, gradientOf(forward, dy.values, grid.values), 3, dGrid.values)));
}

IN_EACH_TYPE(Images);

}  // namespace
