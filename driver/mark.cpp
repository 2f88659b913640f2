#include "driver/mark.h"

#include "driver/context.h"

namespace ferry::driver {

Mark::Mark(Context& context, bool timed)
    : device(context.device), timed(timed), owner_(&context), context_(context.weak_from_this()) {}

void Mark::submit(std::shared_ptr<runtime::Event> event) {
  event_ = std::move(event);
  if (!event_) finished_ = true;
  announce();
}

void Mark::announce() {
  submitted_ = true;
  submitted_.notify_all();
}

const std::shared_ptr<runtime::Event>& Mark::event() {
  submitted_.wait(false);
  return event_;
}

bool Mark::finished() {
  try {
    if (submitted_ && !finished_ && event_->finished()) finished_ = true;
  } catch (...) {
    noteFailure();
  }
  return finished_;
}

void Mark::wait() {
  try {
    if (event() && !finished_) event_->wait();
    finished_ = true;
  } catch (...) {
    noteFailure();
  }
}

void Mark::noteFailure() {
  if (auto context = context_.lock()) context->fault(currentFailure());
  finished_ = true;
}

void releaseAfter(std::shared_ptr<Mark> mark, std::shared_ptr<const void> object) noexcept {
  if (!mark || mark->finished()) return;
  try {
    runInBackground([mark, object] { mark->wait(); });
  } catch (...) {
    mark->wait();
  }
}

}  // namespace ferry::driver
