// The cuDNN calls that the tests use, as its manual declares them. The toolchain has no header for cuDNN.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>

#include "libraries/cudnn/layers/types.h"

extern "C" {

#define DECLARE_DESCRIPTOR(name)                                           \
  using cudnn##name##Descriptor_t = struct cudnn##name##Struct*;           \
  cudnnStatus_t cudnnCreate##name##Descriptor(cudnn##name##Descriptor_t*); \
  cudnnStatus_t cudnnDestroy##name##Descriptor(cudnn##name##Descriptor_t);

DECLARE_DESCRIPTOR(Activation)
DECLARE_DESCRIPTOR(CTCLoss)
DECLARE_DESCRIPTOR(Dropout)
DECLARE_DESCRIPTOR(LRN)
DECLARE_DESCRIPTOR(OpTensor)
DECLARE_DESCRIPTOR(Pooling)
DECLARE_DESCRIPTOR(RNN)
DECLARE_DESCRIPTOR(RNNData)
DECLARE_DESCRIPTOR(SpatialTransformer)
DECLARE_DESCRIPTOR(Tensor)

using Shape = cudnnTensorDescriptor_t;
using In = const void*;
using Out = void*;

size_t cudnnGetVersion();
const char* cudnnGetErrorString(cudnnStatus_t);
void cudnnGetLastErrorString(char*, size_t);
cudnnStatus_t cudnnGetProperty(libraryPropertyType, int*);
cudnnStatus_t cudnnCreate(cudnnHandle_t*);
cudnnStatus_t cudnnDestroy(cudnnHandle_t);
cudnnStatus_t cudnnSetStream(cudnnHandle_t, cudaStream_t);
cudnnStatus_t cudnnSetTensor4dDescriptor(Shape, cudnnTensorFormat_t, cudnnDataType_t, int, int, int, int);
cudnnStatus_t cudnnSetTensorNdDescriptor(Shape, cudnnDataType_t, int, const int*, const int*);
cudnnStatus_t cudnnGetTensorNdDescriptor(Shape, int, cudnnDataType_t*, int*, int*, int*);
cudnnStatus_t cudnnGetTensorSizeInBytes(Shape, size_t*);
cudnnStatus_t cudnnTransformTensor(cudnnHandle_t, In, Shape, In, In, Shape, Out);
cudnnStatus_t cudnnAddTensor(cudnnHandle_t, In, Shape, In, In, Shape, Out);
cudnnStatus_t cudnnSetOpTensorDescriptor(cudnnOpTensorDescriptor_t, cudnnOpTensorOp_t, cudnnDataType_t,
                                         cudnnNanPropagation_t);
cudnnStatus_t cudnnOpTensor(cudnnHandle_t, cudnnOpTensorDescriptor_t, In, Shape, In, In, Shape, In, In, Shape, Out);
cudnnStatus_t cudnnSetTensor(cudnnHandle_t, Shape, Out, In);
cudnnStatus_t cudnnScaleTensor(cudnnHandle_t, Shape, Out, In);
cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t, cudnnSoftmaxAlgorithm_t, cudnnSoftmaxMode_t, In, Shape, In, In, Shape,
                                  Out);
cudnnStatus_t cudnnSetPooling2dDescriptor(cudnnPoolingDescriptor_t, cudnnPoolingMode_t, cudnnNanPropagation_t, int, int,
                                          int, int, int, int);
cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t, cudnnPoolingMode_t, cudnnNanPropagation_t, int,
                                          const int*, const int*, const int*);
cudnnStatus_t cudnnGetPoolingNdForwardOutputDim(cudnnPoolingDescriptor_t, Shape, int, int*);
cudnnStatus_t cudnnPoolingForward(cudnnHandle_t, cudnnPoolingDescriptor_t, In, Shape, In, In, Shape, Out);
cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t, cudnnActivationMode_t, cudnnNanPropagation_t,
                                           double);
