#include "virtual_gpu/xe/streamer/exec_queue.h"

#include <cstdio>

#include "support/threads.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/streamer/streamer.h"

namespace xe {

void ExecQueue::submit(uint64_t batch, std::vector<UserFence> fences) {
  std::call_once(started_, [&] {
    const ferry::InternalThreadScope scope("ferry:xe");
    std::thread([self = shared_from_this()] { self->serve(); }).detach();
  });
  std::scoped_lock lock(mutex_);
  jobs_.push_back({batch, std::move(fences)});
  changed_.notify_one();
}

void ExecQueue::close() {
  std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

bool ExecQueue::takeJob(Job& job) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
  if (closed_) return false;
  job = std::move(jobs_.front());
  jobs_.pop_front();
  return true;
}

void ExecQueue::serve() {
  try {
    Streamer streamer(closed_);
    for (Job job; takeJob(job);) {
      streamer.run(job.batch);
      for (const UserFence& fence : job.fences) streamer.memory.word<uint64_t>(fence.address) = fence.value;
    }
  } catch (const Fault& fault) {
    if (!closed_) std::fprintf(stderr, "xe: %s\n", fault.message.c_str());
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "xe: the host has no memory for a batch\n");
  }
  banned_ = true;
}

}  // namespace xe
