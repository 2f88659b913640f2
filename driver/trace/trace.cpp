#include "driver/trace/trace.h"

#include <unistd.h>

#include "driver/kernel/function.h"
#include "driver/trace/arguments.h"
#include "driver/trace/trace_file.h"
#include "support/text.h"

namespace ferry::driver::trace {
namespace {

double microsecondsOf(Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

void writeSpan(std::string_view name, uint64_t track, Clock::time_point start, Clock::time_point end,
               const Arguments& arguments) {
  std::vector<std::string> members;
  for (const auto& [key, value] : arguments)
    members.push_back(format("\"{}\":{}", key, value.starts_with('"') ? value : quote(value)));
  TraceFile::instance().write(format(
      R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})", quote(name), getpid(),
      track, microsecondsOf(start.time_since_epoch()), microsecondsOf(end - start), join(members, ",")));
}

// One moment on both the device's clock and the host's. It is a context's child only so that it ends with it.
struct ClockReading final : Handled<uint64_t> {
  std::shared_ptr<SyncPoint> onDevice;
  Clock::time_point onHost;
};

struct Track {
  uint64_t id;
  std::atomic<Clock::time_point> busyUntil;
};

struct Timeline {
  std::mutex mutex;
  std::map<uint64_t, uint64_t> readings;  // By the context's id.
  std::map<uint64_t, Track> tracks;       // By the stream's id.
};

std::shared_ptr<ClockReading> recentReading(Timeline& timeline, Context& context) {
  constexpr std::chrono::seconds kUntilClocksDrift{10};
  auto reading = tryFind<ClockReading>(timeline.readings[context.id]);
  if (reading && Clock::now() - reading->onHost < kUntilClocksDrift) return reading;
  if (reading) withdraw(*reading);
  reading = std::make_shared<ClockReading>();
  reading->onDevice = std::make_shared<SyncPoint>(context, true);
  reading->onDevice->submit(context.device.recordNow());
  reading->onHost = Clock::now();
  timeline.readings[context.id] = publish(reading, &context)->handle();
  return reading;
}

Track& trackOf(Timeline& timeline, const Stream& stream) {
  constexpr uint64_t kBeyondThreadIds = 1 << 23;
  auto [track, isNew] = timeline.tracks.try_emplace(stream.id, kBeyondThreadIds + timeline.tracks.size());
  if (isNew) {
    std::string name = stream.number() ? format("stream {:#x}", stream.number()) : "default stream";
    TraceFile::instance().write(format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})",
                                       getpid(), track->second.id, name));
  }
  return track->second;
}

// Writes itself when the context lets go of it, which is after its work has finished.
struct WorkSpan {
  ~WorkSpan() {
    quietly([&] {
      if (!end || !start->event() || !end->event()) return;
      Clock::time_point from = reading->onHost + between(*reading->onDevice, *start);
      Clock::time_point to = from + std::max(between(*start, *end), Clock::duration::zero());
      // HIP gives times as floats, so a span may seem to start within the one before. Perfetto would drop it.
      if (Clock::time_point busy = track->busyUntil.exchange(to); from < busy && busy < to) from = busy;
      writeSpan(name, track->id, from, to, arguments);
    });
  }

  static Clock::duration between(SyncPoint& earlier, SyncPoint& later) {
    std::chrono::duration<double, std::milli> time(later.event()->millisecondsSince(*earlier.event()));
    return std::chrono::round<Clock::duration>(time);
  }

  std::string name;
  Arguments arguments;
  Track* track = nullptr;
  std::shared_ptr<ClockReading> reading;
  std::shared_ptr<SyncPoint> start, end;
};

// Leaves the name empty for a command that only orders others.
void describeWork(const Command& command, WorkSpan& span) {
  auto shapeText = [](abi::Dim3 shape) { return format("{},{},{}", shape.x, shape.y, shape.z); };
  if (const auto* launch = std::get_if<Launch>(&command)) {
    span.name = launch->function->facts.name;
    span.arguments = {{"grid", shapeText(launch->grid)}, {"block", shapeText(launch->block)}};
    launch->function->build(launch->block, launch->dynamicSharedBytes);  // Translation is not the stream's work.
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    span.name = "copy";
    span.arguments = {{"bytes", std::to_string(copy->shape.WidthInBytes * copy->shape.Height * copy->shape.Depth)}};
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    span.name = "fill";
    span.arguments = {{"bytes", std::to_string(fill->shape.elementSize * fill->shape.width * fill->shape.height)}};
  } else if (std::holds_alternative<HostCall>(command) || std::holds_alternative<Callback>(command)) {
    span.name = "host function";
  }
}

}  // namespace

void writeCall(const Call& call, const void* const* addresses, const Outcome& outcome, Clock::time_point start) {
  Clock::time_point end = Clock::now();
  Arguments arguments = decodeArguments(call.symbol, addresses, outcome.result == CUDA_SUCCESS);
  const char* result = describe(outcome.result)->name;
  if (TraceFile::instance().isTimeline) {
    arguments.emplace_back("result", result);
    if (!outcome.message.empty()) arguments.emplace_back("reason", quote(outcome.message));
    return writeSpan(call.symbol, gettid(), start, end, arguments);
  }
  std::vector<std::string> shown;
  for (const auto& [name, value] : arguments) shown.push_back(format("{}={}", name, value));
  TraceFile::instance().write(format("{:.6f} {}:{} {}({}) = {}{} ({:.1f} us)",
                                     microsecondsOf(start.time_since_epoch()) / 1e6, getpid(), gettid(), call.symbol,
                                     join(shown), result, outcome.message.empty() ? "" : " " + quote(outcome.message),
                                     microsecondsOf(end - start)));
}

bool tracesWork() { return tracesCalls() && TraceFile::instance().isTimeline; }

void timeWork(Stream& stream, const Command& command, const std::function<void()>& queueWork) {
  auto span = std::make_shared<WorkSpan>();
  describeWork(command, *span);
  if (span->name.empty()) return queueWork();
  {
    Timeline& timeline = immortal<Timeline>();
    std::lock_guard lock(timeline.mutex);
    span->reading = recentReading(timeline, stream.context());
    span->track = &trackOf(timeline, stream);
  }
  span->start = stream.record(true);
  queueWork();
  span->end = stream.record(true);
  stream.context().keepUntil(span->end, span);
}

}  // namespace ferry::driver::trace
