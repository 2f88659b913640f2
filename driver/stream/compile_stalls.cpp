#include "driver/stream/compile_stalls.h"

#include <algorithm>
#include <optional>

#include "driver/stream/stream.h"

namespace ferry::driver {

CompileStalls::Scope::Scope() noexcept {
  quietly([&] {
    const ThreadState& thread = thisThread();
    auto context = thread.timedStream ? tryFind<Context>(thread.currentContext()) : nullptr;
    if (!context || context->failed()) return;
    for (auto& stream : context->streams()) {
      if (stream->id != thread.timedStream && stream->tail()->finished()) continue;
      brackets_.push_back({stream->timestamp()});
      streams_.push_back(std::move(stream));
    }
  });
}

CompileStalls::Scope::~Scope() {
  quietly([&] {
    if (streams_.empty()) return;
    for (size_t i = 0; i < streams_.size(); ++i) brackets_[i].after = streams_[i]->timestamp();
    streams_.front()->context().stalls.add({std::this_thread::get_id(), std::move(brackets_)});
  });
}

CompileStalls::Position CompileStalls::noteTimedRecord(const Stream& stream) const {
  thisThread().timedStream = stream.id;
  return {std::this_thread::get_id(), count_};
}

void CompileStalls::add(Stall stall) {
  constexpr size_t kMostKept = 1024;  // Each holds some of the device's events.
  std::lock_guard lock(mutex_);
  if (latest_.size() == kMostKept) latest_.pop_front();
  latest_.push_back(std::move(stall));
  ++count_;
}

double CompileStalls::millisecondsBetween(Position from, Position to, SyncPoint& end) {
  if (from.thread != to.thread || from.stallsBefore >= to.stallsBefore) return 0;
  std::lock_guard lock(mutex_);
  uint64_t forgotten = count_ - latest_.size();
  double total = 0;
  for (uint64_t index = std::max(from.stallsBefore, forgotten); index < to.stallsBefore; ++index) {
    const Stall& stall = latest_[index - forgotten];
    if (stall.thread != to.thread) continue;
    std::optional<double> idle;
    for (const auto& [before, after] : stall.brackets) {
      // `end` cannot have waited for work that outlasted it.
      if (!after->finished() || end.millisecondsSince(*before) < 0) continue;
      double own = after->millisecondsSince(*before);
      idle = std::min(idle.value_or(own), own);
    }
    total += idle.value_or(0);
  }
  return total;
}

}  // namespace ferry::driver
