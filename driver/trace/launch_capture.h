// With FERRY_DUMP_DIR, keeps all that `ferry replay` needs to run a launch without its program.
#pragma once

#include <functional>

#include "driver/stream/command.h"

namespace ferry::driver::trace {

// Whether the settings ask for this launch. It counts towards their limit.
bool claimsLaunch(const Launch& launch);

// Saves the launch's memory, in the stream's order, before and after the work that `queueLaunch` adds.
void captureLaunch(Stream& stream, const Launch& launch, const std::function<void()>& queueLaunch);

}  // namespace ferry::driver::trace
