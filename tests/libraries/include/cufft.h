// The calls of cuFFT that the tests make.
#pragma once

#include <cuda_runtime_api.h>

#include "libraries/cufft/types.h"

extern "C" {
cufftResult cufftCreate(cufftHandle*);
cufftResult cufftDestroy(cufftHandle);
cufftResult cufftPlan1d(cufftHandle*, int, cufftType, int);
cufftResult cufftPlan2d(cufftHandle*, int, int, cufftType);
cufftResult cufftPlan3d(cufftHandle*, int, int, int, cufftType);
cufftResult cufftPlanMany(cufftHandle*, int, int*, int*, int, int, int*, int, int, cufftType, int);
cufftResult cufftMakePlan1d(cufftHandle, int, cufftType, int, size_t*);
cufftResult cufftMakePlanMany(cufftHandle, int, int*, int*, int, int, int*, int, int, cufftType, int, size_t*);
cufftResult cufftXtMakePlanMany(cufftHandle, int, long long*, long long*, long long, long long, cudaDataType,
                                long long*, long long, long long, cudaDataType, long long, size_t*, cudaDataType);
cufftResult cufftEstimate1d(int, cufftType, int, size_t*);
cufftResult cufftGetSize(cufftHandle, size_t*);
cufftResult cufftSetAutoAllocation(cufftHandle, int);
cufftResult cufftSetWorkArea(cufftHandle, void*);
cufftResult cufftSetStream(cufftHandle, cudaStream_t);
cufftResult cufftExecC2C(cufftHandle, void*, void*, int);
cufftResult cufftExecZ2Z(cufftHandle, void*, void*, int);
cufftResult cufftExecR2C(cufftHandle, void*, void*);
cufftResult cufftExecC2R(cufftHandle, void*, void*);
cufftResult cufftXtExec(cufftHandle, void*, void*, int);
cufftResult cufftXtSetGPUs(cufftHandle, int, int*);
cufftResult cufftXtMalloc(cufftHandle, cudaLibXtDesc**, cufftXtSubFormat);
cufftResult cufftXtFree(cudaLibXtDesc*);
cufftResult cufftXtMemcpy(cufftHandle, void*, void*, cufftXtCopyType);
cufftResult cufftXtQueryPlan(cufftHandle, void*, cufftXtQueryType);
cufftResult cufftXtExecDescriptor(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*, int);
cufftResult cufftXtExecDescriptorC2C(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*, int);
cufftResult cufftXtExecDescriptorR2C(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*);
cufftResult cufftXtSetCallback(cufftHandle, void**, int, void**);
cufftResult cufftGetVersion(int*);
cufftResult cufftGetProperty(int, int*);
}
