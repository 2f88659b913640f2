// Barrier merging: `if (c) { A; barrier; B } else { C; barrier; D }` becomes `if (c) A else C; barrier; if (c) B else
// D`.
//
// PTX's barrier does not care at which instruction a thread waits, so any two may be made one. That is worth it where
// every way through a divergent region passes as many barriers, for then the merged ones are uniform.
#pragma once

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

// For barriers whose blocks diverge by more than `tolerated`. Returns whether it has changed the function.
bool mergeDivergentBarriers(Function& function, const ControlFlow& control, const Uniformity& uniformity,
                            Divergence tolerated);

}  // namespace ferry::ir::passes
