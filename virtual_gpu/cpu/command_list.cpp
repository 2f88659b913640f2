#include "virtual_gpu/cpu/command_list.h"

#include <algorithm>
#include <thread>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/cpu/event.h"
#include "virtual_gpu/cpu/faults.h"
#include "virtual_gpu/cpu/threads.h"

namespace virtual_cpu {
namespace {

// How long a reordering list lets commands gather before it starts on them.
constexpr auto kGatheringTime = std::chrono::microseconds(300);

}  // namespace

void CommandList::append(std::function<void()> work, ze_event_handle_t signal, uint32_t waitCount,
                         const ze_event_handle_t* waits) {
  require(waits || !waitCount, ZE_RESULT_ERROR_INVALID_SIZE);
  Command command{std::move(work), signal, {waits, waits + waitCount}};

  std::unique_lock lock(engine().mutex);
  engine().requireAlive();
  if (signal && signal->signalled) engine().violate("a command was given a signal event that was not reset");
  for (ze_event_handle_t event : command.waits) {
    if (!event->scoped && event->signaller && event->signaller != this) {
      engine().violate("a list waits for another's event, whose scopes do not make that list's writes visible");
    }
  }
  if (signal) signal->signaller = this;
  if (!thread_) thread_ = startDeviceThread([this] { serve(); });
  pending_.push_back(std::move(command));
  ++unfinished_;
  if (signal) ++signal->commands;
  for (ze_event_handle_t event : pending_.back().waits) {
    ++event->commands;
    if (!event->signalled) event->waiters.push_back(&wakeUp_);
  }
  lock.unlock();
  wakeUp_.notify_one();

  if (synchronous_) {
    lock.lock();
    engine().progress.wait(lock, [&] { return !unfinished_ || engine().lost; });
    engine().requireAlive();
  }
}

void CommandList::close() {
  {
    std::scoped_lock lock(engine().mutex);
    if (unfinished_) engine().violate("a command list was destroyed before its commands had finished");
    closing_ = true;
  }
  wakeUp_.notify_one();
  if (thread_) pthread_join(*thread_, nullptr);
}

cl_command_queue CommandList::openClQueue() {
  cl_int result = CL_SUCCESS;
  if (!queue_) queue_ = cl.clCreateCommandQueueWithProperties(cl.context, cl.device, nullptr, &result);
  checkCl(result, "clCreateCommandQueueWithProperties");
  return queue_;
}

void CommandList::serve() {
  std::unique_lock lock(engine().mutex);
  while (!closing_ && !engine().lost) {
    if (pending_.empty()) {
      wakeUp_.wait(lock);
      if (options().reorder) {
        lock.unlock();
        std::this_thread::sleep_for(kGatheringTime);
        lock.lock();
      }
    } else if (std::optional<Command> command = takeRunnable()) {
      execute(*command, lock);
    } else {
      wakeUp_.wait(lock);
    }
  }
  lock.unlock();
  try {
    RuntimeCall call;
    if (queue_) cl.clReleaseCommandQueue(queue_);
  } catch (const Refusal&) {
    // The runtime is lost or gone, and the queue with it.
  }
}

// Only events and barriers order commands. A barrier holds back all that follows it; one with no events to wait for
// waits for all that precedes it.
std::optional<Command> CommandList::takeRunnable() {
  auto chosen = pending_.end();
  for (auto command = pending_.begin(); command != pending_.end(); ++command) {
    bool barrier = !command->work;
    bool ready = barrier && command->waits.empty()
                     ? command == pending_.begin()
                     : std::ranges::all_of(command->waits, &_ze_event_handle_t::signalled);
    if (ready) chosen = command;
    if (barrier || !options().reorder) break;
  }
  if (chosen == pending_.end()) return std::nullopt;
  Command command = std::move(*chosen);
  pending_.erase(chosen);
  return command;
}

void CommandList::execute(Command& command, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  bool failed = false;
  try {
    if (command.work) {
      const std::shared_lock writing(virtual_gpu::pagesStayPut());
      const FaultGuard guard;
      command.work();
    }
  } catch (...) {
    failed = true;
  }
  // Whoever sees the signal may destroy what the command used.
  command.work = nullptr;

  lock.lock();
  if (failed) engine().lose();
  for (ze_event_handle_t event : command.waits) --event->commands;
  if (command.signal) {
    --command.signal->commands;
    command.signal->signal();
  }
  --unfinished_;
  engine().progress.notify_all();
}

}  // namespace virtual_cpu
