// The kernel behind the copies and fills that other kernels ask for. The host's own would not do: they look their
// addresses up, and by then the program may have queued the memory's release.
#pragma once

#include "driver/kernel/function.h"

namespace ferry::driver {

// It takes a FerryTransfer, in a grid of any width and height.
std::shared_ptr<Function> transferKernelIn(const std::shared_ptr<Context>& context);

}  // namespace ferry::driver
