#include "virtual_gpu/cpu/opencl.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/scoped_variable.h"
#include "virtual_gpu/cpu/engine.h"
#include "virtual_gpu/cpu/threads.h"

namespace virtual_cpu {
namespace {

std::string ownFolder() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&ownFolder), &info);
  std::string path = info.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}

// The copy that comes with this driver is the one that it was tested with, so it goes before the system's.
void* openRuntime() {
  std::string registered;
  std::getline(std::ifstream("/etc/OpenCL/vendors/intel64.icd"), registered);
  const char* conda = std::getenv("CONDA_PREFIX");
  const std::string inLibraries = "/intel-ocl-cpu/libintelocl.so";
  std::string firstError;
  for (const std::string& path : {ownFolder() + "vendor" + inLibraries,
                                  conda ? conda + ("/lib" + inLibraries) : "",
                                  registered,
                                  {"libintelocl.so"}}) {
    if (path.empty()) continue;
    // It would load, and then fail to make a context without saying why.
    if (std::error_code absent; std::filesystem::canonical(path, absent).native().find(' ') != path.npos) {
      if (firstError.empty()) firstError = path + " cannot run from a folder with a space in its path";
      continue;
    }
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    if (firstError.empty()) firstError = dlerror();
  }
  refuse(ZE_RESULT_ERROR_UNINITIALIZED,
         "Intel's CPU runtime for OpenCL (intel-opencl-rt) cannot be loaded: " + firstError);
}

}  // namespace

OpenCl cl;

void startOpenCl() {
  // Otherwise the runtime takes over fourteen of the application's signals.
  const ferry::ScopedVariable signals("CL_DISABLE_STACK_TRACE", "1");
  // Intel's CPU runtime 2026.2 threads jumps through loop headers, which upstream LLVM avoids. That can give a loop
  // several entries, and then its vectoriser refuses the kernel.
  const char* theirs = std::getenv("CL_CONFIG_LLVM_OPTIONS");
  const std::string flags = std::string("-jump-thread-loop-header=false ") + (theirs ? theirs : "");
  const ferry::ScopedVariable options("CL_CONFIG_LLVM_OPTIONS", flags.c_str());
  // Not on another thread: this one holds the dynamic loader's lock if it is in the constructor of a plug-in.
  runAsDeviceThread([] {
    cl.library = openRuntime();
#define VIRTUAL_CPU_RESOLVE(name)                                          \
  cl.name = reinterpret_cast<decltype(cl.name)>(dlsym(cl.library, #name)); \
  if (!cl.name) refuse(ZE_RESULT_ERROR_UNINITIALIZED, "the OpenCL runtime lacks " #name);
    VIRTUAL_CPU_OPENCL_CALLS(VIRTUAL_CPU_RESOLVE)
#undef VIRTUAL_CPU_RESOLVE
    cl_platform_id platform = nullptr;
    CL_CALL(clGetPlatformIDs, 1, &platform, nullptr);
    CL_CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_CPU, 1, &cl.device, nullptr);
    cl_int result = CL_SUCCESS;
    cl.context = cl.clCreateContext(nullptr, 1, &cl.device, nullptr, nullptr, &result);
    checkCl(result, "clCreateContext");
  });
  guardExit();
}

void checkCl(cl_int result, const char* call) {
  if (result == CL_SUCCESS) return;
  refuse(result == CL_OUT_OF_HOST_MEMORY ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : ZE_RESULT_ERROR_UNKNOWN,
         std::string("OpenCL: ") + call + " failed with " + std::to_string(result));
}

}  // namespace virtual_cpu
