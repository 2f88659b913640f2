#include "virtual_gpu/cpu/module.h"

#include <cstring>
#include <utility>

#include "virtual_gpu/cpu/device.h"
#include "virtual_gpu/cpu/engine.h"
#include "virtual_gpu/cpu/spirv.h"
#include "virtual_gpu/cpu/threads.h"

struct _ze_module_build_log_handle_t {
  std::string text;
};

namespace virtual_cpu {
namespace {

// It owns its input, since the caller stops waiting if the device is lost.
struct Build {
  bool native = false;
  std::string input;
  std::string options = "-cl-std=CL2.0";
  std::string log;
  cl_program program = nullptr;  // Null if the build failed.

  void run();
};

void Build::run() {
  SpirvFacts facts = native ? SpirvFacts() : scanSpirv(input);
  if (facts.declaresFloat64 && !limits().float64) {
    log = "error: the device has no 64-bit floating point";
    return;
  }
  size_t size = input.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(input.data());
  program = native ? cl.clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &bytes, nullptr, nullptr)
                   : cl.clCreateProgramWithIL(cl.context, bytes, size, nullptr);
  if (!program) {
    log = native ? "error: this is not a binary for the device" : "error: this is not SPIR-V";
    return;
  }
  cl_int result = cl.clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  log = clInfo<std::string>(cl.clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG);
  // Only a vectorised kernel has sub-groups; any other would abort the process at its first ballot. But the runtime
  // also leaves scalar a kernel whose threads all do the same, and that is sound.
  if (result != CL_SUCCESS || (facts.usesSubGroups && log.find("was not vectorized") != std::string::npos)) {
    cl.clReleaseProgram(std::exchange(program, nullptr));
  }
}

void createModule(ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t* description,
                  ze_module_handle_t* module, ze_module_build_log_handle_t* log) {
  require(description->inputSize, ZE_RESULT_ERROR_INVALID_SIZE);
  require(!description->pConstants || !description->pConstants->numConstants, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  if (engine().compilerExiting)
    refuse(ZE_RESULT_ERROR_UNINITIALIZED, "no kernel can be built this late in the process's exit");
  auto build = std::make_shared<Build>(
      description->format == ZE_MODULE_FORMAT_NATIVE,
      std::string(reinterpret_cast<const char*>(description->pInputModule), description->inputSize));
  if (description->pBuildFlags && std::strstr(description->pBuildFlags, "-ze-fp32-correctly-rounded-divide-sqrt")) {
    build->options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  runOnDeviceThread([build] { build->run(); });
  // The runtime's compiler registers more exit handlers during its first build.
  static std::once_flag firstBuild;
  std::call_once(firstBuild, guardCompilersExit);

  if (log) *log = new _ze_module_build_log_handle_t{build->log};
  require(build->program, build->native ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  *module = new _ze_module_handle_t{build->program};
}

void destroyModule(ze_module_handle_t module) {
  if (module->kernels) {
    std::scoped_lock lock(engine().mutex);
    engine().violate("a module was destroyed before its kernels");
  }
  std::unique_ptr<_ze_module_handle_t> owner(module);
  if (runtimeHasExited()) return;
  RuntimeCall call;
  cl.clReleaseProgram(module->program);
}

void getNativeBinary(ze_module_handle_t module, size_t* size, uint8_t* binary) {
  RuntimeCall call;
  auto needed = clInfo<size_t>(cl.clGetProgramInfo, module->program, CL_PROGRAM_BINARY_SIZES);
  if (binary) {
    require(*size >= needed, ZE_RESULT_ERROR_INVALID_SIZE);
    CL_CALL(clGetProgramInfo, module->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr);
  }
  *size = needed;
}

void getLogText(ze_module_build_log_handle_t log, size_t* size, char* text) {
  if (text) {
    require(*size, ZE_RESULT_ERROR_INVALID_SIZE);
    text[log->text.copy(text, *size - 1)] = '\0';
  }
  *size = log->text.size() + 1;
}

void destroyLog(ze_module_build_log_handle_t log) { delete log; }

}  // namespace

VIRTUAL_CPU_TABLE(Module, module) {
  table.pfnCreate = entry<createModule>;
  table.pfnDestroy = entry<destroyModule>;
  table.pfnGetNativeBinary = entry<getNativeBinary>;
}

VIRTUAL_CPU_TABLE(ModuleBuildLog, module_build_log) {
  table.pfnGetString = entry<getLogText>;
  table.pfnDestroy = entry<destroyLog>;
}

}  // namespace virtual_cpu
