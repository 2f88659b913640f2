// The CTC loss. Both algorithms are the deterministic one.
#include <algorithm>
#include <numeric>

#include "libraries/cudnn/layers/elements.h"

namespace ferry::cudnn::layers {
namespace {

constexpr int kDefaultLongestLabel = 256;

struct CtcLoss {
  Type type = CUDNN_DATA_FLOAT;
  cudnnLossNormalizationMode_t normalisation = CUDNN_LOSS_NORMALIZATION_NONE;
  // The older calls name these with cudnnNanPropagation_t, whose values mean the same.
  cudnnCTCGradMode_t gradientMode = CUDNN_CTC_ZERO_OOB_GRADIENTS;
  int longestLabel = kDefaultLongestLabel;
};

void setCtc(CtcLoss* descriptor, Type type, cudnnLossNormalizationMode_t normalisation, cudnnCTCGradMode_t gradientMode,
            int longestLabel) {
  require(type == wideType(type) && longestLabel >= 0);
  given(descriptor) = {type, upTo(CUDNN_LOSS_NORMALIZATION_SOFTMAX, normalisation),
                       upTo(CUDNN_CTC_SKIP_OOB_GRADIENTS, gradientMode), longestLabel};
}

void setCtcModes(CtcLoss* descriptor, Type type, cudnnLossNormalizationMode_t normalisation,
                 cudnnCTCGradMode_t gradientMode) {
  setCtc(descriptor, type, normalisation, gradientMode, kDefaultLongestLabel);
}

void setCtcType(CtcLoss* descriptor, Type type) {
  setCtcModes(descriptor, type, CUDNN_LOSS_NORMALIZATION_NONE, CUDNN_CTC_ZERO_OOB_GRADIENTS);
}

void getCtc(const CtcLoss* descriptor, Type* type, int* normalisation, int* gradientMode, int* longestLabel) {
  const CtcLoss& loss = given(descriptor);
  giveIfAsked(type, loss.type);
  giveIfAsked(normalisation, loss.normalisation);
  giveIfAsked(gradientMode, loss.gradientMode);
  giveIfAsked(longestLabel, loss.longestLabel);
}

void getCtcModes(const CtcLoss* descriptor, Type* type, int* normalisation, int* gradientMode) {
  getCtc(descriptor, type, normalisation, gradientMode, nullptr);
}

void getCtcType(const CtcLoss* descriptor, Type* type) { getCtcModes(descriptor, type, nullptr, nullptr); }

Ctc::Sequences sequencesAt(const Tensor& tensor, Address address) {
  return {address, {tensor.strides[0], tensor.strides[1], tensor.strides[2]}};
}

// One call, and its workspace.
class CtcPlan {
 public:
  CtcPlan(const CtcLoss* descriptor, cudnnCTCLossAlgo_t algorithm, const Tensor* inputs, Address workspace)
      : loss_(given(descriptor)), inputs_(described(inputs)), arena_(workspace) {
    upTo(CUDNN_CTC_LOSS_ALGO_NON_DETERMINISTIC, algorithm);
    require(inputs_.rank == 3);
    if (inputs_.type != loss_.type) refuse("a CTC loss in another type than its input's");
    checkedCount(2 * inputs_.sizes[0] + 1);
    checkedCount(inputs_.elements());
    ctc_.steps = static_cast<int>(inputs_.sizes[0]);
    ctc_.samples = static_cast<int>(inputs_.sizes[1]);
    ctc_.symbols = static_cast<int>(inputs_.sizes[2]);
    ctc_.isLogarithmic = loss_.normalisation == CUDNN_LOSS_NORMALIZATION_SOFTMAX;
    ctc_.skipsImpossible = loss_.gradientMode == CUDNN_CTC_SKIP_OOB_GRADIENTS;
  }

  void useDeviceLabels(Address labels, Address labelLengths, Address inputLengths) {
    ctc_.labels = labels, ctc_.labelLengths = labelLengths, ctc_.inputLengths = inputLengths;
    layOut(loss_.longestLabel);
  }

  void useHostLabels(const int* labels, const int* labelLengths, const int* inputLengths) {
    const auto isWithin = [](std::span<const int> values, int last) {
      return std::ranges::all_of(values, [&](int value) { return value >= 0 && value <= last; });
    };
    require(labelLengths && inputLengths);
    const size_t samples = ctc_.samples;
    hostLabelLengths_ = {labelLengths, samples};
    hostInputLengths_ = {inputLengths, samples};
    require(isWithin(hostLabelLengths_, INT32_MAX) && isWithin(hostInputLengths_, ctc_.steps));
    const unsigned count = checkedCount(std::accumulate(labelLengths, labelLengths + samples, Size{}));
    require(labels || count == 0);
    hostLabels_ = {labels, count};
    require(isWithin(hostLabels_, ctc_.symbols - 1));
    ctc_.labels = arena_.take(1, count, sizeof(int));
    ctc_.labelLengths = arena_.take(1, ctc_.samples, sizeof(int));
    ctc_.inputLengths = arena_.take(1, ctc_.samples, sizeof(int));
    layOut(std::ranges::max(hostLabelLengths_));
  }

  size_t workspaceBytes() const { return arena_.bytes(); }

