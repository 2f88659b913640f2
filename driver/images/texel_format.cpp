#include "driver/images/texel_format.h"

#include <algorithm>

#include "driver/core/result.h"

namespace ferry::driver {
namespace {

constexpr unsigned kAnyChannels = 0;

// The first eight are in the order of CUresourceViewFormat, which has each with one, two and four channels.
constexpr TexelFormat kTexelFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, kAnyChannels, kFerryUnsigned, 8},
    {CU_AD_FORMAT_SIGNED_INT8, kAnyChannels, kFerrySigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, kAnyChannels, kFerryUnsigned, 16},
    {CU_AD_FORMAT_SIGNED_INT16, kAnyChannels, kFerrySigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, kAnyChannels, kFerryUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT32, kAnyChannels, kFerrySigned, 32},
    {CU_AD_FORMAT_HALF, kAnyChannels, kFerryFloat, 16},
    {CU_AD_FORMAT_FLOAT, kAnyChannels, kFerryFloat, 32},
    {CU_AD_FORMAT_UNORM_INT8X1, 1, kFerryUnorm, 8},
    {CU_AD_FORMAT_UNORM_INT8X2, 2, kFerryUnorm, 8},
    {CU_AD_FORMAT_UNORM_INT8X4, 4, kFerryUnorm, 8},
    {CU_AD_FORMAT_UNORM_INT16X1, 1, kFerryUnorm, 16},
    {CU_AD_FORMAT_UNORM_INT16X2, 2, kFerryUnorm, 16},
    {CU_AD_FORMAT_UNORM_INT16X4, 4, kFerryUnorm, 16},
    {CU_AD_FORMAT_SNORM_INT8X1, 1, kFerrySnorm, 8},
    {CU_AD_FORMAT_SNORM_INT8X2, 2, kFerrySnorm, 8},
    {CU_AD_FORMAT_SNORM_INT8X4, 4, kFerrySnorm, 8},
    {CU_AD_FORMAT_SNORM_INT16X1, 1, kFerrySnorm, 16},
    {CU_AD_FORMAT_SNORM_INT16X2, 2, kFerrySnorm, 16},
    {CU_AD_FORMAT_SNORM_INT16X4, 4, kFerrySnorm, 16},
    {CU_AD_FORMAT_UNORM_INT_101010_2, 4, kFerryUnorm, kFerryPackedBits},
};

[[noreturn]] void refuseCompressed() { fail(Failure::Unsupported, "Ferry has no block-compressed formats"); }

}  // namespace

TexelFormat TexelFormat::of(CUarray_format id, unsigned channels) {
  if (isWithin(id, CU_AD_FORMAT_BC1_UNORM, CU_AD_FORMAT_BC7_UNORM_SRGB)) refuseCompressed();
  if (id == CU_AD_FORMAT_P010 || isWithin(id, CU_AD_FORMAT_P016, CU_AD_FORMAT_Y410) ||
      isWithin(id, CU_AD_FORMAT_NV12, CU_AD_FORMAT_YUV444_16bit_SemiPlanar)) {
    fail(Failure::Unsupported, "Ferry has no YUV formats; make an array for each plane");
  }
  const TexelFormat* found = std::ranges::find(kTexelFormats, id, &TexelFormat::id);
  require(found != std::end(kTexelFormats), "the format is unknown");
  require(
      found->channels == kAnyChannels ? channels == 1 || channels == 2 || channels == 4 : channels == found->channels,
      "the format cannot have that many channels");
  return {id, channels, found->kind, found->channelBits};
}

TexelFormat TexelFormat::ofView(CUresourceViewFormat view) {
  if (isWithin(view, CU_RES_VIEW_FORMAT_UNSIGNED_BC1, CU_RES_VIEW_FORMAT_UNSIGNED_BC7)) refuseCompressed();
  require(isWithin(view, CU_RES_VIEW_FORMAT_UINT_1X8, CU_RES_VIEW_FORMAT_FLOAT_4X32), "the view's format is unknown");
  unsigned index = view - CU_RES_VIEW_FORMAT_UINT_1X8;
  return of(kTexelFormats[index / 3].id, 1 << index % 3);
}

}  // namespace ferry::driver
