#include "driver/core/error_log.h"

#include <utility>

#include "driver/core/handles.h"
#include "driver/core/process.h"

namespace ferry::driver {
namespace {

constexpr std::string_view kOmissionLine = "Earlier messages are left out.\n";
// The manual promises that a buffer of 25,600 bytes holds the whole log.
constexpr size_t kErrorLogBytes = 25600 - kOmissionLine.size() - 1;

}  // namespace

void ErrorLog::add(std::string message) {
  std::lock_guard lock(mutex_);
  bytes_ += lines_.emplace_back(message.substr(0, kErrorLogBytes - 1) + '\n').size();
  ++end_;
  for (; bytes_ > kErrorLogBytes; lines_.pop_front()) bytes_ -= lines_.front().size();

  if (std::exchange(notifying_, true)) return;  // A listener's own failures would never end.
  for (auto next = listeners_.begin(); next != listeners_.end();) {
    auto [number, listener] = *next;
    listener.function(listener.data, CU_LOG_LEVEL_ERROR, message.data(), message.size());
    next = listeners_.upper_bound(number);
  }
  notifying_ = false;
}

uint64_t ErrorLog::listen(CUlogsCallback function, void* data) {
  std::lock_guard lock(mutex_);
  return listeners_.emplace(freshNumber(), Listener{function, data}).first->first;
}

bool ErrorLog::stopListening(uint64_t listener) {
  std::lock_guard lock(mutex_);
  return listeners_.erase(listener);
}

CUlogIterator ErrorLog::end() {
  std::lock_guard lock(mutex_);
  return end_;
}

std::optional<ErrorLog::Excerpt> ErrorLog::since(CUlogIterator first, size_t room) {
  std::lock_guard lock(mutex_);
  size_t wanted = end_ - first;
  std::deque<std::string_view> chosen(lines_.end() - std::min(wanted, lines_.size()), lines_.end());
  size_t bytes = 0;
  for (std::string_view line : chosen) bytes += line.size();
  auto heading = [&] { return chosen.size() < wanted ? kOmissionLine : ""; };
  for (; !chosen.empty() && heading().size() + bytes > room; chosen.pop_front()) bytes -= chosen.front().size();
  if (wanted && chosen.empty()) return std::nullopt;

  Excerpt excerpt{std::string(heading()), end_};
  for (std::string_view line : chosen) excerpt.text += line;
  return excerpt;
}

ErrorLog& errorLog() { return immortal<ErrorLog>(); }

}  // namespace ferry::driver
