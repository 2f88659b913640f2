#include "compiler/client/helper_pool.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "compiler/client/helper_process.h"
#include "support/system.h"

namespace ferry::compiler {
namespace {

struct Worker {
  HelperProcess process;
  bool busy = true;
  std::vector<Digest> images;  // Those that it may still have parsed. Empty until it has answered once.
};

class Pool {
 public:
  // Never destroyed: applications call CUDA from their own destructors, and helpers end with their sockets.
  static Pool& instance() {
    static Pool* pool = [] {
      pthread_atfork([] { pool->mutex_.lock(); }, [] { pool->mutex_.unlock(); },
                     [] {
                       for (Worker& worker : pool->workers_) worker.process.disown();
                       pool = new Pool;
                     });
      return new Pool;
    }();
    return *pool;
  }

  Worker& acquire(Digest image) {
    std::unique_lock lock(mutex_);
    while (true) {
      Worker* chosen = nullptr;
      for (Worker& worker : workers_) {
        if (!worker.busy && (!chosen || std::ranges::count(worker.images, image))) chosen = &worker;
      }
      if (chosen) {
        chosen->busy = true;
        return *chosen;
      }
      if (workers_.size() < usableCores()) return workers_.emplace_back();
      freed_.wait(lock);
    }
  }

  void release(Worker& worker, Digest image) {
    std::scoped_lock lock(mutex_);
    if (!std::ranges::count(worker.images, image)) worker.images.push_back(image);
    worker.busy = false;
    freed_.notify_all();
  }

  void discard(Worker& worker) {
    std::scoped_lock lock(mutex_);
    workers_.remove_if([&](const Worker& other) { return &other == &worker; });
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<Worker> workers_;
};

[[noreturn]] void failOnEnd(const Request& request, HelperProcess& process) {
  const Job& job = request.job;
  std::string work = job.target.name.empty()
                         ? "reading a module"
                         : format("compiling {} for {}", job.kernel.empty() ? "a module" : job.kernel, job.target.name);
  const auto [crashed, end] = process.describeEnd();
  if (crashed) fail(Failure::CompilerFailed, "Ferry's compiler crashed while {}: ferry-compile {}", work, end);
  fail(Failure::System, "Ferry's compiler was stopped while {}, perhaps for lack of memory: ferry-compile {}", work,
       end);
}

}  // namespace

std::string askHelper(const Request& request, std::string_view image, const LayoutHandler& onLayout) {
  while (true) {
    Pool& pool = Pool::instance();
    Worker& worker = pool.acquire(request.job.image);
    std::optional<Reply> reply;
    try {
      reply = worker.process.exchange(request, image, onLayout);
      // A reused helper may have timed out or been killed, so the job is retried. A fresh one's end is reported.
      if (!reply && worker.images.empty()) failOnEnd(request, worker.process);
    } catch (...) {
      pool.discard(worker);
      throw;
    }
    if (!reply) {
      pool.discard(worker);
      continue;
    }
    pool.release(worker, request.job.image);
    if (reply->kind != Reply::Kind::Done) throw Error(reply->failure, reply->payload);
    return std::move(reply->payload);
  }
}

}  // namespace ferry::compiler
