// FERRY_TRACE: a line for each call or, in a .json file, a timeline of the calls and of the streams' work.
#pragma once

#include <chrono>
#include <functional>

#include "driver/core/entry.h"
#include "driver/stream/command.h"
#include "support/settings.h"

namespace ferry::driver::trace {

using Clock = std::chrono::steady_clock;

inline bool tracesCalls() {
  static const bool wanted = !settings().traceFile.empty();
  return wanted;
}

void writeCall(const Call& call, const void* const* arguments, const Outcome& outcome, Clock::time_point start);

bool tracesWork();
// Times what `queueWork` adds to the stream. The timeline gets it when the program next synchronises.
void timeWork(Stream& stream, const Command& command, const std::function<void()>& queueWork);

}  // namespace ferry::driver::trace
