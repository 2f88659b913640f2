// The types of cuFFT's interface, as its manual gives them.
#pragma once

#include <library_types.h>

#include <cstddef>

using cufftHandle = int;

enum cufftResult : int {
  CUFFT_SUCCESS = 0,
  CUFFT_INVALID_PLAN = 1,
  CUFFT_ALLOC_FAILED = 2,
  CUFFT_INVALID_TYPE = 3,
  CUFFT_INVALID_VALUE = 4,
  CUFFT_INTERNAL_ERROR = 5,
  CUFFT_EXEC_FAILED = 6,
  CUFFT_SETUP_FAILED = 7,
  CUFFT_INVALID_SIZE = 8,
  CUFFT_INVALID_DEVICE = 11,
  CUFFT_NOT_SUPPORTED = 16
};

enum cufftType : int {
  CUFFT_C2C = 0x29,
  CUFFT_R2C = 0x2a,
  CUFFT_C2R = 0x2c,
  CUFFT_Z2Z = 0x69,
  CUFFT_D2Z = 0x6a,
  CUFFT_Z2D = 0x6c
};

enum cufftProperty : int { NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT = 1, NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS };

constexpr int CUFFT_FORWARD = -1, CUFFT_INVERSE = 1;

enum cufftXtSubFormat : int {
  CUFFT_XT_FORMAT_INPUT,
  CUFFT_XT_FORMAT_OUTPUT,
  CUFFT_XT_FORMAT_INPLACE,
  CUFFT_XT_FORMAT_INPLACE_SHUFFLED,
  CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED,
  CUFFT_FORMAT_UNDEFINED = 7
};

enum cufftXtCopyType : int { CUFFT_COPY_HOST_TO_DEVICE, CUFFT_COPY_DEVICE_TO_HOST, CUFFT_COPY_DEVICE_TO_DEVICE };
enum cufftXtQueryType : int { CUFFT_QUERY_1D_FACTORS };
enum libFormat : int { LIB_FORMAT_CUFFT };

struct cufftXt1dFactors {
  long long size, stringCount, stringLength, substringLength, factor1, factor2;
  long long stringMask, substringMask, factor1Mask, factor2Mask;
  int stringShift, substringShift, factor1Shift, factor2Shift;
};

constexpr int MAX_CUDA_DESCRIPTOR_GPUS = 64;

struct cudaXtDesc {
  int version, nGPUs;
  int GPUs[MAX_CUDA_DESCRIPTOR_GPUS];
  void* data[MAX_CUDA_DESCRIPTOR_GPUS];
  size_t size[MAX_CUDA_DESCRIPTOR_GPUS];
  void* cudaXtState;
};

struct cudaLibXtDesc {
  int version;
  cudaXtDesc* descriptor;
  libFormat library;
  cufftXtSubFormat subFormat;
  void* libDescriptor;
};
