#include "virtual_gpu/xe/device/dispatch.h"

#include "virtual_gpu/common/counts.h"
#include "virtual_gpu/common/grid.h"
#include "virtual_gpu/xe/device/kernel_names.h"
#include "virtual_gpu/xe/device/work_group.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"

namespace xe {
namespace {

// A work-group lives on one core.
uint32_t residentGroups(const Launch& launch) {
  const uint32_t threadsPerCore = model().eusPerCore * kThreadsPerEu / (launch.largeRegisterFile ? 2 : 1);
  if (launch.threads == 0 || launch.threads > threadsPerCore) fault("a core cannot hold {} threads", launch.threads);
  return model().cores *
         std::min(threadsPerCore / launch.threads, model().sharedBytesPerCore / std::max(launch.sharedBytes, 1U));
}

}  // namespace

uint64_t dispatch(const Launch& launch) {
  static const virtual_gpu::Counts counts("XE_SIM_COUNTS");
  const Kernel kernel(launch);
  virtual_gpu::Grid<Kernel, WorkGroup, Core> grid(
      kernel, uint64_t{launch.groups[0]} * launch.groups[1] * launch.groups[2], residentGroups(launch));
  grid.run();
  if (counts) {
    if (const auto name = nameOfProgramsKernel(kernel.executedCode()))
      counts.add(*name, grid.instructions(), grid.nanoseconds());
  }
  return grid.instructions();
}

}  // namespace xe
