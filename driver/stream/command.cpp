#include "driver/stream/command.h"

#include "driver/stream/event.h"
#include "driver/trace/launch_capture.h"
#include "driver/trace/trace.h"

namespace ferry::driver {
namespace {

void queueAny(Stream& stream, const Command& command) {
  Context& context = stream.context();
  std::visit(Overloaded{
                 [&](const Frequent auto& work) { queueWork(stream, work); },
                 [&](const HostCall& call) {
                   stream.onHost([call, &context] {
                     context.readStatus();
                     if (!context.failed()) call.function(call.data);
                   });
                 },
                 [&](const Callback& call) {
                   stream.onHost([call, &context] {
                     context.readStatus();
                     call.function(call.stream, context.stickyError(), call.data);
                   });
                 },
                 [&](const WaitForEvent& wait) {
                   if (auto point = wait.event->syncPoint()) stream.await(std::move(point));
                 },
                 // A graph's launch sees to its children and its memory itself.
                 [](const auto&) {},
             },
             command);
}

}  // namespace

void captureOrRun(Stream& stream, Command command) {
  if (!tryCapture(stream, command)) run(stream, command);
}

void run(Stream& stream, const Command& command) {
  auto queue = [&] { queueAny(stream, command); };
  if (const auto* launch = std::get_if<Launch>(&command); launch && trace::claimsLaunch(*launch)) {
    trace::captureLaunch(stream, *launch, queue);
  } else if (trace::tracesWork()) {
    trace::timeWork(stream, command, queue);
  } else {
    queue();
  }
}

void check(const Command& command) {
  if (const auto* copy = std::get_if<Copy>(&command)) checkCopy(*copy);
  if (const auto* fill = std::get_if<Fill>(&command)) checkFill(*fill);
  if (const auto* batch = std::get_if<MemoryOperations>(&command)) checkMemoryOperations(*batch);
}

}  // namespace ferry::driver
