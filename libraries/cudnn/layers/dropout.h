// Dropout. A mask is never stored: it follows from a key, which the backward pass finds in the reserve.
#pragma once

#include "libraries/cudnn/layers/launch.h"

namespace ferry::cudnn::layers {

struct Dropout {
  float rate;
  Address state;
  unsigned long long seed;
};

// Writes a new key at `key`. The state advances on the device, so each launch of a graph draws its own.
void drawMask(const Handle& handle, const Dropout& dropout, Address key);

void applyDropout(const Handle& handle, const Dropout& dropout, Address key, const Tensor& inTensor, Address in,
                  const Tensor& outTensor, Address out);

}  // namespace ferry::cudnn::layers
