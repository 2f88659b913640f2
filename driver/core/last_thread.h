#pragma once

namespace ferry::driver {

// After `pthread_exit` from main, a process ends when its last thread does, and the vendors' threads never end. This
// makes it end, with exit(0), once only internal threads are left. Call it once, from a thread of the application. It
// costs nothing until that thread ends.
void exitAfterApplicationThreads();

}  // namespace ferry::driver
