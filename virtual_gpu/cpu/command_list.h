// An immediate command list. Each has a thread of its own, so that no list holds up another.
#pragma once

#include <pthread.h>

#include <deque>
#include <optional>
#include <vector>

#include "virtual_gpu/cpu/engine.h"
#include "virtual_gpu/cpu/opencl.h"

namespace virtual_cpu {

struct Command {
  std::function<void()> work;  // Holds what it uses. A barrier has none.
  ze_event_handle_t signal = nullptr;
  std::vector<ze_event_handle_t> waits;
};

class CommandList {
 public:
  explicit CommandList(bool synchronous) : synchronous_(synchronous) {}

  // The last three arguments are those of every zeCommandListAppend call.
  void append(std::function<void()> work, ze_event_handle_t signal, uint32_t waitCount, const ze_event_handle_t* waits);
  // Ends the thread. It refuses if there is work left, and the list must then not be deleted.
  void close();

  // For the list's own thread, within a RuntimeCall.
  cl_command_queue openClQueue();

 private:
  void serve();
  std::optional<Command> takeRunnable();
  void execute(Command& command, std::unique_lock<std::mutex>& lock);

  const bool synchronous_;
  cl_command_queue queue_ = nullptr;
  // The engine's mutex guards the rest.
  std::optional<pthread_t> thread_;
  std::condition_variable wakeUp_;  // A command was appended, or an event that one waits for was signalled.
  std::deque<Command> pending_;
  size_t unfinished_ = 0;
  bool closing_ = false;
};

}  // namespace virtual_cpu

struct _ze_command_list_handle_t : virtual_cpu::CommandList {
  using CommandList::CommandList;
};
