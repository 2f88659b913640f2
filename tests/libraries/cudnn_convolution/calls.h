// The cuDNN calls that these tests use, as its manual declares them. Every descriptor is a `void*` here.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "libraries/cudnn/graph/types.h"

extern "C" {

cudnnStatus_t cudnnCreate(cudnnHandle_t*);
cudnnStatus_t cudnnDestroy(cudnnHandle_t);
cudnnStatus_t cudnnSetStream(cudnnHandle_t, cudaStream_t);

#define FERRY_DECLARE_DESCRIPTOR(name)                 \
  cudnnStatus_t cudnnCreate##name##Descriptor(void**); \
  cudnnStatus_t cudnnDestroy##name##Descriptor(void*);
FERRY_DECLARE_DESCRIPTOR(Tensor)
FERRY_DECLARE_DESCRIPTOR(Filter)
FERRY_DECLARE_DESCRIPTOR(Convolution)
FERRY_DECLARE_DESCRIPTOR(Activation)

cudnnStatus_t cudnnSetTensorNdDescriptor(void*, cudnnDataType_t, int rank, const int* sizes, const int* strides);
cudnnStatus_t cudnnSetFilterNdDescriptor(void*, cudnnDataType_t, cudnnTensorFormat_t, int rank, const int* sizes);
cudnnStatus_t cudnnSetActivationDescriptor(void*, cudnnActivationMode_t, cudnnNanPropagation_t, double);
cudnnStatus_t cudnnSetConvolutionNdDescriptor(void*, int rank, const int* padding, const int* strides,
                                              const int* dilations, cudnnConvolutionMode_t, cudnnDataType_t);
cudnnStatus_t cudnnGetConvolutionNdDescriptor(void*, int room, int* rank, int* padding, int* strides, int* dilations,
                                              cudnnConvolutionMode_t*, cudnnDataType_t*);
cudnnStatus_t cudnnSetConvolutionGroupCount(void*, int);
cudnnStatus_t cudnnGetConvolutionNdForwardOutputDim(void*, void* x, void* w, int rank, int* sizes);

// Each direction takes its two inputs, and then its result.
#define FERRY_DECLARE_DIRECTION(name)                                                                                 \
  cudnnStatus_t cudnnConvolution##name(cudnnHandle_t, const void* alpha, void*, const void*, void*, const void*,      \
                                       void* settings, int algorithm, void* workspace, size_t, const void* beta,      \
                                       void*, void*);                                                                 \
  cudnnStatus_t cudnnGetConvolution##name##WorkspaceSize(cudnnHandle_t, void*, void*, void* settings, void*,          \
                                                         int algorithm, size_t*);                                     \
  cudnnStatus_t cudnnFindConvolution##name##Algorithm(cudnnHandle_t, void*, void*, void* settings, void*, int wanted, \
                                                      int* found, cudnnConvolutionAlgoPerf_t*);
FERRY_DECLARE_DIRECTION(Forward)
FERRY_DECLARE_DIRECTION(BackwardData)
FERRY_DECLARE_DIRECTION(BackwardFilter)

cudnnStatus_t cudnnConvolutionBiasActivationForward(cudnnHandle_t, const void* alpha, void*, const void* x, void*,
                                                    const void* w, void* settings, int algorithm, void* workspace,
                                                    size_t, const void* beta, void*, const void* z, void*,
                                                    const void* bias, void* activation, void*, void* y);
cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t, const void* alpha, void*, const void* dy, const void* beta,
                                           void*, void* db);

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t, void**);
cudnnStatus_t cudnnBackendDestroyDescriptor(void*);
cudnnStatus_t cudnnBackendFinalize(void*);
cudnnStatus_t cudnnBackendSetAttribute(void*, cudnnBackendAttributeName_t, cudnnBackendAttributeType_t, int64_t count,
                                       const void*);
cudnnStatus_t cudnnBackendGetAttribute(void*, cudnnBackendAttributeName_t, cudnnBackendAttributeType_t, int64_t room,
                                       int64_t* count, void*);
cudnnStatus_t cudnnBackendExecute(cudnnHandle_t, void* plan, void* pack);
}
