// Named barriers for the resume loop, and the timer.
#include "abi/thread_state.h"
#include "devicelib/threads.h"

// An optimisation barrier: returns its argument through a volatile variable.
uint ferry_opaque(uint value) {
  volatile uint hidden = value;
  return hidden;
}

// Reads the word of host memory that the driver keeps current. A target with a steady counter replaces this.
// It is not an atomic load: IGC makes that a read-modify-write, which not every bus carries. The fence invalidates the
// L1 cache, from which an Intel GPU may serve a volatile load.
ulong ferry_nanoseconds(ulong timer) {
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_all_svm_devices);
  return *(volatile global ulong*)timer;
}

// PTX lets a sleep last no time at all.
void ferry_sleep(uint nanoseconds) { (void)nanoseconds; }

// The state of the block's barriers, in shared memory. Each warp has a mailbox; only thread 0 touches the rest.
enum {
  kMail = 0,      // For each warp: its post to thread 0, and then the reply.
  kArrived = 32,  // For each barrier: the warps that have arrived, counted.
  kVotes = 48,    // For each barrier.
  kWaiting = 64,  // For each barrier: the warps that wait there, as a mask.
  kHeld = 80,     // The warps that wait anywhere.
  kAlive = 81,
};
_Static_assert(kAlive < kFerryBarrierWords, "the front end reserves too little");

// A warp's post is its barrier request (abi/thread_state.h), with these fields above it.
enum { kPostVotesShift = 16, kPostArrives = 1 << 24, kPostAlive = 1 << 25 };

LOCAL void releaseBarrier(local uint* words, uint id) {
  for (uint left = words[kWaiting + id]; left != 0; left &= left - 1) {
    words[kMail + firstLane(left)] = kFerryReleased | words[kVotes + id];
  }
  words[kHeld] &= ~words[kWaiting + id];
  words[kArrived + id] = words[kVotes + id] = words[kWaiting + id] = 0;
}

LOCAL void scheduleBarriers(local uint* words, uint warps) {
  uint alive = 0, held = words[kHeld];
  for (uint warp = 0; warp < warps; ++warp) {
    uint bit = 1u << warp;
    // An earlier arrival may have put the reply in the place of a held warp's post.
    uint post = held & bit ? kPostAlive : words[kMail + warp];
    if (post & kPostAlive) alive |= bit;
    if (!(held & bit) || words[kHeld] & bit) words[kMail + warp] = 0;
    if (!(post & kPostArrives)) continue;

    uint id = post & 15;
    words[kVotes + id] += post >> kPostVotesShift & 63;
    if (post & kFerryArriveOnly) {
      words[kMail + warp] = kFerryReleased;
    } else {
      words[kWaiting + id] |= bit;
      words[kHeld] |= bit;
    }
    if (++words[kArrived + id] == (post >> kFerryBarrierWarpsShift & 63)) releaseBarrier(words, id);
  }
  // No barrier waits for warps that have exited.
  for (uint id = 0; id < 16; ++id) {
    if (words[kWaiting + id] == alive) releaseBarrier(words, id);
  }
  words[kAlive] = alive;
}

// One round of a block with numbered or counted barriers. Every thread calls it, exited or not. A warp arrives at a
// barrier when all its remaining lanes have.
uint ferry_barrier_round(local uint* words, uint thread, uint threads, uint round, uint state, uint request) {
  uint alive = ballot32(state != kFerryExited), waiting = ballot32(state == kFerryAtBarrier);
  uint votes = popcount(waiting & ballot32(request & kFerryVotesTrue));
  uint post = shuffle32(request, waiting ? firstLane(waiting) : 0) & 0xffff;
  post |= votes << kPostVotesShift | (alive ? kPostAlive : 0) | (alive && waiting == alive ? kPostArrives : 0);
  if (thread % 32 == 0) words[kMail + thread / 32] = post;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (thread == 0) {
    for (uint word = kArrived; round == 0 && word <= kHeld; ++word) words[word] = 0;
    scheduleBarriers(words, (threads + 31) / 32);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return words[kMail + thread / 32] | (words[kAlive] ? kFerryBlockAlive : 0);
}
