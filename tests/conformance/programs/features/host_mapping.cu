// Virtual memory on the host, grown in place as XGBoost grows its pinned buffers.
// nvcc: -lcuda
#include <cuda.h>

#include <cstdio>

#define CHECK(call) \
  if (const int result = call) return printf("%s: %d\n", #call, result)

int main() {
  int* device;
  CHECK(cudaMalloc(&device, 2 * sizeof(int)));
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
  const CUmemAccessDesc users[] = {{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                                   {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
  size_t piece;
  CUdeviceptr start, moved;
  CUmemGenericAllocationHandle handles[2];
  CHECK(cuMemGetAllocationGranularity(&piece, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  CHECK(cuMemAddressReserve(&start, 2 * piece, 0, 0, 0));
  for (int i = 0; i < 2; ++i) {
    CHECK(cuMemCreate(&handles[i], piece, &properties, 0));
    CHECK(cuMemMap(start + i * piece, piece, 0, handles[i], 0));
    CHECK(cuMemSetAccess(start + i * piece, piece, users, 2));
  }

  int* seam = reinterpret_cast<int*>(start + piece);
  seam[-1] = 5, seam[0] = 6;
  CHECK(cudaMemcpyAsync(device, seam - 1, 2 * sizeof(int), cudaMemcpyDefault));
  CHECK(cudaMemcpyAsync(seam + 1, device, 2 * sizeof(int), cudaMemcpyDefault));
  CHECK(cudaMemsetAsync(seam + 3, 1, 1));
  CHECK(cudaDeviceSynchronize());
  unsigned long long access = 0;
  CHECK(cuMemGetAccess(&access, &properties.location, start));
  printf("%d %d %d, access %llu\n", seam[1], seam[2], seam[3] & 0xff, access);

  CHECK(cuMemUnmap(start, 2 * piece));
  CHECK(cuMemAddressReserve(&moved, piece, 0, 0, 0));
  CHECK(cuMemAddressFree(start, 2 * piece));
  CHECK(cuMemMap(moved, piece, 0, handles[1], 0));
  CHECK(cuMemSetAccess(moved, piece, users, 2));
  printf("moved: %d\n", *reinterpret_cast<int*>(moved));
  CHECK(cuMemUnmap(moved, piece));
  for (CUmemGenericAllocationHandle handle : handles) CHECK(cuMemRelease(handle));
}
