#pragma once

#include "libraries/nvml/types.h"

namespace ferry::nvml {

// Programs expect a refusal of any query, since NVIDIA's own devices lack many. So it is not worth a message.
nvmlReturn_t refuseCall(const char* name);

}  // namespace ferry::nvml
