// Runs a kernel's threads on the host, as coroutines. What CUDA leaves undefined here aborts the process.
#pragma once

struct Index {
  unsigned x, y, z;
};

// Those of the running thread.
extern Index threadIdx, blockIdx, blockDim, gridDim;
extern int laneId;

// Lanes meet if they wait at collectives of one kind with one mask, wherever in the program those are.
enum class Collective {
  Barrier,
  Sync,
  Ballot,
  Any,
  All,
  Match,
  Reduce,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor
};

// What a thread learns of the offers of those that it meets.
struct Reply {
  unsigned sum;
  unsigned ballot;                // The lanes whose offer is not 0.
  unsigned matches;               // The lanes whose offer equals this one's.
  unsigned long long fromSource;  // 0 if the source lane takes no part.
};

// Waits for the lanes of the mask that have not returned.
Reply meet(Collective kind, unsigned mask, unsigned long long offer, int source = 0);

// Waits for all threads that have not returned to come to the same site, and counts those whose test is true.
int barrier(const void* site, bool test);

// `extents` is the grid followed by the block. The first thread that can run always does, or with `backwards` the last,
// so that the two orders put any two accesses that nothing synchronises each way round.
extern "C" void launch(void (*kernel)(void**), void** arguments, const Index extents[2], bool backwards);
