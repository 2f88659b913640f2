#include "libraries/cudnn/activation.h"

#include "libraries/cudnn/entry.h"

namespace ferry::cudnn {
namespace {

void setActivation(Activation* descriptor, cudnnActivationMode_t mode, cudnnNanPropagation_t nans, double coefficient) {
  Activation& activation = given(descriptor);
  activation = {upTo(CUDNN_ACTIVATION_SWISH, mode), upTo(CUDNN_PROPAGATE_NAN, nans), coefficient, activation.swishBeta};
}

void getActivation(const Activation* descriptor, cudnnActivationMode_t* mode, cudnnNanPropagation_t* nans,
                   double* coefficient) {
  const Activation& activation = given(descriptor);
  giveIfAsked(mode, activation.mode);
  giveIfAsked(nans, activation.nans);
  giveIfAsked(coefficient, activation.coefficient);
}

void setSwishBeta(Activation* descriptor, double beta) { given(descriptor).swishBeta = beta; }
void getSwishBeta(const Activation* descriptor, double* beta) { given(beta) = given(descriptor).swishBeta; }

}  // namespace

FERRY_DESCRIPTOR(Activation, Activation)
FERRY_CALL(cudnnSetActivationDescriptor, setActivation)
FERRY_CALL(cudnnGetActivationDescriptor, getActivation)
FERRY_CALL(cudnnSetActivationDescriptorSwishBeta, setSwishBeta)
FERRY_CALL(cudnnGetActivationDescriptorSwishBeta, getSwishBeta)

}  // namespace ferry::cudnn
