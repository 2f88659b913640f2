// The calls of convolutions and graphs that are left out.
#include "libraries/cudnn/entry.h"

namespace ferry::cudnn {

// clang-format off
FERRY_REFUSE(BackendPopulateCudaGraph) FERRY_REFUSE(BackendUpdateCudaGraph)
FERRY_REFUSE(GetFoldedConvBackwardDataDescriptors) FERRY_REFUSE(Im2Col) FERRY_REFUSE(ReorderFilterAndBias)
FERRY_REFUSE(TransformFilter)
// clang-format on

}  // namespace ferry::cudnn
