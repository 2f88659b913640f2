#pragma once

#include "libraries/cudart/status.h"

namespace ferry::cudart {

// The driver quietly does something else in the cases that this refuses.
void checkSampling(const cudaTextureDesc& texture, const cudaChannelFormatDesc& channels);
// Its CU_TRSF_* flags.
unsigned flagsOf(const cudaTextureDesc& texture);

CUresult createTexture(CUtexObject* object, const cudaResourceDesc* resource, const cudaTextureDesc* texture,
                       const cudaResourceViewDesc* view);
void getSampling(cudaTextureDesc* texture, CUtexObject object);

}  // namespace ferry::cudart