cudnnStatus_t cudnnSetActivationDescriptorSwishBeta(cudnnActivationDescriptor_t, double);
cudnnStatus_t cudnnActivationForward(cudnnHandle_t, cudnnActivationDescriptor_t, In, Shape, In, In, Shape, Out);
cudnnStatus_t cudnnDeriveBNTensorDescriptor(Shape, Shape, cudnnBatchNormMode_t);
cudnnStatus_t cudnnBatchNormalizationForwardInference(cudnnHandle_t, cudnnBatchNormMode_t, In, In, Shape, In, Shape,
                                                      Out, Shape, In, In, In, In, double);
cudnnStatus_t cudnnSetSpatialTransformerNdDescriptor(cudnnSpatialTransformerDescriptor_t, cudnnSamplerType_t,
                                                     cudnnDataType_t, int, const int*);
cudnnStatus_t cudnnSpatialTfGridGeneratorForward(cudnnHandle_t, cudnnSpatialTransformerDescriptor_t, In, Out);
cudnnStatus_t cudnnSpatialTfSamplerForward(cudnnHandle_t, cudnnSpatialTransformerDescriptor_t, In, Shape, In, In, In,
                                           Shape, Out);
cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t, size_t*);
cudnnStatus_t cudnnDropoutGetReserveSpaceSize(Shape, size_t*);
cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t, cudnnHandle_t, float, Out, size_t,
                                        unsigned long long);
cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t, cudnnHandle_t, float, Out, size_t,
                                            unsigned long long);
cudnnStatus_t cudnnDropoutForward(cudnnHandle_t, cudnnDropoutDescriptor_t, Shape, In, Shape, Out, Out, size_t);
cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t, cudnnSoftmaxAlgorithm_t, cudnnSoftmaxMode_t, In, Shape, In, Shape, In,
                                   In, Shape, Out);
cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t, cudnnPoolingDescriptor_t, In, Shape, In, Shape, In, Shape, In, In,
                                   Shape, Out);
cudnnStatus_t cudnnActivationBackward(cudnnHandle_t, cudnnActivationDescriptor_t, In, Shape, In, Shape, In, Shape, In,
                                      In, Shape, Out);
cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(cudnnHandle_t, cudnnBatchNormMode_t,
                                                                       cudnnBatchNormOps_t, Shape, Shape, Shape, Shape,
                                                                       cudnnActivationDescriptor_t, size_t*);
cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(cudnnHandle_t, cudnnBatchNormMode_t,
                                                                cudnnBatchNormOps_t, Shape, Shape, Shape, Shape, Shape,
                                                                Shape, cudnnActivationDescriptor_t, size_t*);
cudnnStatus_t cudnnBatchNormalizationForwardTraining(cudnnHandle_t, cudnnBatchNormMode_t, In, In, Shape, In, Shape, Out,
                                                     Shape, In, In, double, Out, Out, double, Out, Out);
cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, In, In,
                                                       Shape, In, Shape, In, Shape, Out, Shape, In, In, double, Out,
                                                       Out, double, Out, Out, cudnnActivationDescriptor_t, Out, size_t,
                                                       Out, size_t);
cudnnStatus_t cudnnBatchNormalizationBackward(cudnnHandle_t, cudnnBatchNormMode_t, In, In, In, In, Shape, In, Shape, In,
                                              Shape, Out, Shape, In, Out, Out, double, In, In);
cudnnStatus_t cudnnBatchNormalizationBackwardEx(cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, In, In, In,
                                                In, Shape, In, Shape, In, Shape, In, Shape, Out, Shape, Out, Shape, In,
                                                In, Out, Out, double, In, In, cudnnActivationDescriptor_t, Out, size_t,
                                                Out, size_t);
