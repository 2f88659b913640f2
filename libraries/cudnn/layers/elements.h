#pragma once

#include "libraries/cudnn/layers/launch.h"

namespace ferry::cudnn::layers {

// The operands are in the order of Map::Operand. The inputs have one type, and are broadcast to the output's shape.
void runMap(const Handle& handle, Map map, const Operands& operands);

// Over the dimensions that have a bit in `reduced`. With `dy` it is the gradient.
void runSoftmax(const Handle& handle, Softmax softmax, const Operands& operands, unsigned reduced);

}  // namespace ferry::cudnn::layers
