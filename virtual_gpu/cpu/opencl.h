// Intel's CPU runtime for OpenCL, opened directly so that no other platform is loaded with it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include <string>

namespace virtual_cpu {

// clang-format off
#define VIRTUAL_CPU_OPENCL_CALLS(X) \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
  X(clCreateCommandQueueWithProperties) X(clReleaseCommandQueue) X(clEnqueueNDRangeKernel) X(clFinish) \
  X(clCreateProgramWithIL) X(clCreateProgramWithBinary) X(clBuildProgram) X(clGetProgramInfo) \
  X(clGetProgramBuildInfo) X(clReleaseProgram) \
  X(clCreateKernel) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetKernelSubGroupInfo) \
  X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clReleaseKernel)
// clang-format on

struct OpenCl {
#define VIRTUAL_CPU_DECLARE(name) decltype(&::name) name = nullptr;
  VIRTUAL_CPU_OPENCL_CALLS(VIRTUAL_CPU_DECLARE)
#undef VIRTUAL_CPU_DECLARE
  void* library = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
};

// Filled by startOpenCl.
extern OpenCl cl;

// Refuses, with the reason on standard error, if there is no runtime.
void startOpenCl();

void checkCl(cl_int result, const char* call);

#define CL_CALL(name, ...) ::virtual_cpu::checkCl(cl.name(__VA_ARGS__), #name)

// Asks one of the clGet...Info functions, whose last three arguments it supplies.
template <class Value, class Query, class... Arguments>
Value clInfo(Query query, Arguments... arguments) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    checkCl(query(arguments..., 0, nullptr, &size), "a query");
    value.resize(size);
    checkCl(query(arguments..., size, value.data(), nullptr), "a query");
    value.resize(value.find_last_not_of(std::string_view(" \0", 2)) + 1);
  } else {
    checkCl(query(arguments..., sizeof value, &value, nullptr), "a query");
  }
  return value;
}

}  // namespace virtual_cpu