cudnnStatus_t cudnnSpatialTfGridGeneratorBackward(cudnnHandle_t, cudnnSpatialTransformerDescriptor_t, In, Out);
cudnnStatus_t cudnnSpatialTfSamplerBackward(cudnnHandle_t, cudnnSpatialTransformerDescriptor_t, In, Shape, In, In,
                                            Shape, Out, In, Shape, In, In, In, Out);
cudnnStatus_t cudnnDropoutBackward(cudnnHandle_t, cudnnDropoutDescriptor_t, Shape, In, Shape, Out, Out, size_t);
cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t, cudnnRNNAlgo_t, cudnnRNNMode_t, cudnnRNNBiasMode_t,
                                       cudnnDirectionMode_t, cudnnRNNInputMode_t, cudnnDataType_t, cudnnDataType_t,
                                       cudnnMathType_t, int32_t, int32_t, int32_t, int32_t, cudnnDropoutDescriptor_t,
                                       uint32_t);
cudnnStatus_t cudnnRNNSetClip_v9(cudnnRNNDescriptor_t, cudnnRNNClipMode_t, double, double);
cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t, cudnnRNNDescriptor_t, cudnnForwardMode_t,
                                        cudnnRNNDataDescriptor_t, size_t*, size_t*);
cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t, cudnnRNNDescriptor_t, size_t*);
cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t, cudnnRNNDescriptor_t, int32_t, size_t, In, int32_t, Shape, void**,
                                      Shape, void**);
cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t, cudnnDataType_t, cudnnRNNDataLayout_t, int, int, int,
                                        const int*, Out);
cudnnStatus_t cudnnRNNForward(cudnnHandle_t, cudnnRNNDescriptor_t, cudnnForwardMode_t, const int32_t*,
                              cudnnRNNDataDescriptor_t, In, cudnnRNNDataDescriptor_t, Out, Shape, In, Out, Shape, In,
                              Out, size_t, In, size_t, Out, size_t, Out);
cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t, cudnnRNNDescriptor_t, const int32_t*, cudnnRNNDataDescriptor_t, In,
                                      In, cudnnRNNDataDescriptor_t, Out, Shape, In, In, Out, Shape, In, In, Out, size_t,
                                      In, size_t, Out, size_t, Out);
cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t, cudnnRNNDescriptor_t, cudnnWgradMode_t, const int32_t*,
                                         cudnnRNNDataDescriptor_t, In, Shape, In, cudnnRNNDataDescriptor_t, In, size_t,
                                         Out, size_t, Out, size_t, Out);
cudnnStatus_t cudnnSetCTCLossDescriptorEx(cudnnCTCLossDescriptor_t, cudnnDataType_t, cudnnLossNormalizationMode_t,
                                          cudnnNanPropagation_t);
cudnnStatus_t cudnnSetCTCLossDescriptor_v9(cudnnCTCLossDescriptor_t, cudnnDataType_t, cudnnLossNormalizationMode_t,
                                           cudnnCTCGradMode_t, int);
cudnnStatus_t cudnnCTCLoss(cudnnHandle_t, Shape, In, const int*, const int*, const int*, Out, Shape, Out,
                           cudnnCTCLossAlgo_t, cudnnCTCLossDescriptor_t, Out, size_t);
cudnnStatus_t cudnnCTCLoss_v8(cudnnHandle_t, cudnnCTCLossAlgo_t, cudnnCTCLossDescriptor_t, Shape, In, const int*,
                              const int*, const int*, Out, Shape, Out, size_t, Out);
cudnnStatus_t cudnnGetCTCLossWorkspaceSize(cudnnHandle_t, Shape, Shape, const int*, const int*, const int*,
                                           cudnnCTCLossAlgo_t, cudnnCTCLossDescriptor_t, size_t*);
cudnnStatus_t cudnnGetCTCLossWorkspaceSize_v8(cudnnHandle_t, cudnnCTCLossAlgo_t, cudnnCTCLossDescriptor_t, Shape, Shape,
                                              size_t*);
}
