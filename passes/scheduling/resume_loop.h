// The general lowering of independent thread scheduling: each thread becomes a coroutine, and the kernel its scheduler.
//
// Threads suspend at barriers, warp collectives and the back edges of spin loops (suspend_points.h). The kernel becomes
//
//     do {                                                  // A round, for the whole block.
//       do {                                                // A turn, for one warp.
//         if (state == Ready) switch (resumeAt) { ...run to the next point; set state and resumeAt... }
//         perform each collective whose members have all arrived
//       } while (some lane of the warp is Ready);
//       release each barrier whose threads have all arrived
//     } while (some thread has not exited);
//
// Every thread stays in the loop to the end, so barriers happen in uniform control flow.
#pragma once

#include "abi/target.h"
#include "passes/scheduling/suspend_points.h"

namespace ferry::ir::passes {

void buildResumeLoop(Function& function, SuspendPoints points, const abi::Target& target);

}  // namespace ferry::ir::passes
