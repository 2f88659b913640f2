#pragma once

namespace ferry::compiler {

// Gives the free part of the heap back to the system, and unmaps the libraries' read-only pages until they are next
// touched. Relocating and initialising LLVM maps 25 MB of it, most of which no compile needs.
void releaseUnusedMemory();

}  // namespace ferry::compiler
