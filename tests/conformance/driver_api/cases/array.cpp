// Arrays, and copies that involve them.
#include "images.h"

namespace {

vector<size_t> shape(CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR d{};
  MUST(cuArray3DGetDescriptor(&d, array));
  return {d.Width, d.Height, d.Depth, d.Format, d.NumChannels, d.Flags};
}

// Fill in one end of a CUDA_MEMCPY2D or CUDA_MEMCPY3D.
template <class Copy>
void from(Copy& c, CUarray array) {
  c.srcMemoryType = CU_MEMORYTYPE_ARRAY, c.srcArray = array;
}
template <class Copy>
void to(Copy& c, CUarray array) {
  c.dstMemoryType = CU_MEMORYTYPE_ARRAY, c.dstArray = array;
}
template <class Copy>
void from(Copy& c, const void* host, size_t pitch) {
  c.srcMemoryType = CU_MEMORYTYPE_HOST, c.srcHost = host, c.srcPitch = pitch;
}
template <class Copy>
void to(Copy& c, void* host, size_t pitch) {
  c.dstMemoryType = CU_MEMORYTYPE_HOST, c.dstHost = host, c.dstPitch = pitch;
}
template <class Copy>
void from(Copy& c, CUdeviceptr device, size_t pitch, CUmemorytype type = CU_MEMORYTYPE_DEVICE) {
  c.srcMemoryType = type, c.srcDevice = device, c.srcPitch = pitch;
}
template <class Copy>
void to(Copy& c, CUdeviceptr device, size_t pitch, CUmemorytype type = CU_MEMORYTYPE_DEVICE) {
  c.dstMemoryType = type, c.dstDevice = device, c.dstPitch = pitch;
}

// Three pixels by two rows, from (2, 1) to (1, 2).
CUDA_MEMCPY2D window(size_t pixel) {
  CUDA_MEMCPY2D copy{};
  copy.srcXInBytes = 2 * pixel, copy.srcY = 1, copy.dstXInBytes = pixel, copy.dstY = 2;
  copy.WidthInBytes = 3 * pixel, copy.Height = 2;
  return copy;
}

}  // namespace

CASE(array_shapes) {
  struct {
    const char* name;
    Extent size;
    unsigned flags;
  } arrays[] = {{"1d", {7}, 0},
                {"2d", {7, 3}, 0},
                {"3d", {7, 3, 2}, 0},
                {"one_row", {7, 1}, 0},
                {"1d_layered", {7, 0, 3}, CUDA_ARRAY3D_LAYERED},
                {"2d_layered", {7, 3, 5}, CUDA_ARRAY3D_LAYERED},
                {"cube", {4, 4, 6}, CUDA_ARRAY3D_CUBEMAP},
                {"cube_layered", {4, 4, 12}, CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED},
                {"surface", {7, 3}, CUDA_ARRAY3D_SURFACE_LDST},
                {"gather", {7, 3}, CUDA_ARRAY3D_TEXTURE_GATHER}};
  for (auto [name, size, flags] : arrays) {
    Bytes data = pattern(size.pixels() * 4);
    CUarray array = new_array(kU8x4, size, data, flags);
    SEE(name, shape(array), read_array(array, kU8x4, size) == data, cuArrayDestroy(array));
  }
}

CASE(array_formats) {
  for (const Format& format : kEveryKind) {
    CUarray array = nullptr;
    CUDA_ARRAY_DESCRIPTOR wanted = {37, 5, format.id, format.channels}, got{};
    MUST(cuArrayCreate(&array, &wanted));
    Bytes data = pattern(37 * 5 * format.bytes);
    fill_array(array, {37, 5}, data);
    SEE(format.name, cuArrayGetDescriptor(&got, array), got.Width, got.Height, got.Format, got.NumChannels,
        read_array(array, format, {37, 5}) == data);
  }
}

CASE(array_errors) {
  size_t too_wide = device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH) + 1;
  std::pair<const char*, CUDA_ARRAY3D_DESCRIPTOR> refused[] = {
      {"no_width", describe(kFloat, {0, 4})},
      {"depth_without_height", describe(kFloat, {4, 0, 4})},
      {"too_wide", describe(kU8, {too_wide, 2})},
      {"no_channels", describe(FORMAT(FLOAT, 0, 0), {4, 4})},
      {"three_channels", describe(FORMAT(FLOAT, 3, 12), {4, 4})},
      {"packed_with_one_channel", describe(FORMAT(UNORM_INT_101010_2, 1, 4), {4, 4})},
      {"unknown_format", {4, 4, 0, CUarray_format(0x7777), 1, 0}},
      {"cube_not_square", describe(kFloat, {4, 2, 6}, CUDA_ARRAY3D_CUBEMAP)},
      {"cube_of_five_faces", describe(kFloat, {4, 4, 5}, CUDA_ARRAY3D_CUBEMAP)},
      {"no_layers", describe(kFloat, {4, 4, 0}, CUDA_ARRAY3D_LAYERED)},
      {"gather_in_3d", describe(kFloat, {4, 4, 4}, CUDA_ARRAY3D_TEXTURE_GATHER)}};
  CUarray array = nullptr;
  for (auto& [name, descriptor] : refused) SEE(name, cuArray3DCreate(&array, &descriptor));
}

