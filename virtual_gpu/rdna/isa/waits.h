#pragma once

#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {

// s_waitcnt, from its two counts that concern registers.
Action waitForCounts(unsigned vmcnt, unsigned lgkmcnt);

}  // namespace rdna
