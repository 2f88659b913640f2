// The three directions of a convolution, each as products of an image's windows.
#pragma once

#include "libraries/cudnn/convolution/launcher.h"

namespace ferry::cudnn::convolution {

// A cross-correlation. For a depthwise one, all have one group, and the filter has one image.
struct Correlation {
  Images x, w, y;
  Point padding, stride, dilation;  // `padding` is that before the image.
  bool isDepthwise;
  Epilogue epilogue;  // With no C and D yet. Its bias has a column for each channel, and a batch for each group.
};

// `z` is the epilogue's C.
void runForward(Launcher& launcher, const Correlation& correlation, const Images& z);
void runBackwardData(Launcher& launcher, const Correlation& correlation);
void runBackwardFilter(Launcher& launcher, const Correlation& correlation);

}  // namespace ferry::cudnn::convolution