CASE(mipmap_levels) {
  struct {
    const char* name;
    Extent size;
    unsigned levels, flags;
  } mipmaps[] = {{"1d", {9}, 4, 0},
                 {"2d", {13, 5}, 4, 0},
                 {"3d", {8, 4, 2}, 3, 0},
                 {"layered", {4, 4, 3}, 3, CUDA_ARRAY3D_LAYERED}};
  for (auto [name, size, levels, flags] : mipmaps) {
    CUmipmappedArray mipmap = new_mipmap(kFloat, size, levels, flags);
    for (unsigned n = 0; n < levels; n++) SEE(name + ("." + to_string(n)), shape(level(mipmap, n)));
    CUarray beyond = nullptr;
    SEE(name + string(".beyond"), cuMipmappedArrayGetLevel(&beyond, mipmap, levels));
    SEE(name + string(".destroy"), cuMipmappedArrayDestroy(mipmap));
  }
  CUmipmappedArray clamped = new_mipmap(kFloat, {8, 8}, 20);
  CUarray array = nullptr;
  SEE("level_count_is_clamped", cuMipmappedArrayGetLevel(&array, clamped, 3),
      cuMipmappedArrayGetLevel(&array, clamped, 4));
}

CASE(copy_1d) {
  CUarray a = new_array(kU32, {6}, Bytes(24)), b = new_array(kU32, {6}, Bytes(24));
  CUdeviceptr device = upload(pattern(16));
  Bytes host = ramp(12);
  SEE("host_to_array", cuMemcpyHtoA(a, 4, host.data(), 12), hex(read_array(a, kU32, {6}), 4));
  SEE("device_to_array", cuMemcpyDtoA(a, 16, device + 4, 8), hex(read_array(a, kU32, {6}), 4));
  SEE("array_to_array", cuMemcpyAtoA(b, 4, a, 12, 8), hex(read_array(b, kU32, {6}), 4));
  SEE("array_to_host", cuMemcpyAtoH(host.data(), a, 12, 8), hex(host, 4));
  SEE("array_to_device", cuMemcpyAtoD(device + 8, a, 8, 4), hex(download(device, 16), 4));
  SEE("past_the_end", cuMemcpyHtoA(a, 20, host.data(), 8), cuMemcpyAtoH(host.data(), a, 20, 8));
}

CASE(copy_2d_into_array) {
  for (const Format& format : {kU8, kHalf4, kUnorm16[0], kPacked}) {
    size_t row = 5 * format.bytes, pitch = 7 * format.bytes;
    Bytes source = pattern(3 * pitch);
    for (string kind : {"host", "device", "unified", "array"}) {
      CUarray array = new_array(format, {5, 4}, Bytes(4 * row));
      CUDA_MEMCPY2D copy = window(format.bytes);
      to(copy, array);
      if (kind == "host")
        from(copy, source.data(), pitch);
      else if (kind == "array")
        from(copy, new_array(format, {7, 3}, source));
      else
        from(copy, upload(source), pitch, kind == "device" ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED);
      SEE(format.name + "." + kind, cuMemcpy2DUnaligned(&copy), hex(read_array(array, format, {5, 4}), row));
    }
  }
}

CASE(copy_2d_out_of_array) {
  for (const Format& format : {kU8, kHalf4, kSnorm8[1], kPacked}) {
    size_t row = 5 * format.bytes, pitch = 0;
    CUDA_MEMCPY2D copy = window(format.bytes);
    from(copy, new_array(format, {7, 3}, pattern(21 * format.bytes)));
    Bytes host(4 * row);
    to(copy, host.data(), row);
    SEE(format.name + ".host", cuMemcpy2D(&copy), hex(host, row));
    CUdeviceptr device = 0;
    MUST(cuMemAllocPitch(&device, &pitch, row, 4, 4));
    MUST(cuMemsetD8(device, 0, 4 * pitch));
    to(copy, device, pitch);
    SEE(format.name + ".device", cuMemcpy2D(&copy), hex(download(device + pitch, row)),
        hex(download(device + 2 * pitch, row)), hex(download(device + 3 * pitch, row)));
  }
}

