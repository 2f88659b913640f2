// The rest of cuFFT: callbacks, and transforms over several devices. Each call says its name once, and returns
// CUFFT_NOT_SUPPORTED.
#include "libraries/cufft/entry.h"

namespace ferry::cufft {

#define ONE(name) FERRY_EXPORT_REFUSAL(cufft##name, refuseCall<statusOf>)

// clang-format off
ONE(XtSetCallback) ONE(XtClearCallback) ONE(XtSetCallbackSharedSize) ONE(XtSetJITCallback)

ONE(XtSetGPUs) ONE(XtMalloc) ONE(XtFree) ONE(XtMemcpy) ONE(XtSetWorkArea) ONE(XtQueryPlan) ONE(XtExecDescriptor)
ONE(XtExecDescriptorC2C) ONE(XtExecDescriptorC2R) ONE(XtExecDescriptorR2C) ONE(XtExecDescriptorZ2Z)
ONE(XtExecDescriptorZ2D) ONE(XtExecDescriptorD2Z)

ONE(XtSetWorkAreaPolicy) ONE(XtMakePlanGuru64) ONE(Debug)
// clang-format on

}  // namespace ferry::cufft
