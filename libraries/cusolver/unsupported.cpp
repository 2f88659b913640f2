// The rest of cuSOLVER 11 and 12. Each call says its name once, and returns CUSOLVER_STATUS_NOT_SUPPORTED.
#include "libraries/cusolver/entry.h"

namespace ferry::cusolver {

// A name for the real, the complex, or all four types.
#define REAL(name) ONE(S##name) ONE(D##name)
#define COMPLEX(name) ONE(C##name) ONE(Z##name)
#define ALL(name) REAL(name) COMPLEX(name)

// clang-format off
// Dense routines. Many are in no header.
#define ONE(name) FERRY_EXPORT_REFUSAL(cusolverDn##name, refuseCall<statusOf>)
ALL(axpyHost) ALL(eyeBatch) ALL(gebrd) ALL(gebrd_bufferSize) ALL(gehrd) ALL(gehrd_bufferSize) ALL(gelqfHost)
ALL(gemmHost) ALL(geqlfHost) ALL(geqrfHost) ALL(geqrf_ApI) ALL(geqrf_ApI_bufferSize) ALL(gercond)
ALL(gercond_bufferSize) ALL(lacpyHost) ALL(lange) ALL(langeHost) ALL(lange_bufferSize) ALL(lantrHost) ALL(larfgHost)
ALL(larft) ALL(larft_bufferSize) ALL(larnvHost) ALL(lascl) ALL(lasetHost) ALL(lauumHost) ALL(nrm2Host) ALL(polar)
ALL(polar_bufferSize) ALL(potrfHost) ALL(potriHost) ALL(potrsHost) ALL(sytri) ALL(sytriHost) ALL(sytri_bufferSize)
ALL(sytrsHost) ALL(trtriHost) COMPLEX(hegst) COMPLEX(hegst2) COMPLEX(hegst2_bufferSize) COMPLEX(hegst_bufferSize)
COMPLEX(hemv) COMPLEX(hemv_bufferSize) COMPLEX(hetrd) COMPLEX(hetrd_bufferSize) COMPLEX(lanheHost) COMPLEX(ungbr)
COMPLEX(ungbrHost) COMPLEX(ungbr_bufferSize) COMPLEX(unghrHost) COMPLEX(unglqHost) COMPLEX(ungqr_ApI)
COMPLEX(ungqr_ApI_bufferSize) COMPLEX(ungtr) COMPLEX(ungtrHost) COMPLEX(ungtr_bufferSize) COMPLEX(unmqrHost)
COMPLEX(unmtr) COMPLEX(unmtrHost) COMPLEX(unmtr_bufferSize) ONE(CsscalHost) ONE(Geqrf) ONE(Geqrf_bufferSize) ONE(Gesvd)
ONE(Gesvd_bufferSize) ONE(Getrf) ONE(Getrf_bufferSize) ONE(Getrs) ONE(IRSInfosCreate) ONE(IRSInfosDestroy)
ONE(IRSInfosGetMaxIters) ONE(IRSInfosGetNiters) ONE(IRSInfosGetOuterNiters) ONE(IRSInfosGetResidualHistory)
ONE(IRSInfosRequestResidual) ONE(IRSParamsCreate) ONE(IRSParamsDestroy) ONE(IRSParamsDisableFallback)
ONE(IRSParamsEnableFallback) ONE(IRSParamsGetMaxIters) ONE(IRSParamsSetMaxIters) ONE(IRSParamsSetMaxItersInner)
ONE(IRSParamsSetRefinementSolver) ONE(IRSParamsSetSolverLowestPrecision) ONE(IRSParamsSetSolverMainPrecision)
ONE(IRSParamsSetSolverPrecisions) ONE(IRSParamsSetTol) ONE(IRSParamsSetTolInner) ONE(IRSXgels) ONE(IRSXgels_bufferSize)
ONE(IRSXgesv) ONE(IRSXgesv_bufferSize) ONE(Potrf) ONE(Potrf_bufferSize) ONE(Potrs) ONE(Syevd) ONE(Syevd_bufferSize)
ONE(Syevdx) ONE(Syevdx_bufferSize) ONE(XfillRandNormalOnDevice) ONE(XfillRandNormalOnHost) ONE(Xgesvdr)
ONE(Xgesvdr_bufferSize) ONE(Xlansy) ONE(Xlansy_bufferSize) ONE(Xlarft) ONE(Xlarft_bufferSize) ONE(ZdscalHost)
REAL(lamchHost) REAL(lansyHost) REAL(orgbr) REAL(orgbrHost) REAL(orgbr_bufferSize) REAL(orghrHost) REAL(orglqHost)
REAL(orgqr_ApI) REAL(orgqr_ApI_bufferSize) REAL(orgtr) REAL(orgtrHost) REAL(orgtr_bufferSize) REAL(ormqrHost)
REAL(ormtr) REAL(ormtrHost) REAL(ormtr_bufferSize) REAL(scalHost) REAL(steqrHost) REAL(sterfHost) REAL(sygst)
REAL(sygst2) REAL(sygst2_bufferSize) REAL(sygst_bufferSize) REAL(symv) REAL(symv_bufferSize) REAL(sytrd)
REAL(sytrd_bufferSize)

// Sparse solvers.
#undef ONE
#define ONE(name) FERRY_EXPORT_REFUSAL(cusolverSp##name, refuseCall<statusOf>)
ALL(csrbtfHost) ALL(csreigsHost) ALL(csreigvsi) ALL(csreigvsiHost) ALL(csrlsqvqrHost) ALL(csrluAnalysisHost)
ALL(csrluExtractBTFHost) ALL(csrluExtractMHost) ALL(csrlucondHost) ALL(csrqrBufferInfoBatched) ALL(csrqrrcond)
ALL(csrqrsvBatched) ALL(csrsubm2denseHost) ALL(csrzfdHost) ALL(snluBuffersize) ALL(snluFactor) ALL(snluSolve)
ALL(symgthr) ALL(symgthrHost) ONE(CreateGluInfo) ONE(CreateSnluInfo) ONE(DestroyGluInfo) ONE(DestroySnluInfo)
ONE(DgluAnalysis) ONE(DgluBufferSize) ONE(DgluExtractMHost) ONE(DgluFactor) ONE(DgluNumericBoost) ONE(DgluReset)
ONE(DgluSetup) ONE(DgluSetupByTile) ONE(DgluSolve) ONE(Dnrminf) ONE(LcsrqrBufferInfo) ONE(LcsrqrFactor) ONE(LcsrqrSetup)
ONE(LcsrqrSolve) ONE(LcsrqrSolveRefine) ONE(LcsrqrZeroPivot) ONE(Lcsrqrrcond) ONE(QcsrqrBufferInfo) ONE(QcsrqrFactor)
ONE(QcsrqrSetup) ONE(QcsrqrSolve) ONE(QcsrqrSolveRefine) ONE(QcsrqrZeroPivot) ONE(Qcsrqrrcond) ONE(Xcsr2cscHost)
ONE(Xcsr2csc_bufferSizeHost) ONE(XcsrluConfigHost) ONE(XcsrluNnzMHost) ONE(XcsrnsepHost) ONE(XcsrqrAnalysisBatched)
ONE(XcsrqrConfigInfo) ONE(XcsrsubmHost) ONE(XcsrsubmNnzHost) ONE(XcsrsympermHost) ONE(Xcsrsymperm_bufferSizeHost)
ONE(XgluZeroPivot) ONE(XsnluAnalysis) ONE(XsnluFlops) ONE(XsnluReport) ONE(XsnluResizeSupernodeBy) ONE(XsnluSetReorder)

// Refactorisation.
#undef ONE
#define ONE(name) FERRY_EXPORT_REFUSAL(cusolverRf##name, refuseCall<statusOf>)
ONE(AccessBundledFactorsDevice) ONE(BatchAnalyze) ONE(BatchRefactor) ONE(BatchResetValues) ONE(BatchSetupHost)
ONE(BatchSolve) ONE(BatchZeroPivot) ONE(ExtractBundledFactorsHost) ONE(ExtractSplitFactorsHost) ONE(SetupM)

// These and the rest are in no header either.
#undef ONE
#define ONE(name) FERRY_EXPORT_REFUSAL(cusolver##name, refuseCall<statusOf>)
ONE(IidentityHost) ONE(Xcsrqr_dump)

#undef ONE
#define ONE(name) FERRY_EXPORT_REFUSAL(cublas##name, refuseCall<statusOf>)
ALL(batchAccGemm) ALL(batchAccGemm_BufferSize) ALL(batchGemm) ALL(batchTrsm)

#undef ONE
#define ONE(name) FERRY_EXPORT_REFUSAL(pegasus##name, refuseCall<statusOf>)
ALL(csr2dense) ALL(csrmvHost) ONE(Xcoo2csr) ONE(XcooStableSortByRow) ONE(XcooStableSort_bufferSizeExt) ONE(Xcsr2coo)
// clang-format on

}  // namespace ferry::cusolver
