#include "libraries/cudnn/layers/rnn_network.h"

#include <algorithm>

namespace ferry::cudnn::layers {
namespace {

// Zero if the input is skipped.
Size inputColumns(const Rnn& rnn, int layer) {
  return layer == 0 && rnn.inputMode == CUDNN_SKIP_INPUT ? 0 : rnn.widthBefore(layer);
}

bool hasInputBias(const Rnn& rnn) {
  return rnn.biases == CUDNN_RNN_DOUBLE_BIAS || rnn.biases == CUDNN_RNN_SINGLE_INP_BIAS;
}
bool hasRecurrentBias(const Rnn& rnn) {
  return rnn.biases == CUDNN_RNN_DOUBLE_BIAS || rnn.biases == CUDNN_RNN_SINGLE_REC_BIAS;
}

// These count the elements of the passes before `pass`.
Size matricesBefore(const Rnn& rnn, int pass) {
  const Size first = std::min(pass, rnn.directions());
  const Size columns =
      first * inputColumns(rnn, 0) + (pass - first) * inputColumns(rnn, 1) + Size{pass} * rnn.outputSize;
  return columns * rnn.gateWidth() + (rnn.isProjected() ? Size{pass} * rnn.outputSize * rnn.hiddenSize : 0);
}

Size biasesBefore(const Rnn& rnn, int pass) {
  return pass * rnn.gateWidth() * (hasInputBias(rnn) + hasRecurrentBias(rnn));
}

void setRnn(Rnn* descriptor, cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell, cudnnRNNBiasMode_t biases,
            cudnnDirectionMode_t direction, cudnnRNNInputMode_t inputMode, Type type, Type precision,
            cudnnMathType_t maths, int inputSize, int hiddenSize, int outputSize, int layers, const Dropout* dropout,
            unsigned flags) {
  constexpr unsigned kPaddedIo = 1;  // Padding works without it too.
  constexpr int kMostLayers = 1 << 16;
  floatName(type);
  require((precision == type || precision == wideType(type)) && flags <= kPaddedIo);
  require(inputSize > 0 && layers > 0 && outputSize > 0 && outputSize <= hiddenSize);
  require(inputMode != CUDNN_SKIP_INPUT || inputSize == hiddenSize);
  if (outputSize < hiddenSize && cell != CUDNN_LSTM) refuse("a projection in a network that is not an LSTM");
  if (layers > kMostLayers) refuse("a recurrent network of over 65,536 layers");
  const Rnn rnn{upTo(CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H, algorithm),
                upTo(CUDNN_GRU, cell),
                upTo(CUDNN_RNN_SINGLE_REC_BIAS, biases),
                upTo(CUDNN_BIDIRECTIONAL, direction),
                upTo(CUDNN_SKIP_INPUT, inputMode),
                type,
                precision,
                upTo(CUDNN_FMA_MATH, maths),
                inputSize,
                hiddenSize,
                outputSize,
                layers,
                dropout,
                flags,
                given(descriptor).clipMode,
                descriptor->clip};
  checkedCount(Size{hiddenSize} * std::max(inputSize, outputSize));
  *descriptor = rnn;
}

void getRnn(const Rnn* descriptor, int* algorithm, int* cell, int* biases, int* direction, int* inputMode, Type* type,
            Type* precision, int* maths, int* inputSize, int* hiddenSize, int* outputSize, int* layers,
            const Dropout** dropout, unsigned* flags) {
  const Rnn& rnn = given(descriptor);
  require(rnn.layers > 0, Cause::NotInitialized);
  giveIfAsked(algorithm, rnn.algorithm);
  giveIfAsked(cell, rnn.cell);
  giveIfAsked(biases, rnn.biases);
  giveIfAsked(direction, rnn.direction);
  giveIfAsked(inputMode, rnn.inputMode);
  giveIfAsked(type, rnn.type);
  giveIfAsked(precision, rnn.precision);
  giveIfAsked(maths, rnn.maths);
  giveIfAsked(inputSize, rnn.inputSize);
  giveIfAsked(hiddenSize, rnn.hiddenSize);
  giveIfAsked(outputSize, rnn.outputSize);
  giveIfAsked(layers, rnn.layers);
  giveIfAsked(dropout, rnn.dropout);
  giveIfAsked(flags, rnn.flags);
}

void setClip8(Rnn* descriptor, cudnnRNNClipMode_t mode, cudnnNanPropagation_t nans, double low, double high) {
  Rnn& rnn = given(descriptor);
  require(upTo(CUDNN_RNN_CLIP_MINMAX, mode) == CUDNN_RNN_CLIP_NONE || low <= high);
  rnn.clip = {low, high, upTo(CUDNN_PROPAGATE_NAN, nans) == CUDNN_PROPAGATE_NAN};
  rnn.clipMode = mode;
}

void setClip9(Rnn* descriptor, cudnnRNNClipMode_t mode, double low, double high) {
  setClip8(descriptor, mode, CUDNN_PROPAGATE_NAN, low, high);
}

void getClip8(const Rnn* descriptor, int* mode, cudnnNanPropagation_t* nans, double* low, double* high) {
  const Rnn& rnn = given(descriptor);
  giveIfAsked(mode, rnn.clipMode);
  giveIfAsked(nans, rnn.clip.keepsNans ? CUDNN_PROPAGATE_NAN : CUDNN_NOT_PROPAGATE_NAN);
  giveIfAsked(low, rnn.clip.low.f64);
  giveIfAsked(high, rnn.clip.high.f64);
}

void getClip9(const Rnn* descriptor, int* mode, double* low, double* high) {
  getClip8(descriptor, mode, nullptr, low, high);
}

// Every algorithm has the same kernels, so there is nothing to build.
void buildRnn(cudnnHandle_t handle, const Rnn* descriptor, int batchSize) {
  describedRnn(descriptor);
  require(handle && batchSize > 0);
}

void getWeightBytes(cudnnHandle_t handle, const Rnn* descriptor, size_t* bytes) {
  require(handle != nullptr);
  given(bytes) = describedRnn(descriptor).weightBytes();
}

// One that is absent has no address and no dimensions.
void giveWeights(const Matrix& matrix, Size rows, Size columns, Tensor* tensor, Address* address) {
  giveIfAsked(address, matrix.address);
  giveIfAsked(tensor, matrix ? Tensor{matrix.type, 3, {1, rows, columns}, {rows * columns, columns, 1}} : Tensor{});
}

// The parts are numbered: the input's gates, the state's gates, and an LSTM's projection.
void getWeights(cudnnHandle_t handle, const Rnn* descriptor, int pass, size_t bytes, Address space, int part,
                Tensor* matrixTensor, Address* matrixAddress, Tensor* biasTensor, Address* biasAddress) {
  const Rnn& rnn = describedRnn(descriptor);
  require(handle && space && bytes >= rnn.weightBytes());
  const RnnWeights weights = rnn.weightsOf(upTo(rnn.passes() - 1, pass), space);
  Matrix matrix = weights.projection, bias;
  if (upTo(2 * rnn.gates() - (rnn.cell != CUDNN_LSTM), part) < 2 * rnn.gates()) {
    const bool isInput = part < rnn.gates();
    const Size first = Size{part % rnn.gates()} * rnn.hiddenSize;
    matrix = (isInput ? weights.input : weights.recurrent).rowsFrom(first, rnn.hiddenSize);
    bias = (isInput ? weights.inputBias : weights.recurrentBias).columnsFrom(first, rnn.hiddenSize);
  }
  giveWeights(matrix, matrix.rows, matrix.columns, matrixTensor, matrixAddress);
  giveWeights(bias, rnn.hiddenSize, 1, biasTensor, biasAddress);
}

}  // namespace

size_t Rnn::weightBytes() const {
  return (matricesBefore(*this, passes()) + biasesBefore(*this, passes())) * bytesOf(type);
}

RnnWeights Rnn::weightsOf(int pass, Address space) const {
  Size next = matricesBefore(*this, pass);
  const auto take = [&](Size rows, Size columns) {
    const Address address = rows * columns > 0 ? space + next * bytesOf(type) : 0;
    next += rows * columns;
    return Matrix{address, type, rows, columns};
  };
  RnnWeights weights;
  weights.input = take(gateWidth(), inputColumns(*this, pass / directions()));
  weights.recurrent = take(gateWidth(), outputSize);
  weights.projection = take(isProjected() ? outputSize : 0, hiddenSize);
  next = matricesBefore(*this, passes()) + biasesBefore(*this, pass);
  weights.inputBias = take(hasInputBias(*this), gateWidth());
  weights.recurrentBias = take(hasRecurrentBias(*this), gateWidth());
  return weights;
}

const Rnn& describedRnn(const Rnn* rnn) {
  require(given(rnn).layers > 0);
  return *rnn;
}

FERRY_DESCRIPTOR(RNN, Rnn)
FERRY_CALL(cudnnSetRNNDescriptor_v8, setRnn)
FERRY_CALL(cudnnGetRNNDescriptor_v8, getRnn)
FERRY_CALL(cudnnRNNSetClip_v8, setClip8)
FERRY_CALL(cudnnRNNSetClip_v9, setClip9)
FERRY_CALL(cudnnRNNGetClip_v8, getClip8)
FERRY_CALL(cudnnRNNGetClip_v9, getClip9)
FERRY_CALL(cudnnBuildRNNDynamic, buildRnn)
FERRY_CALL(cudnnGetRNNWeightSpaceSize, getWeightBytes)
FERRY_CALL(cudnnGetRNNWeightParams, getWeights)

}  // namespace ferry::cudnn::layers
