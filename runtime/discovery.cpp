// Chooses which vendors' libraries to ask for devices, and puts a virtual GPU beneath one when that is wanted.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "runtime/device.h"
#include "runtime/hip/hip.h"
#include "runtime/level_zero/level_zero.h"
#include "runtime/visible_devices.h"
#include "support/error.h"
#include "support/files.h"
#include "support/scoped_variable.h"

namespace ferry::runtime {
namespace {

constexpr char kLoader[] = "libze_loader.so.1";
constexpr char kNoLoader[] = "Level Zero's loader, libze_loader.so.1, was not found; install libze1 or level-zero";

std::string virtualGpuPath(std::string_view relative) {
  std::string path = installedPath(relative);
  if (access(path.c_str(), R_OK)) fail(Failure::NoDevice, "this installation lacks {}", path);
  return path;
}

// Says what is wrong better than a vendor's library does, and saves loading it. /dev/dxg serves every GPU under WSL.
void requireDeviceFile(const char* path, const char* meaning) {
  if (access(path, F_OK) && access("/dev/dxg", F_OK)) fail(Failure::NoDevice, "there is no {}, so {}", path, meaning);
}

void findIntelGpus(Discovery& found) {
  requireDeviceFile("/dev/dri", "no GPU's kernel driver is loaded");
  VendorLibrary loader({kLoader, bundledLibrary(kLoader)}, kNoLoader);
  try {
    level_zero::findDevices(loader, level_zero::DeviceType::Gpu, found);
  } catch (const Error& error) {
    fail(error.failure(), "{}; an Intel GPU needs its compute driver (see docs/running.md) and access to /dev/dri",
         error.what());
  }
}

// A loader chooses its drivers once. The bundled one goes first, since the system's may have done so already.
void findCpuDevice(Discovery& found) {
  ScopedVariable drivers("ZE_ENABLE_ALT_DRIVERS", virtualGpuPath("libexec/ferry/libze_ferry_cpu.so").c_str());
  VendorLibrary loader({bundledLibrary(kLoader), kLoader}, kNoLoader);
  try {
    level_zero::findDevices(loader, level_zero::DeviceType::Cpu, found);
  } catch (const Error& error) {
    fail(error.failure(),
         "{}; the CPU device needs Intel's CPU runtime for OpenCL: run `conda install -c conda-forge intel-opencl-rt` "
         "in an active environment, or see docs/running.md",
         error.what());
  }
}

void findHipDevices(std::initializer_list<std::string> libraries, Discovery& found) {
  // HIP would apply this to its own devices, but it counts those of all vendors.
  ScopedVariable visible("CUDA_VISIBLE_DEVICES", nullptr);
  hip::findDevices({libraries, "HIP's runtime, libamdhip64.so (version 5, 6 or 7), was not found"}, found);
}

void findAmdGpus(Discovery& found) {
  requireDeviceFile("/dev/kfd", "the amdgpu kernel driver is not loaded");
  try {
    findHipDevices({"libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5",
                    bundledLibrary("libamdhip64.so.6")},
                   found);
  } catch (const Error& error) {
    fail(error.failure(), "{}; an AMD GPU needs ROCm and access to /dev/kfd and /dev/dri", error.what());
  }
}

// HIP binds to whichever HSA runtime is loaded already.
void findAmdSimulator(Discovery& found) {
  VendorLibrary simulator({virtualGpuPath("libexec/ferry/rdna/libhsa-runtime64.so.1")}, "the simulator is missing");
  findHipDevices({bundledLibrary("libamdhip64.so.6"), "libamdhip64.so.6"}, found);
}

// Intel's own driver, whose calls to the kernel the simulator takes over.
void findIntelSimulator(Discovery& found) {
  const std::string folder = installedPath("libexec/ferry/xe/driver"), driver = folder + "/libze_intel_gpu.so.1";
  if (access(driver.c_str(), R_OK))
    fail(Failure::NoDevice, "it needs Intel's GPU driver, which `./dev build` fetches for a checkout of Ferry");
  VendorLibrary simulator({virtualGpuPath("libexec/ferry/xe/libxe_sim.so")}, "the simulator is missing");
  const char* (*attach)(const char* folder) = nullptr;
  simulator.require(attach, "xeSimulatorAttach");
  if (const char* problem = attach(folder.c_str())) fail(Failure::NoDevice, "{}", problem);
  ScopedVariable drivers("ZE_ENABLE_ALT_DRIVERS", driver.c_str());
  level_zero::findDevices({{bundledLibrary(kLoader), kLoader}, kNoLoader}, level_zero::DeviceType::Gpu, found);
}

struct DeviceKind {
  DeviceChoice choice;
  const char* name;
  void (*find)(Discovery&);
};

constexpr DeviceKind kDeviceKinds[] = {
    {DeviceChoice::Intel, "intel", findIntelGpus},
    {DeviceChoice::Amd, "amd", findAmdGpus},
    {DeviceChoice::Cpu, "cpu", findCpuDevice},
    {DeviceChoice::AmdSim, "amd-sim", findAmdSimulator},
    {DeviceChoice::IntelSim, "intel-sim", findIntelSimulator},
};

void seek(DeviceChoice choice, Discovery& found) {
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.choice != choice) continue;
    size_t known = found.absences.size();
    try {
      kind.find(found);
    } catch (const Error& error) {
      found.absences.emplace_back(error.what());
    }
    for (std::string& absence : std::span(found.absences).subspan(known))
      absence = format("{}: {}", kind.name, absence);
  }
}

void keepVisible(std::string_view list, Discovery& found) {
  std::vector<std::array<uint8_t, 16>> uuids;
  for (const auto& device : found.devices) uuids.push_back(device->info().uuid);
  std::vector<std::unique_ptr<Device>> visible;
  for (size_t index : visibleDevices(list, uuids)) visible.push_back(std::move(found.devices[index]));
  for (const auto& device : found.devices) {
    if (device) found.absences.push_back(format("{}: CUDA_VISIBLE_DEVICES=\"{}\" hides it", device->info().name, list));
  }
  found.devices = std::move(visible);
}

}  // namespace

Discovery discoverDevices(DeviceChoice choice) {
  Discovery found;
  if (choice != DeviceChoice::Auto) {
    seek(choice, found);
  } else {
    seek(DeviceChoice::Intel, found);
    seek(DeviceChoice::Amd, found);
    leaveOutIntegratedGpus(found);
    if (found.devices.empty()) {
      seek(DeviceChoice::Cpu, found);
      if (!found.devices.empty())
        log(LogLevel::Warning, "no GPU was found, so kernels run on the CPU; see `ferry devices`");
    }
  }
  // Programs take device 0, which should be the fastest.
  std::ranges::stable_sort(found.devices, {}, [](const auto& device) { return device->info().integrated; });
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) keepVisible(list, found);
  return found;
}

}  // namespace ferry::runtime
