// One device's access to another's memory.
#include "driver/api/api.h"
#include "driver/core/context.h"

namespace ferry::driver {

void api::deviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  required(can) = findDevice(device).canReach(findDevice(peer));
}

void api::ctxEnablePeerAccess(CUcontext handle, unsigned flags) {
  requireFlags(flags, 0);
  auto context = currentContext(), peer = findContext(handle);
  require(context->device.canReach(peer->device), "this device cannot reach that one's memory",
          CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  context->device.reach(peer->device);
  std::lock_guard lock(context->peersMutex);
  require(context->peers.insert(peer->id).second, "peer access is on already", CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

// The memory stays within reach, since another context or a pool may need it.
void api::ctxDisablePeerAccess(CUcontext handle) {
  auto context = currentContext(), peer = findContext(handle);
  std::lock_guard lock(context->peersMutex);
  require(context->peers.erase(peer->id), "peer access is not on", CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}

}  // namespace ferry::driver
