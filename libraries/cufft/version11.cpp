#include "libraries/cufft/entry.h"

namespace ferry::cufft {

const int kLibraryVersion = 11401;

FERRY_EXPORT_REFUSAL(__cufftXtSetJITCallback_12_7, refuseCall<statusOf>)

}  // namespace ferry::cufft
