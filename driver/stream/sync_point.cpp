#include "driver/stream/sync_point.h"

#include "driver/core/background.h"
#include "driver/core/context.h"

namespace ferry::driver {

SyncPoint::SyncPoint(Context& context, bool timed)
    : device(context.device), timed(timed), owner_(&context), context_(context.weak_from_this()) {}

void SyncPoint::submit(std::shared_ptr<runtime::Event> event) {
  event_ = std::move(event);
  if (!event_) finished_ = true;
  announce();
}

void SyncPoint::announce() {
  submitted_ = true;
  submitted_.notify_all();
}

const std::shared_ptr<runtime::Event>& SyncPoint::event() {
  submitted_.wait(false);
  return event_;
}

bool SyncPoint::finished() {
  try {
    if (submitted_ && !finished_ && event_->finished()) finished_ = true;
  } catch (...) {
    noteFailure();
  }
  return finished_;
}

void SyncPoint::wait() {
  try {
    if (event() && !finished_) event_->wait();
    finished_ = true;
  } catch (...) {
    noteFailure();
  }
}

double SyncPoint::millisecondsSince(SyncPoint& earlier) {
  require(event_ && earlier.event_, "the device failed before it recorded a time", CUDA_ERROR_UNKNOWN);
  return this == &earlier ? 0 : event_->millisecondsSince(*earlier.event_);
}

void SyncPoint::noteFailure() {
  if (auto context = context_.lock()) context->fault(currentFailure());
  finished_ = true;
}

void releaseAfter(std::shared_ptr<SyncPoint> point, std::shared_ptr<const void> object) noexcept {
  if (!point || point->finished()) return;
  try {
    pollUntil([point, object] { return point->finished(); });
  } catch (...) {
    point->wait();
  }
}

}  // namespace ferry::driver
