#include "libraries/cudnn/layers/dropout.h"

#include <bit>

#include "libraries/cudnn/layers/elements.h"

namespace ferry::cudnn::layers {
namespace {

void requireRandomWord(Address address, size_t bytes) {
  require(address && address % sizeof(RandomWord) == 0 && bytes >= sizeof(RandomWord));
}

void getStateBytes(cudnnHandle_t handle, size_t* bytes) {
  require(handle != nullptr);
  given(bytes) = sizeof(RandomWord);
}

void getDropoutReserve(const Tensor* tensor, size_t* bytes) {
  described(tensor);
  given(bytes) = sizeof(RandomWord);
}

// With no state, only the rate changes.
void restoreDropout(Dropout* descriptor, cudnnHandle_t handle, float rate, Address state, size_t stateBytes,
                    unsigned long long seed) {
  Dropout& dropout = given(descriptor);
  require(handle && rate >= 0 && rate <= 1);
  if (state) requireRandomWord(state, stateBytes);
  dropout = state ? Dropout{rate, state, seed} : Dropout{rate, dropout.state, dropout.seed};
}

void setDropout(Dropout* descriptor, cudnnHandle_t handle, float rate, Address state, size_t stateBytes,
                unsigned long long seed) {
  restoreDropout(descriptor, handle, rate, state, stateBytes, seed);
  if (state) upload(use(handle), state, std::bit_cast<std::array<int, 2>>(seed));
}

void getDropout(const Dropout* descriptor, cudnnHandle_t, float* rate, Address* state, unsigned long long* seed) {
  giveIfAsked(rate, given(descriptor).rate);
  giveIfAsked(state, descriptor->state);
  giveIfAsked(seed, descriptor->seed);
}

template <bool isForward>
void drop(cudnnHandle_t handle, const Dropout* descriptor, const Tensor* inTensor, Address in, const Tensor* outTensor,
          Address out, Address reserve, size_t reserveBytes) {
  const Handle& dnn = use(handle);
  const Dropout& dropout = given(descriptor);
  require(in && out);
  describedLike(described(inTensor), outTensor);
  if (dropout.rate == 0) return runMap(dnn, {.operation = Map::Copy, .out = out, .a = in}, {outTensor, inTensor});
  requireRandomWord(reserve, reserveBytes);
  if (isForward) drawMask(dnn, dropout, reserve);
  applyDropout(dnn, dropout, reserve, *inTensor, in, *outTensor, out);
}

}  // namespace

void drawMask(const Handle& handle, const Dropout& dropout, Address key) {
  require(dropout.state != 0);
  const DropoutDraw draw{dropout.state, key};
  launchThreads(handle, "draw", 1, &draw);
}

void applyDropout(const Handle& handle, const Dropout& dropout, Address key, const Tensor& inTensor, Address in,
                  const Tensor& outTensor, Address out) {
  const Tensor positions = rowMajor(inTensor, inTensor.type);  // So that the mask is the same in any layout.
  const double scale = dropout.rate < 1 ? 1 / (1.0 - dropout.rate) : 0;
  const DropoutMask mask{out, in, key, dropout.rate, scale, indexSpace({&outTensor, &inTensor, &positions})};
  launchThreads(handle, kernelName("applyMask", inTensor.type), mask.space.count, &mask);
}

FERRY_DESCRIPTOR(Dropout, Dropout)
FERRY_CALL(cudnnDropoutGetStatesSize, getStateBytes)
FERRY_CALL(cudnnDropoutGetReserveSpaceSize, getDropoutReserve)
FERRY_CALL(cudnnSetDropoutDescriptor, setDropout)
FERRY_CALL(cudnnRestoreDropoutDescriptor, restoreDropout)
FERRY_CALL(cudnnGetDropoutDescriptor, getDropout)
FERRY_CALL(cudnnDropoutForward, drop<true>)
FERRY_CALL(cudnnDropoutBackward, drop<false>)

}  // namespace ferry::cudnn::layers
