#include "libraries/cudnn/convolution/passes.h"

#include <algorithm>
#include <numeric>

namespace ferry::cudnn::convolution {
namespace {

using Axes = std::array<Axis, 4>;

Axes singleAxis(Axis axis) { return {axis, {1, 0}, {1, 0}, {1, 0}}; }

NestedMatrix nestedMatrix(const Images& images, const Axes& rows, const Axes& columns) {
  return {{images.base, images.offset, rows[0].stride, columns[0].stride, images.groups.stride},
          {rows[1].stride, rows[2].stride, rows[3].stride},
          {columns[1].stride, columns[2].stride, columns[3].stride}};
}

void nestEpilogue(Epilogue& epilogue, const Axes& rows, const Axes& columns, Size firstDigits) {
  epilogue.isNested = true;
  epilogue.rows = radixOf(rows);
  epilogue.columns = radixOf(columns);
  epilogue.firstDigits = firstDigits;
}

Matrix matrixOf(const Images& images, Size rowStride = 0, Size columnStride = 0) {
  return {images.base, images.offset, rowStride, columnStride, images.groups.stride};
}

class Passes {
 public:
  Passes(Launcher& launcher, const Correlation& correlation)
      : launcher_(launcher),
        arithmetic_(launcher.arithmetic()),
        c_(correlation),
        runLength_(correlation.isDepthwise ? kRunLength : arithmetic_.chunkLength()) {}

  void forward(const Images& z) { correlate(paddedInput(), c_.stride, c_.dilation, c_.w, c_.y, z); }

  // The positions of x that are equal modulo the stride are a phase. The same few taps reach all of a phase, so its
  // gradient is a correlation of dy with those taps, reversed, and no product is spent on the gaps of a stride.
  void backwardData() {
    Point origin, area, phases, dilation;
    for (int i = 0; i < 3; ++i) {
      const Size reach = (c_.w.pixels[i].size - 1) * c_.dilation[i] - c_.padding[i];
      origin[i] = reach > 0 ? -(reach / c_.stride[i]) : groupsOf(-reach, c_.stride[i]);
      area[i] = std::max<Size>(1, (c_.x.pixels[i].size - 1 + c_.padding[i]) / c_.stride[i] - origin[i] + 1);
      phases[i] = std::min(c_.stride[i], c_.x.pixels[i].size);
      dilation[i] = c_.dilation[i] / std::gcd(c_.stride[i], c_.dilation[i]);
    }
    const Images gradient = region(c_.y, origin, area);
    for (Size index = 0; index < phases[0] * phases[1] * phases[2]; ++index) {
      const Point phase{index % phases[0], index / phases[0] % phases[1], index / phases[0] / phases[1]};
      Images dy = gradient, w = c_.isDepthwise ? c_.w : c_.w.transposed(), dx = c_.x;
      for (int i = 0; i < 3; ++i) {
        const Size stride = c_.stride[i], period = stride / std::gcd(stride, c_.dilation[i]);
        auto distance = [&](Size tap) { return phase[i] + c_.padding[i] - tap * c_.dilation[i]; };
        Size last = w.pixels[i].size - 1;
        while (last >= 0 && distance(last) % stride != 0) --last;
        w = w.slice(i, last, last < 0 ? 0 : last / period + 1, -period);
        dx = dx.slice(i, phase[i], groupsOf(dx.pixels[i].size - phase[i], stride), stride);
        if (last >= 0) dy.offset += (distance(last) / stride - origin[i]) * dy.pixels[i].stride;
      }
      correlate(dy, {1, 1, 1}, dilation, w, dx, dx);
    }
  }

  void backwardFilter() {
    const Images x = paddedInput(), &dw = c_.w;
    const Images dy = isReadable(c_.y) && c_.y.pixelStride() ? c_.y : packed(c_.y);
    WindowProduct arguments = windowsOf(x, c_.y, c_.stride, dw, c_.dilation);
    Product& product = arguments.product;
    const Matrix gradient = matrixOf(dy, 1, *dy.pixelStride());
    const Size taps = dw.pixelsInImage(), pixels = dy.pixelCount();
    Axes rows = dw.pixels, columns = singleAxis(dw.channels);
    if (!c_.isDepthwise) {
      rows = singleAxis(dw.pixels[3]);
      columns = {Axis{x.channels.size, dw.channels.stride}, dw.pixels[0], dw.pixels[1], dw.pixels[2]};
    }
    product.epilogue.c = product.epilogue.d = nestedMatrix(dw, rows, columns);
    nestEpilogue(product.epilogue, rows, columns, dw.channels.size);
    if (c_.isDepthwise) {
      product.a = matrixOf(x), product.b = gradient;
      runDepthwise("depthwise_gradient_", {taps, dw.channels.size, pixels, 1}, 1, 16, arguments);
    } else {
      product.a = gradient, product.b = matrixOf(x);
      runInTiles("filter_gradient_", {dw.pixels[3].size, taps * x.channels.size, pixels, dw.groups.size}, arguments);
    }
  }