  void run(const Handle& handle, Address inputs, Address costs, const Tensor* gradientTensor, Address gradients,
           size_t workspaceBytes) {
    require(inputs && costs);
    arena_.requireWithin(workspaceBytes);
    if (gradients) ctc_.gradients = sequencesAt(describedLike(inputs_, gradientTensor), gradients);
    upload(handle, ctc_.labels, hostLabels_);
    upload(handle, ctc_.labelLengths, hostLabelLengths_);
    upload(handle, ctc_.inputLengths, hostInputLengths_);
    ctc_.costs = costs;
    ctc_.probabilities = sequencesAt(inputs_, inputs);
    if (ctc_.isLogarithmic) {
      const Tensor packed = rowMajor(inputs_, loss_.type);
      runSoftmax(handle, {.out = logarithms_, .in = inputs, .isLogarithmic = true}, {&packed, &inputs_}, 1 << 2);
      ctc_.probabilities = sequencesAt(packed, logarithms_);
    }
    launchGrid(handle, kernelName("ctcPaths", loss_.type), {checkedCount(ctc_.samples), gradients ? 2u : 1u}, &ctc_);
    if (gradients) launchThreads(handle, kernelName("ctcGradients", loss_.type), inputs_.elements(), &ctc_);
  }

 private:
  void layOut(int longestLabel) {
    const size_t bytes = bytesOf(loss_.type);
    ctc_.labelLimit = longestLabel;
    ctc_.longestLabel = std::min(longestLabel, ctc_.steps);
    ctc_.paths = arena_.take(Size{2} * ctc_.samples * (ctc_.steps + 1), 2 * ctc_.longestLabel + 1, bytes);
    ctc_.logLikelihoods = arena_.take(1, ctc_.samples, bytes);
    ctc_.labelStarts = arena_.take(1, ctc_.samples, sizeof(int));
    if (ctc_.isLogarithmic) logarithms_ = arena_.take(1, inputs_.elements(), bytes);
  }

  const CtcLoss& loss_;
  const Tensor& inputs_;
  Arena arena_;
  Ctc ctc_{};
  Address logarithms_ = 0;
  std::span<const int> hostLabels_, hostLabelLengths_, hostInputLengths_;
};

void getCtcWorkspace(cudnnHandle_t handle, const Tensor* inputs, const Tensor*, const int* labels,
                     const int* labelLengths, const int* inputLengths, cudnnCTCLossAlgo_t algorithm,
                     const CtcLoss* descriptor, size_t* bytes) {
  require(handle != nullptr);
  CtcPlan plan(descriptor, algorithm, inputs, 0);
  plan.useHostLabels(labels, labelLengths, inputLengths);
  given(bytes) = plan.workspaceBytes();
}

void getCtcWorkspace8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algorithm, const CtcLoss* descriptor,
                      const Tensor* inputs, const Tensor*, size_t* bytes) {
  require(handle != nullptr);
  CtcPlan plan(descriptor, algorithm, inputs, 0);
  plan.useDeviceLabels(0, 0, 0);
  given(bytes) = plan.workspaceBytes();
}

void ctcLoss(cudnnHandle_t handle, const Tensor* inputTensor, Address inputs, const int* labels,
             const int* labelLengths, const int* inputLengths, Address costs, const Tensor* gradientTensor,
             Address gradients, cudnnCTCLossAlgo_t algorithm, const CtcLoss* descriptor, Address workspace,
             size_t workspaceBytes) {
  CtcPlan plan(descriptor, algorithm, inputTensor, workspace);
  plan.useHostLabels(labels, labelLengths, inputLengths);
  plan.run(use(handle), inputs, costs, gradientTensor, gradients, workspaceBytes);
}

void ctcLoss8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algorithm, const CtcLoss* descriptor, const Tensor* inputTensor,
              Address inputs, Address labels, Address labelLengths, Address inputLengths, Address costs,
              const Tensor* gradientTensor, Address gradients, size_t workspaceBytes, Address workspace) {
  require(labels && labelLengths && inputLengths);
  CtcPlan plan(descriptor, algorithm, inputTensor, workspace);
  plan.useDeviceLabels(labels, labelLengths, inputLengths);
  plan.run(use(handle), inputs, costs, gradientTensor, gradients, workspaceBytes);
}

}  // namespace

FERRY_DESCRIPTOR(CTCLoss, CtcLoss)
FERRY_CALL(cudnnSetCTCLossDescriptor, setCtcType)
FERRY_CALL(cudnnSetCTCLossDescriptorEx, setCtcModes)
FERRY_CALL(cudnnSetCTCLossDescriptor_v8, setCtc)
FERRY_CALL(cudnnSetCTCLossDescriptor_v9, setCtc)
FERRY_CALL(cudnnGetCTCLossDescriptor, getCtcType)
FERRY_CALL(cudnnGetCTCLossDescriptorEx, getCtcModes)
FERRY_CALL(cudnnGetCTCLossDescriptor_v8, getCtc)
FERRY_CALL(cudnnGetCTCLossDescriptor_v9, getCtc)
FERRY_CALL(cudnnGetCTCLossWorkspaceSize, getCtcWorkspace)
FERRY_CALL(cudnnGetCTCLossWorkspaceSize_v8, getCtcWorkspace8)
FERRY_CALL(cudnnCTCLoss, ctcLoss)
FERRY_CALL(cudnnCTCLoss_v8, ctcLoss8)

}  // namespace ferry::cudnn::layers
