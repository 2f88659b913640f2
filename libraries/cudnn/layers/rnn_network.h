// The descriptor of a recurrent network, and the layout of its weights.
#pragma once

#include "libraries/cudnn/layers/dropout.h"
#include "libraries/cudnn/layers/matrices.h"

namespace ferry::cudnn::layers {

// Of a pass: one layer in one direction, which the manual calls a pseudo-layer. A matrix has the rows of one gate after
// those of another. A bias is one row.
struct RnnWeights {
  Matrix input, recurrent, projection, inputBias, recurrentBias;
};

struct Rnn {
  cudnnRNNAlgo_t algorithm;  // A hint, as is the type of maths.
  cudnnRNNMode_t cell;
  cudnnRNNBiasMode_t biases;
  cudnnDirectionMode_t direction;
  cudnnRNNInputMode_t inputMode;
  Type type, precision;
  cudnnMathType_t maths;
  int inputSize, hiddenSize, outputSize, layers;  // All are zero until it is set.
  const Dropout* dropout;
  unsigned flags;

  cudnnRNNClipMode_t clipMode;
  Clamp clip;

  int directions() const { return direction == CUDNN_BIDIRECTIONAL ? 2 : 1; }
  int passes() const { return layers * directions(); }
  int gates() const { return cell == CUDNN_LSTM ? 4 : cell == CUDNN_GRU ? 3 : 1; }
  Size gateWidth() const { return Size{gates()} * hiddenSize; }
  // Of the rows that enter a layer; for `layers`, of those that leave the last.
  Size widthBefore(int layer) const { return layer == 0 ? inputSize : Size{directions()} * outputSize; }
  bool isProjected() const { return outputSize < hiddenSize; }

  // The matrices of every pass come first, and then the biases, with no gaps.
  size_t weightBytes() const;
  RnnWeights weightsOf(int pass, Address space) const;
};

// Checks that a descriptor has been set.
const Rnn& describedRnn(const Rnn* rnn);

}  // namespace ferry::cudnn::layers
