#include "driver/stream/command.h"

#include "driver/trace/launch_capture.h"
#include "driver/trace/trace.h"

namespace ferry::driver {

void captureOrRun(Stream& stream, Command command) {
  if (!tryCapture(stream, command)) run(stream, command);
}

void run(Stream& stream, const Command& command) {
  auto queue = [&] {
    std::visit(
        [&](const auto& kind) {
          if constexpr (requires { queueWork(stream, kind); }) queueWork(stream, kind);
        },
        command);
  };
  if (const auto* launch = std::get_if<Launch>(&command); launch && trace::claimsLaunch(*launch)) {
    trace::captureLaunch(stream, *launch, queue);
  } else if (trace::tracesWork()) {
    trace::timeWork(stream, command, queue);
  } else {
    queue();
  }
}

void checkCommand(const Command& command) {
  std::visit(
      [](const auto& kind) {
        if constexpr (requires { check(kind); }) check(kind);
      },
      command);
}

}  // namespace ferry::driver