 private:
  bool isReadable(const Images& images) const {
    return images.hasRuns(runLength_, arithmetic_.inputBytes) && images.isCompact();
  }

  Images packed(const Images& images) { return launcher_.pack(images, {}, images.area(), runLength_); }

  // The kernels check no bounds, so a region with padding in it is a copy.
  Images region(const Images& images, Point origin, Point area) {
    Images part = images;
    bool isInside = true;
    for (int i = 0; i < 3; ++i) {
      isInside &= origin[i] >= 0 && origin[i] + area[i] <= images.pixels[i].size;
      part = part.slice(i, origin[i], area[i]);
    }
    return isInside && isReadable(part) ? part : launcher_.pack(images, origin, area, runLength_);
  }

  Images paddedInput() {
    Point origin, area;
    for (int i = 0; i < 3; ++i) {
      origin[i] = -c_.padding[i];
      area[i] = (c_.y.pixels[i].size - 1) * c_.stride[i] + (c_.w.pixels[i].size - 1) * c_.dilation[i] + 1;
    }
    return region(c_.x, origin, area);
  }

  // One for each pixel of `result`.
  WindowProduct windowsOf(const Images& image, const Images& result, Point stride, const Images& filter,
                          Point dilation) const {
    Axes pixels = image.pixels, taps = singleAxis(image.channels);
    for (int i = 0; i < 3; ++i) {
      pixels[i] = {result.pixels[i].size, image.pixels[i].stride * stride[i]};
      taps[i + 1] = {filter.pixels[i].size, image.pixels[i].stride * dilation[i]};
    }
    return {{.epilogue = c_.epilogue}, nestOf(pixels), nestOf(taps)};
  }

  void correlate(const Images& image, Point stride, Point dilation, Images filter, const Images& result,
                 const Images& z) {
    const size_t mark = launcher_.mark();
    WindowProduct arguments = windowsOf(image, result, stride, filter, dilation);
    Product& product = arguments.product;
    Epilogue& out = product.epilogue;
    const Size taps = filter.pixelsInImage(), depth = taps * image.channels.size;
    if (taps == 0) {
      out.alpha = {};
    } else if (!isReadable(filter) || filter.pixelStride() != filter.channels.size) {
      filter = packed(filter);
    }
    product.a = matrixOf(image), product.b = matrixOf(filter, depth, 1);
    Extents extents{result.pixelCount(), result.channels.size, c_.isDepthwise ? taps : depth, result.groups.size};

    Axes rows = result.pixels, zRows = z.pixels;
    Axes columns = singleAxis(result.channels), zColumns = singleAxis(z.channels);
    mergeAxes(rows, zRows);
    const bool isAcross = !c_.isDepthwise && rows[0].size > 1 && rows[0].stride < columns[0].stride;
    if (isAcross) {
      std::swap(rows, columns), std::swap(zRows, zColumns);
      std::swap(product.a, product.b), std::swap(extents.m, extents.n);
      out.bias = transposed(out.bias);
    }
    out.d = nestedMatrix(result, rows, columns);
    out.c = nestedMatrix(z, zRows, zColumns);
    nestEpilogue(out, rows, columns, columns[0].size);
    if (c_.isDepthwise) {
      runDepthwise("depthwise_", extents, kPixelsPerThread, 0, arguments);
    } else {
      runInTiles(isAcross ? "convolve_across_" : "convolve_down_", extents, arguments);
    }
    launcher_.release(mark);
  }

  void runInTiles(const char* family, const Extents& extents, const WindowProduct& arguments) {
    const Schedule schedule = Schedule::inTiles(arithmetic_, extents, arithmetic_ != kF64);
    launcher_.run(family + schedule.variant(), schedule, arguments);
  }

  void runDepthwise(const char* family, const Extents& extents, int rowsPerThread, int blocksPerMultiprocessor,
                    const WindowProduct& arguments) {
    const Size threads = groupsOf(extents.m, rowsPerThread) * groupsOf(extents.n, kRunLength);
    if (threads > INT32_MAX) refuse("a depthwise convolution with 2^36 results");
    const Schedule schedule(arithmetic_, extents, groupsOf(threads, kProductThreads), blocksPerMultiprocessor);
    launcher_.run(family + std::string(arithmetic_.input), schedule, arguments);
  }

  Launcher& launcher_;
  Arithmetic arithmetic_;
  const Correlation& c_;
  int runLength_;  // How many channels the kernels read at once.
};

}  // namespace

void runForward(Launcher& launcher, const Correlation& correlation, const Images& z) {
  Passes(launcher, correlation).forward(z);
}
void runBackwardData(Launcher& launcher, const Correlation& correlation) {
  Passes(launcher, correlation).backwardData();
}
void runBackwardFilter(Launcher& launcher, const Correlation& correlation) {
  Passes(launcher, correlation).backwardFilter();
}

}  // namespace ferry::cudnn::convolution
