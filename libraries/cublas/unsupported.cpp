// The rest of cuBLAS. Each call says its name once, and returns CUBLAS_STATUS_NOT_SUPPORTED. The API from before
// CUDA 4 has no status to return, so it is not exported at all.
#include "libraries/cublas/entry.h"

namespace ferry::cublas {

// One name; with its _64 form; those for the real or the complex types; and one for all four.
#define ONE(name) FERRY_EXPORT_REFUSAL(cublas##name, refuseCall<statusOf>)
#define SIZED(name) ONE(name) ONE(name##_64)
#define REAL(name) SIZED(S##name) SIZED(D##name)
#define COMPLEX(name) SIZED(C##name) SIZED(Z##name)
#define ALL_UNSIZED(name) ONE(S##name) ONE(D##name) ONE(C##name) ONE(Z##name)

// clang-format off
ALL_UNSIZED(rotg_v2) REAL(gemmGroupedBatched) REAL(rotm_v2) COMPLEX(rot_v2)

SIZED(Cherk3mEx) SIZED(CherkEx) SIZED(Csyrk3mEx) SIZED(CsyrkEx) SIZED(GemmGroupedBatchedEx) SIZED(RotEx) SIZED(RotmEx)

ONE(Drotmg_v2) ONE(Srotmg_v2) ONE(RotgEx) ONE(RotmgEx) ONE(Uint8gemmBias) ONE(Xerbla) ONE(LoggerConfigure)
ONE(GetLoggerCallback) ONE(SetLoggerCallback) ONE(GetEmulationStrategy) ONE(SetEmulationStrategy)
ONE(GetEmulationSpecialValuesSupport) ONE(SetEmulationSpecialValuesSupport)
ONE(GetFixedPointEmulationMantissaBitCountPointer) ONE(SetFixedPointEmulationMantissaBitCountPointer)
ONE(GetFixedPointEmulationMantissaBitOffset) ONE(SetFixedPointEmulationMantissaBitOffset)
ONE(GetFixedPointEmulationMantissaControl) ONE(SetFixedPointEmulationMantissaControl)
ONE(GetFixedPointEmulationMaxMantissaBitCount) ONE(SetFixedPointEmulationMaxMantissaBitCount)
// clang-format on

}  // namespace ferry::cublas
