// Loads Intel's Level Zero driver, and puts the simulated GPU where it expects the kernel's device files.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "virtual_gpu/xe/device/kernel_names.h"
#include "virtual_gpu/xe/drm/buffers.h"
#include "virtual_gpu/xe/drm/device_file.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/imports.h"
#include "virtual_gpu/xe/isa/iga.h"
#include "virtual_gpu/xe/model.h"

namespace xe {
namespace {

constexpr std::string_view kDeviceFolder = "/dev/dri", kRenderNode = "/dev/dri/renderD128";

int failWith(int error) {
  errno = error;
  return -1;
}

// The machine's own GPUs stay hidden.
int openFile(const char* path, int flags, mode_t mode) {
  if (path == kRenderNode) return drm::openDeviceFile();
  return std::string_view(path).starts_with(kDeviceFolder) ? failWith(ENOENT) : open(path, flags, mode);
}

DIR* openFolder(const char* path) {
  if (!std::string_view(path).starts_with(kDeviceFolder)) return opendir(path);
  errno = ENOENT;
  return nullptr;
}

int accessFile(const char* path, int mode) { return path == kDeviceFolder ? 0 : access(path, mode); }

int controlFile(int file, unsigned long request, void* argument) {
  if (!drm::isDeviceRequest(request)) return ioctl(file, request, argument);
  const int error = drm::serve(request, argument);
  return error ? failWith(error) : 0;
}

// The driver spins while it waits for the GPU, which here needs that core.
int yieldCore() {
  std::this_thread::sleep_for(std::chrono::microseconds(10));
  return 0;
}

void* load(const std::string& folder, const char* name) {
  void* library = dlopen(format("{}/{}", folder, name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) fault("{}", dlerror());
  return library;
}

void attach(const std::string& folder) {
  options() = readOptions();
  // The driver asks for these by name alone, and so gets the ones that are loaded already.
  for (const char* name : {"libigdgmm.so.12", "libigc.so.2", "libopencl-clang.so.16", "libigdfcl.so.2"})
    load(folder, name);
  iga::use(load(folder, "libiga64.so.2"));
  constexpr char kDriver[] = "libze_intel_gpu.so.1";
  const auto as = [](std::string_view name, auto* function) { return Import{name, reinterpret_cast<void*>(function)}; };
  const Import imports[] = {as("open", openFile),     as("opendir", openFolder), as("access", accessFile),
                            as("ioctl", controlFile), as("mmap", drm::mapFile),  as("sched_yield", yieldCore)};
  rebindImports(load(folder, kDriver), imports);
  setDriverImage(format("{}/{}", folder, kDriver));
}

}  // namespace
}  // namespace xe

// `folder` holds Intel's libraries. Call this before Level Zero's loader is told to use the driver there. Returns null,
// or what went wrong.
extern "C" __attribute__((visibility("default"))) const char* xeSimulatorAttach(const char* folder) {
  static const std::string& problem = *new std::string([&]() -> std::string {
    try {
      xe::attach(folder);
      return {};
    } catch (const xe::Fault& fault) {
      return fault.message;
    }
  }());
  return problem.empty() ? nullptr : problem.c_str();
}