CASE(copy_3d_with_offsets) {
  const Format format = FORMAT(UNSIGNED_INT8, 2, 2);
  for (unsigned flags : {0, CUDA_ARRAY3D_LAYERED}) {
    string name = flags ? "layered." : "volume.";
    Bytes data = ramp(5 * 4 * 3 * 2), host(72);
    CUarray source = new_array(format, {5, 4, 3}, data, flags);
    CUDA_MEMCPY3D copy{};
    copy.srcXInBytes = 4, copy.srcY = 2, copy.srcZ = 1, copy.srcHeight = 4;
    copy.dstXInBytes = 2, copy.dstY = 1, copy.dstZ = 1, copy.dstHeight = 3;
    copy.WidthInBytes = 4, copy.Height = 2, copy.Depth = 2;
    auto into_array = [&](const char* key) {
      CUarray target = new_array(format, {4, 3, 3}, Bytes(72), flags);
      to(copy, target);
      SEE(name + key, cuMemcpy3D(&copy), hex(read_array(target, format, {4, 3, 3}), 8));
    };
    from(copy, data.data(), 10), into_array("host_to_array");
    from(copy, upload(data), 10), into_array("device_to_array");
    from(copy, source), into_array("array_to_array");
    to(copy, host.data(), 8);
    SEE(name + "array_to_host", cuMemcpy3D(&copy), hex(host, 8));
    CUdeviceptr device = alloc(72);
    to(copy, device, 8);
    SEE(name + "array_to_device", cuMemcpy3D(&copy), hex(download(device, 72), 8));
  }
}

CASE(copy_between_formats) {
  std::pair<Format, Format> pairs[] = {{kU32, kFloat}, {kU8x4, kSnorm8[2]}, {kPacked, kU32}, {kU8x4, kPacked}};
  for (auto& [source, target] : pairs) {
    CUarray array = new_array(target, {5, 4}, Bytes(80));
    CUDA_MEMCPY2D copy = window(4);
    from(copy, new_array(source, {7, 3}, pattern(84)));
    to(copy, array);
    SEE(source.name + " to " + target.name, cuMemcpy2D(&copy), hex(read_array(array, target, {5, 4}), 20));
  }
}

CASE(copy_errors) {
  Bytes host(256);
  for (const Format& format : {kFloat, kPacked}) {
    CUarray array = new_array(format, {5, 4}, Bytes(80));
    auto changed = [&](const char* key, size_t CUDA_MEMCPY2D::* field, size_t value) {
      CUDA_MEMCPY2D copy = window(4);
      from(copy, host.data(), 32), to(copy, array);
      copy.*field = value;
      SEE(format.name + "." + key, cuMemcpy2D(&copy));
    };
    changed("up_to_the_right_edge", &CUDA_MEMCPY2D::dstXInBytes, 8);
    changed("past_the_right_edge", &CUDA_MEMCPY2D::dstXInBytes, 12);
    changed("past_the_bottom", &CUDA_MEMCPY2D::dstY, 3);
    changed("pitch_below_width", &CUDA_MEMCPY2D::srcPitch, 8);
    changed("no_rows", &CUDA_MEMCPY2D::Height, 0);
  }
  CUDA_MEMCPY3D copy = whole_copy({2, 2, 2}, 32);
  from(copy, host.data(), 8), to(copy, new_array(kFloat, {2, 2, 2}, Bytes(32)));
  copy.dstZ = 1;
  SEE("past_the_last_slice", cuMemcpy3D(&copy));
}

CASE(copy_in_stream_order) {
  CUstream stream = new_stream();
  CUarray array = new_array(kU32, {4, 2}, Bytes(32));
  CUdeviceptr device = alloc(32);
  u32* host = pinned();
  CUDA_MEMCPY2D in{};
  in.WidthInBytes = 16, in.Height = 2;
  from(in, device, 16), to(in, array);
  CUDA_MEMCPY3D out = whole_copy({4, 2}, 32);
  from(out, array), to(out, host, 16);
  Gate gate(stream);
  MUST(cuMemsetD32Async(device + 12, 7, 3, stream));
  SEE("queued", cuMemcpy2DAsync(&in, stream), cuMemcpy3DAsync(&out, stream), vector<u32>(host, host + 8));
  gate.open();
  SEE("done", cuStreamSynchronize(stream), vector<u32>(host, host + 8));
}
