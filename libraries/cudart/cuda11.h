// The structures of CUDA 11's runtime that later headers no longer declare.
#pragma once

#include <cuda_runtime_api.h>

namespace ferry::cudart {

// textureReference: the host's shadow of a texture<> variable.
struct TextureReference {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
  int sRGB;
  unsigned maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization;
  int reserved[14];
};

// surfaceReference
struct SurfaceReference {
  cudaChannelFormatDesc channelDesc;
};

}  // namespace ferry::cudart
