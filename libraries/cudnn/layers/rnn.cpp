// The calls that run a recurrent network. They take the lengths from the descriptors, not from the device's copy.
#include "libraries/cudnn/layers/rnn_passes.h"

namespace ferry::cudnn::layers {
namespace {

bool isForTraining(cudnnForwardMode_t mode) { return upTo(CUDNN_FWD_MODE_TRAINING, mode) == CUDNN_FWD_MODE_TRAINING; }

const RnnData& outputFor(const Rnn& rnn, const RnnData& x, const RnnData* descriptor) {
  const RnnData& y = given(descriptor);
  require(y.type == x.type && y.layout == x.layout && y.steps == x.steps && y.lengths == x.lengths);
  require(y.width == rnn.widthBefore(rnn.layers));
  return y;
}

// Further dimensions of size 1 are allowed: PyTorch gives five.
void checkStates(const Rnn& rnn, const RnnData& x, const Tensor* descriptor, Size width) {
  const Tensor& states = described(descriptor);
  require(states.type == rnn.type && states.sizes[0] == rnn.passes() && states.sizes[1] == std::ssize(x.lengths));
  require(states.sizes[2] == width && states.elements() == states.sizes[0] * states.sizes[1] * width);
  require(states.isRowMajor());
}

void checkStates(const Rnn& rnn, const RnnData& x, const Tensor* h, const Tensor* c, OuterStates first,
                 OuterStates last) {
  if (first.h || last.h) checkStates(rnn, x, h, rnn.outputSize);
  if (rnn.cell == CUDNN_LSTM && (first.c || last.c)) checkStates(rnn, x, c, rnn.hiddenSize);
}

void getRnnSpaces(cudnnHandle_t handle, const Rnn* rnn, cudnnForwardMode_t mode, const RnnData* x,
                  size_t* workspaceBytes, size_t* reserveBytes) {
  const RnnRun run(use(handle), describedRnn(rnn), given(x), isForTraining(mode));
  giveIfAsked(workspaceBytes, run.workspace().bytes());
  giveIfAsked(reserveBytes, run.reserve().bytes());
}

void rnnForward(cudnnHandle_t handle, const Rnn* rnn, cudnnForwardMode_t mode, Address /*lengths*/,
                const RnnData* xData, Address x, const RnnData* yData, Address y, const Tensor* hTensor, Address hx,
                Address hy, const Tensor* cTensor, Address cx, Address cy, size_t weightBytes, Address weights,
                size_t workspaceBytes, Address workspace, size_t reserveBytes, Address reserve) {
  const RnnRun run(use(handle), describedRnn(rnn), given(xData), isForTraining(mode), workspace, reserve);
  require(x && y && weights && weightBytes >= rnn->weightBytes());
  run.workspace().requireWithin(workspaceBytes);
  run.reserve().requireWithin(reserveBytes);
  checkStates(*rnn, *xData, hTensor, cTensor, {hx, cx}, {hy, cy});
  run.scratch().lend(*handle, true);
  run.forward(weights, x, outputFor(*rnn, *xData, yData), y, {hx, cx}, {hy, cy});
}

// The reserve has what these two need of the forward pass's operands.
void rnnBackwardData(cudnnHandle_t handle, const Rnn* rnn, Address /*lengths*/, const RnnData* yData, Address /*y*/,
                     Address dy, const RnnData* xData, Address dx, const Tensor* hTensor, Address /*hx*/, Address dhy,
                     Address dhx, const Tensor* cTensor, Address /*cx*/, Address dcy, Address dcx, size_t weightBytes,
                     Address weights, size_t workspaceBytes, Address workspace, size_t reserveBytes, Address reserve) {
  const RnnRun run(use(handle), describedRnn(rnn), given(xData), true, workspace, reserve);
  require(dy && dx && weights && weightBytes >= rnn->weightBytes());
  run.workspace().requireWithin(workspaceBytes);
  run.reserve().requireWithin(reserveBytes);
  checkStates(*rnn, *xData, hTensor, cTensor, {dhx, dcx}, {dhy, dcy});
  run.scratch().lend(*handle, true);
  run.backwardData(weights, outputFor(*rnn, *xData, yData), dy, dx, {dhy, dcy}, {dhx, dcx});
}

void rnnBackwardWeights(cudnnHandle_t handle, const Rnn* rnn, cudnnWgradMode_t mode, Address /*lengths*/,
                        const RnnData* xData, Address /*x*/, const Tensor*, Address /*hx*/, const RnnData* yData,
                        Address /*y*/, size_t weightBytes, Address gradients, size_t workspaceBytes, Address workspace,
                        size_t reserveBytes, Address reserve) {
  const RnnRun run(use(handle), describedRnn(rnn), given(xData), true, workspace, reserve);
  require(gradients && weightBytes >= rnn->weightBytes());
  run.reserve().requireWithin(reserveBytes);
  outputFor(*rnn, *xData, yData);
  run.scratch().lend(*handle, workspace && workspaceBytes >= run.workspace().bytes());
  run.backwardWeights(gradients, upTo(CUDNN_WGRAD_MODE_SET, mode) == CUDNN_WGRAD_MODE_SET ? Write::Set : Write::Add);
}

}  // namespace

FERRY_CALL(cudnnGetRNNTempSpaceSizes, getRnnSpaces)
FERRY_CALL(cudnnRNNForward, rnnForward)
FERRY_CALL(cudnnRNNBackwardData_v8, rnnBackwardData)
FERRY_CALL(cudnnRNNBackwardWeights_v8, rnnBackwardWeights)

}  // namespace ferry::cudnn::layers
