// Runs a kernel's threads on the host, as coroutines. What CUDA leaves undefined here aborts the process.
#pragma once

struct Index {
  unsigned x, y, z;
};

// Those of the running thread.
extern Index threadIdx, blockIdx, blockDim, gridDim;
extern int laneId;

// Lanes meet if they wait at collectives of one kind with one mask, wherever in the program those are.
enum class Collective { Barrier, Sync, Ballot, Any, All, ShuffleIndex, ShuffleUp, ShuffleDown, ShuffleXor };

// Each waits for the threads that it names and that have not returned.

// The number of threads whose test is true. All must come to the same site.
int barrier(const void* site, bool test);
// The lanes whose test is true.
unsigned vote(Collective kind, unsigned mask, bool test);
// The source lane's offer, or 0 if that lane takes no part.
unsigned long long shuffle(Collective kind, unsigned mask, unsigned long long offer, int source);

// `extents` is the grid followed by the block. The first thread that can run always does, or with `backwards` the last,
// so that the two orders put any two accesses that nothing synchronises each way round.
extern "C" void launch(void (*kernel)(void**), void** arguments, const Index extents[2], bool backwards);
