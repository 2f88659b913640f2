#include "libraries/cusparse/entry.h"

namespace ferry::cusparse {

const int kLibraryVersion = 11705;

// The calls that CUDA 12 removed.
#define ONE(name) FERRY_EXPORT_REFUSAL(cusparse##name, refuseCall<statusOf>)
#define ALL(name) ONE(S##name) ONE(D##name) ONE(C##name) ONE(Z##name)
#define INFO(name) ONE(Create##name##Info) ONE(Destroy##name##Info)

// clang-format off
ALL(axpyi) ALL(gthr) ALL(gthrz) ALL(sctr) ONE(Sroti) ONE(Droti) ALL(gemmi)
ALL(csc2dense) ALL(csr2dense) ALL(dense2csc) ALL(dense2csr)
INFO(Csrgemm2) ALL(csrgemm2) ALL(csrgemm2_bufferSizeExt) ONE(Xcsrgemm2Nnz)
INFO(Csrsm2) ALL(csrsm2_analysis) ALL(csrsm2_bufferSizeExt) ALL(csrsm2_solve) ONE(Xcsrsm2_zeroPivot)
INFO(Csrsv2) ALL(csrsv2_analysis) ALL(csrsv2_bufferSize) ALL(csrsv2_solve) ONE(Xcsrsv2_zeroPivot)
ONE(ConstrainedGeMM) ONE(ConstrainedGeMM_bufferSize) ONE(CooAoSGet) ONE(CreateCooAoS) ONE(CsrmvEx)
ONE(CsrmvEx_bufferSize) ONE(SpMatSetStridedBatch)
// clang-format on

}  // namespace ferry::cusparse
