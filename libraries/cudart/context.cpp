#include "libraries/cudart/context.h"

#include <atomic>
#include <span>
#include <vector>

#include "libraries/cudart/entry.h"

namespace ferry::cudart {
namespace {

struct Devices {
  Devices() {
    int count = 0;
    status = cuInit(0);
    if (status == CUDA_SUCCESS) status = cuDeviceGetCount(&count);
    primaries = std::vector<std::atomic<CUcontext>>(count);
  }

  CUresult status;
  std::vector<std::atomic<CUcontext>> primaries;  // Null until first used.
};

Devices& devices() {
  static Devices& instance = *new Devices;  // Never destroyed: applications call CUDA from their own destructors.
  return instance;
}

// The device whose primary context the thread gets when it has no context.
thread_local int chosenDevice = 0;

bool isPrimaryActive(int device) {
  unsigned flags;
  int active;
  check(cuDevicePrimaryCtxGetState(device, &flags, &active));
  return active;
}

// The driver API or another library may have made it current. Asking starts it, if it has been reset.
bool isPrimaryCurrent() { return currentContext() && currentContext() == primaryContext(currentDevice()); }

void setDevice(int device) {
  check(cuCtxSetCurrent(primaryContext(device)));
  chosenDevice = device;
}

void getDevice(int* device) { given(device) = currentDevice(); }

void getDeviceCount(int* count) {
  given(count) = 0;
  initializeDriver();
  *count = static_cast<int>(devices().primaries.size());
}

void setValidDevices(const int* list, int count) {
  require(count >= 0 && (list || count == 0));
  for (int device : std::span(list, count)) checkDevice(device);
  chosenDevice = count ? list[0] : 0;
}

// Host memory is always mapped, and the driver refuses to be told so.
CUresult setPrimaryFlags(int device, unsigned flags) {
  return cuDevicePrimaryCtxSetFlags(device, flags & ~cudaDeviceMapHost);
}

CUresult setDeviceFlags(unsigned flags) { return setPrimaryFlags(currentDevice(), flags); }

void getDeviceFlags(unsigned* flags) {
  int active;
  check(currentContext() ? cuCtxGetFlags(flags) : cuDevicePrimaryCtxGetState(chosenDevice, flags, &active));
  *flags |= cudaDeviceMapHost;
}

void initDevice(int device, unsigned deviceFlags, unsigned flags) {
  checkDevice(device);
  require((flags & ~cudaInitDeviceFlagsAreValid) == 0);
  if (flags) check(setPrimaryFlags(device, deviceFlags));
  primaryContext(device);
}

}  // namespace

void initializeDriver() { check(devices().status); }

void bindContext() {
  if (!currentContext()) setDevice(chosenDevice);
}

bool reviveContext() { return isPrimaryCurrent(); }

CUcontext currentContext() {
  CUcontext context;
  check(cuCtxGetCurrent(&context));
  return context;
}

int currentDevice() {
  if (!currentContext()) return chosenDevice;
  CUdevice device;
  check(cuCtxGetDevice(&device));
  return device;
}

void checkDevice(int device) {
  require(static_cast<size_t>(device) < devices().primaries.size(), cudaErrorInvalidDevice);
}

CUcontext primaryContext(int device) {
  checkDevice(device);
  std::atomic<CUcontext>& primary = devices().primaries[device];
  CUcontext known = primary;
  if (known && isPrimaryActive(device)) return known;
  // This may wait for the device, so no lock is held. Of threads that race to be first, one keeps its reference.
  CUcontext context;
  check(cuDevicePrimaryCtxRetain(&context, device));
  if (primary.exchange(context) && !known) check(cuDevicePrimaryCtxRelease(device));
  return context;
}

void resetDevice() {
  chosenDevice = currentDevice();
  bool wasCurrent = isPrimaryCurrent();
  check(cuDevicePrimaryCtxReset(chosenDevice));
  if (wasCurrent) check(cuCtxSetCurrent(nullptr));
  renewManagedVariables(chosenDevice);
}

FERRY_PLAIN_CALL(cudaGetDeviceCount, getDeviceCount)
FERRY_DEVICE_CALL(cudaSetDevice, setDevice)
FERRY_DEVICE_CALL(cudaGetDevice, getDevice)
FERRY_DEVICE_CALL(cudaSetValidDevices, setValidDevices)
FERRY_DEVICE_CALL(cudaInitDevice, initDevice)
FERRY_DEVICE_CALL(cudaSetDeviceFlags, setDeviceFlags)
FERRY_DEVICE_CALL(cudaGetDeviceFlags, getDeviceFlags)
FERRY_DEVICE_CALL(cudaDeviceReset, resetDevice)

}  // namespace ferry::cudart
