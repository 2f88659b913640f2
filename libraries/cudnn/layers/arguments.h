// The argument of each of the layers' kernels. An address of zero stands for an operand that is absent.
#pragma once

#include "libraries/cudnn/activation.h"
#include "libraries/cudnn/layers/operands.h"

namespace ferry::cudnn::layers {

// Carries words from the host. Unlike a copy's source, a kernel's argument is kept by a captured graph.
struct Upload {
  static constexpr unsigned kMostWords = kBlockThreads;

  Address destination;
  unsigned count;
  int words[kMostWords];
};

// out = operation(a, b, c), element by element.
struct Map {
  enum Operand { Out, A, B, C };
  enum Operation : int {
    // As cudnnOpTensorOp_t has them.
    Add,
    Multiply,
    Minimum,
    Maximum,
    SquareRoot,
    Not,

    Copy,
    Fill,
    Activate,
    ActivationGradient,  // a is dy, b is y and c is x.
  };

  Operation operation;
  Address out, a, b, c;
  Blend blend;
  Number aFactor = 1, bFactor = 1;
  unsigned long long fillBits;
  cudnnActivationMode_t activation;
  Number coefficient;  // ELU's alpha, or swish's beta.
  Clamp clamp;         // Of a ReLU. Its rule for NaNs is also that of Minimum and Maximum.
  IndexSpace space;
};

// The generator's state is one word. A draw advances it, and gives the key from which a whole mask follows.
using RandomWord = unsigned long long;

struct DropoutDraw {
  Address state, key;
};

struct DropoutMask {
  enum Operand { Out, In, Position };

  Address out, in, key;
  float rate;
  Number scale;
  IndexSpace space;
};

struct Sum {
  enum Operand { In, Out };

  Reduction reduction;
  Address in, out;
  Blend blend;
};

struct Softmax {
  enum Operand { Out, In, Dy };  // The gradient's input is y.

  Reduction reduction;
  Address out, in, dy;
  Blend blend;
  bool isLogarithmic;
};

struct BatchNorm {
  enum Operand { X, Y, Z, Dy, Dx, Parameter };  // Z is dz in the backward pass.
  static constexpr int kPartialNumbers = 3;     // The most that a slice leaves for each feature.

  Reduction reduction;
  Address x, y, z, dy, dx;
  Address scale, bias, scaleGradient, biasGradient, runningMean, runningVariance;
  Address mean, spread;  // The spread is 1 / sqrt(variance + epsilon), or for inference the variance.
  bool isInference;
  Number epsilon;
  Blend blend, parameterBlend;
  Clamp activation;
  Address partials, sums;
  unsigned slices;
};

struct Pooling {
  static constexpr int kRank = 3;
  struct Axis {
    int input, output, window, padding, step;
  };
  struct Operand {
    Address address;
    int imageStride, channelStride, strides[kRank];
  };

  Operand x, y, dx, dy;
  Axis axes[kRank];
  unsigned count, channels;
  cudnnPoolingMode_t mode;
  bool keepsNans;
  Blend blend;
};

struct Sampling {
  struct Images {
    Address address;
    int strides[4];
  };

  Images x, y, dx;  // y is dy in the backward pass, and dx is then of the wide type.
  Address grid, gridGradient, theta;
  int images, channels, inputHeight, inputWidth, height, width;
  Blend blend, gridBlend;
};

struct Ctc {
  struct Sequences {
    Address address;
    Size strides[3];  // Of the step, the sample and the symbol.
  };

  Sequences probabilities, gradients;
  Address labels, labelLengths, inputLengths, costs;
  // For each direction and sample, the log probability of reaching each state at each step, before its emission.
  Address paths;
  Address logLikelihoods, labelStarts;
  int steps, samples, symbols;
  int labelLimit, longestLabel;  // The most that a length may say, and the longest that can have a path.
  bool isLogarithmic, skipsImpossible;
};

// A recurrent network works on packed rows: step after step, and in each the sequences that are still running, longest
// first. A sequence's place in that order is its slot.
struct RnnOrder {
  Address sequences;  // The sequence in each slot.
  Address firstRows;  // Of each step, and then the end.
  unsigned steps, slots;
};

struct RnnPacking {
  RnnOrder order;
  Address packed, outer;
  unsigned width;
  Size stepStride, sequenceStride;  // In rows. Both are zero if the outer data is packed too.
  bool isUnpacking;
  unsigned long long fillBits;
};

// Moves a layer's states between the caller's order and that of the slots.
struct RnnStates {
  RnnOrder order;
  Address h, c, outerH, outerC;  // c is of the wide type.
  unsigned outputSize, hiddenSize;
  bool isStoring;
};

// One step of one layer, in one direction. Every address but the biases' is that of the step's first row.
struct RnnCell {
  cudnnRNNMode_t mode;
  unsigned rows, hiddenSize, outputSize;
  Address gates;      // Wide. The forward pass finds the input's products here, and leaves the gates' values.
  Address recurrent;  // Wide. The state's products.
  Address inputBias, recurrentBias;
  Address skippedInput;  // Stands for all of the input's products; in the backward pass, its gradient.
  Address h, c;          // The running states, or their gradients. With a projection, the cell does not write h.
  Address output;        // Before any projection; in the backward pass, its gradient.
  Size outputStride;
  Address oldH;
  Address memory;                              // Wide. An LSTM's old c, or the state's term in a GRU's candidate.
  Address inputGradients, recurrentGradients;  // Of the products. Only in a GRU do they differ.
  Clamp clip;
};

}  // namespace ferry::cudnn::layers
