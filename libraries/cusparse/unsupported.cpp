// The rest of cuSPARSE. Each call says its name once, and returns CUSPARSE_STATUS_NOT_SUPPORTED.
#include "libraries/cusparse/entry.h"

namespace ferry::cusparse {

// A name for the real, the complex, or all four types.
#define REAL(name) ONE(S##name) ONE(D##name)
#define COMPLEX(name) ONE(C##name) ONE(Z##name)
#define ALL(name) REAL(name) COMPLEX(name)

// clang-format off
// Formats of blocks.
#define ONE(name) FERRY_EXPORT_REFUSAL(cusparse##name, refuseCall<statusOf>)
ALL(bsr2csr) ALL(bsric02) ALL(bsric02_analysis) ALL(bsric02_bufferSize) ALL(bsrilu02) ALL(bsrilu02_analysis)
ALL(bsrilu02_bufferSize) ALL(bsrilu02_numericBoost) ALL(bsrmm) ALL(bsrmv) ALL(bsrsm2_analysis) ALL(bsrsm2_bufferSize)
ALL(bsrsm2_solve) ALL(bsrsv2_analysis) ALL(bsrsv2_bufferSize) ALL(bsrsv2_solve) ALL(bsrxmv) ALL(csr2bsr) ALL(csr2gebsr)
ALL(csr2gebsr_bufferSize) ALL(gebsr2csr) ALL(gebsr2gebsc) ALL(gebsr2gebsc_bufferSize) ALL(gebsr2gebsr)
ALL(gebsr2gebsr_bufferSize) ONE(BlockedEllGet) ONE(BsrSetStridedBatch) ONE(ConstBlockedEllGet) ONE(CreateBlockedEll)
ONE(CreateBsr) ONE(CreateBsric02Info) ONE(CreateBsrilu02Info) ONE(CreateBsrsm2Info) ONE(CreateBsrsv2Info)
ONE(CreateConstBlockedEll) ONE(CreateConstBsr) ONE(CreateConstSlicedEll) ONE(CreateSlicedEll) ONE(DestroyBsric02Info)
ONE(DestroyBsrilu02Info) ONE(DestroyBsrsm2Info) ONE(DestroyBsrsv2Info) ONE(Xbsric02_zeroPivot) ONE(Xbsrilu02_zeroPivot)
ONE(Xbsrsm2_zeroPivot) ONE(Xbsrsv2_zeroPivot) ONE(Xcsr2bsrNnz) ONE(Xcsr2gebsrNnz) ONE(Xgebsr2gebsrNnz)

// Colouring, and banded solvers.
ALL(csrcolor) ALL(gpsvInterleavedBatch) ALL(gpsvInterleavedBatch_bufferSizeExt) ALL(gtsv2) ALL(gtsv2StridedBatch)
ALL(gtsv2StridedBatch_bufferSizeExt) ALL(gtsv2_bufferSizeExt) ALL(gtsv2_nopivot) ALL(gtsv2_nopivot_bufferSizeExt)
ALL(gtsvInterleavedBatch) ALL(gtsvInterleavedBatch_bufferSizeExt) ONE(CreateColorInfo) ONE(DestroyColorInfo)

// The others.
ALL(csr2csr_compress) ALL(csr2csru) ALL(csru2csr) ALL(csru2csr_bufferSizeExt) ALL(gemvi) ALL(gemvi_bufferSize) ALL(nnz)
ALL(nnz_compress) ONE(CreateCsru2csrInfo) ONE(CreatePruneInfo) ONE(DestroyCsru2csrInfo) ONE(DestroyPruneInfo)
ONE(HpruneCsr2csr) ONE(HpruneCsr2csrByPercentage) ONE(HpruneCsr2csrByPercentage_bufferSizeExt) ONE(HpruneCsr2csrNnz)
ONE(HpruneCsr2csrNnzByPercentage) ONE(HpruneCsr2csr_bufferSizeExt) ONE(HpruneDense2csr) ONE(HpruneDense2csrByPercentage)
ONE(HpruneDense2csrByPercentage_bufferSizeExt) ONE(HpruneDense2csrNnz) ONE(HpruneDense2csrNnzByPercentage)
ONE(HpruneDense2csr_bufferSizeExt) ONE(LoggerForceDisable) ONE(LoggerOpenFile) ONE(LoggerSetCallback) ONE(LoggerSetFile)
ONE(LoggerSetLevel) ONE(LoggerSetMask) ONE(Rot) ONE(SpGEMMreuse_compute) ONE(SpGEMMreuse_copy) ONE(SpGEMMreuse_nnz)
ONE(SpGEMMreuse_workEstimation) ONE(SpMMOp) ONE(SpMMOp_createPlan) ONE(SpMMOp_destroyPlan) ONE(SpSM_updateMatrix)
ONE(SpSV_updateMatrix) REAL(pruneCsr2csr) REAL(pruneCsr2csrByPercentage) REAL(pruneCsr2csrByPercentage_bufferSizeExt)
REAL(pruneCsr2csrNnz) REAL(pruneCsr2csrNnzByPercentage) REAL(pruneCsr2csr_bufferSizeExt) REAL(pruneDense2csr)
REAL(pruneDense2csrByPercentage) REAL(pruneDense2csrByPercentage_bufferSizeExt) REAL(pruneDense2csrNnz)
REAL(pruneDense2csrNnzByPercentage) REAL(pruneDense2csr_bufferSizeExt)
// clang-format on

}  // namespace ferry::cusparse
