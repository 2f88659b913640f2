// The rest of cuFFT: callbacks, mostly. Each call says its name once, and returns CUFFT_NOT_SUPPORTED.
#include "libraries/cufft/entry.h"

namespace ferry::cufft {

#define ONE(name) FERRY_EXPORT_REFUSAL(cufft##name, refuseCall<statusOf>)

// clang-format off
ONE(XtSetCallback) ONE(XtClearCallback) ONE(XtSetCallbackSharedSize) ONE(XtSetJITCallback)

ONE(XtSetWorkAreaPolicy) ONE(XtMakePlanGuru64) ONE(Debug)
// clang-format on

}  // namespace ferry::cufft
