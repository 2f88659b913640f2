#include "scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

Index threadIdx, blockIdx, blockDim, gridDim;
int laneId;

namespace {

constexpr int kWarpSize = 32, kMaxThreads = 256, kStackSize = 64 << 10;

enum class State { Ready, Waiting, Returned };

struct Request {
  Collective kind;
  unsigned mask;
  const void* site;
  unsigned long long offer;
  int source;
};

struct Thread {
  State state;
  Request request;
  Reply reply;
};

Thread threads[kMaxThreads];
ucontext_t contexts[kMaxThreads], schedulerContext;
char stacks[kMaxThreads][kStackSize];
int threadCount, running;
void (*currentKernel)(void**);
void** currentArguments;

[[noreturn]] void reject(const char* reason) {
  fprintf(stderr, "host evaluation: %s\n", reason);
  abort();
}

int volume(Index extent) { return int(extent.x * extent.y * extent.z); }

Index coordinates(unsigned linear, Index extent) {
  return {linear % extent.x, linear / extent.x % extent.y, linear / extent.x / extent.y};
}

// Completes the collective at which this thread waits, if all others that it names wait at it too.
void tryToComplete(int waiter) {
  const Request& request = threads[waiter].request;
  const bool isBarrier = request.kind == Collective::Barrier;
  const int first = isBarrier ? 0 : waiter / kWarpSize * kWarpSize;
  const int end = isBarrier || first + kWarpSize > threadCount ? threadCount : first + kWarpSize;
  auto takesPart = [&](int id) {
    return id < end && threads[id].state != State::Returned && (request.mask >> id % kWarpSize & 1);
  };

  Reply reply{};
  for (int id = first; id < end; ++id) {
    if (!takesPart(id)) continue;
    const Request& other = threads[id].request;
    const bool matches = other.kind == request.kind && other.mask == request.mask && other.site == request.site;
    if (threads[id].state != State::Waiting || !matches) return;
    reply.sum += unsigned(other.offer);
    reply.ballot |= unsigned(other.offer != 0) << id % kWarpSize;
  }
  for (int id = first; id < end; ++id) {
    if (!takesPart(id)) continue;
    const int source = first + threads[id].request.source;
    reply.fromSource = takesPart(source) ? threads[source].request.offer : 0;
    reply.matches = 0;
    for (int other = first; request.kind == Collective::Match && other < end; ++other) {
      if (takesPart(other) && threads[other].request.offer == threads[id].request.offer)
        reply.matches |= 1u << other % kWarpSize;
    }
    threads[id].reply = reply;
    threads[id].state = State::Ready;
  }
}

Reply await(const Request& request) {
  if (!(request.mask >> laneId & 1)) reject("a lane is not in its own mask");
  Thread& thread = threads[running];
  thread.state = State::Waiting;
  thread.request = request;
  tryToComplete(running);
  swapcontext(&contexts[running], &schedulerContext);
  return thread.reply;
}

void runThread() {
  currentKernel(currentArguments);
  threads[running].state = State::Returned;
  for (int id = 0; id < threadCount; ++id) {
    if (threads[id].state == State::Waiting) tryToComplete(id);
  }
}

int findThread(State state, bool backwards) {
  for (int step = 0; step < threadCount; ++step) {
    const int id = backwards ? threadCount - 1 - step : step;
    if (threads[id].state == state) return id;
  }
  return -1;
}

void runBlock(bool backwards) {
  for (int id = 0; id < threadCount; ++id) {
    threads[id].state = State::Ready;
    getcontext(&contexts[id]);
    contexts[id].uc_stack = {.ss_sp = stacks[id], .ss_flags = 0, .ss_size = kStackSize};
    contexts[id].uc_link = &schedulerContext;
    makecontext(&contexts[id], runThread, 0);
  }
  while ((running = findThread(State::Ready, backwards)) >= 0) {
    threadIdx = coordinates(running, blockDim);
    laneId = running % kWarpSize;
    swapcontext(&schedulerContext, &contexts[running]);
  }
  if (findThread(State::Waiting, backwards) >= 0) reject("deadlock");
}

}  // namespace

Reply meet(Collective kind, unsigned mask, unsigned long long offer, int source) {
  return await({kind, mask, nullptr, offer, source});
}

int barrier(const void* site, bool test) { return int(await({Collective::Barrier, ~0u, site, test, 0}).sum); }

void launch(void (*kernel)(void**), void** arguments, const Index extents[2], bool backwards) {
  currentKernel = kernel;
  currentArguments = arguments;
  gridDim = extents[0];
  blockDim = extents[1];
  threadCount = volume(blockDim);
  if (threadCount > kMaxThreads) reject("the block is too large");
  const int blocks = volume(gridDim);
  for (int step = 0; step < blocks; ++step) {
    blockIdx = coordinates(backwards ? blocks - 1 - step : step, gridDim);
    runBlock(backwards);
  }
}
