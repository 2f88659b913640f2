// The rest of cuBLASLt. Each call says its name once, and returns CUBLAS_STATUS_NOT_SUPPORTED.
#include "libraries/cublas/entry.h"

namespace ferry::cublas::lt {

#define ONE(name) FERRY_EXPORT_REFUSAL(cublasLt##name, refuseCall<statusOf>)
#define DESCRIPTOR(name) \
  ONE(name##Create) ONE(name##Destroy) ONE(name##Init_internal) ONE(name##GetAttribute) ONE(name##SetAttribute)

// clang-format off
ONE(MatrixTransform) DESCRIPTOR(MatrixTransformDesc) DESCRIPTOR(EmulationDesc) ONE(MatmulAlgoCapGetAttribute)
ONE(LoggerOpenFile) ONE(LoggerSetCallback) ONE(LoggerSetFile)

// No header declares these. NVIDIA's own cuBLAS imports them, so it still loads beside this library.
#define TYPED(types)                                                                           \
  ONE(types##Matmul) ONE(types##MatmulAlgoCapGetAttribute) ONE(types##MatmulAlgoCheck)         \
  ONE(types##MatmulAlgoGetHeuristic) ONE(types##MatmulAlgoGetIds) ONE(types##MatmulAlgoInit)
#define LEGACY(types) TYPED(types) ONE(LegacyGemm##types) ONE(_for_cublas_##types)
LEGACY(BII) LEGACY(BSS) LEGACY(CCC) LEGACY(DDD) LEGACY(HHH) LEGACY(HSH) LEGACY(HSS) LEGACY(SSS) LEGACY(TSS) LEGACY(TST)
LEGACY(ZZZ) TYPED(ACC) TYPED(BSB) TYPED(KCC) TYPED(KCK) TYPED(VCC) TYPED(VCV)
ONE(LegacyGemmACC) ONE(LegacyGemmUtilizationCCC) ONE(LegacyGemmUtilizationDDD) ONE(LegacyGemmUtilizationZZZ)
ONE(AlgoCharacteristicGetAttribute) ONE(ClearNvjetCache) ONE(CtxInit) ONE(ShutdownCtx) ONE(GetEnvironmentMode)
ONE(SetEnvironmentMode) ONE(HeuristicLutSerializeEntry) ONE(MatmulAlgoConfigGetAttributeRange)
ONE(HeuristicsCacheCreate) ONE(HeuristicsCacheDestroy) ONE(HeuristicsCacheGet) ONE(HeuristicsCachePut)
// clang-format on

}  // namespace ferry::cublas::lt
