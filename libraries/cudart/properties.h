#pragma once

#include "libraries/cudart/status.h"

namespace ferry::cudart {

// Fills this major version's cudaDeviceProp, which before CUDA 13 is not the header's.
void getDeviceProperties(void* properties, int device);

}  // namespace ferry::cudart
