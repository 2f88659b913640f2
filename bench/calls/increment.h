#pragma once

#include <cstdint>

namespace ferry::bench {

// increment<<<1, 1>>>(counter)
void launchIncrement(uint32_t* counter);

}  // namespace ferry::bench
