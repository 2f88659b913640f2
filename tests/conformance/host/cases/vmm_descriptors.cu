// 2,000 mapped chunks of 2 MiB fit under the usual `ulimit -n 1024`.
// nvcc: -lcuda
#include <cuda.h>
#include <sys/resource.h>

#include <cstdio>
int main() {
  rlimit usual{1024, 1024};
  setrlimit(RLIMIT_NOFILE, &usual);
  cudaFree(0);
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const size_t chunk = 2 << 20;
  CUdeviceptr start;
  cuMemAddressReserve(&start, 2000 * chunk, 0, 0, 0);
  int made = 0;
  for (CUmemGenericAllocationHandle h; made < 2000 && !cuMemCreate(&h, chunk, &kind, 0); ++made)
    cuMemMap(start + made * chunk, chunk, 0, h, 0), cuMemRelease(h);
  bool opens = fopen("/dev/null", "r");
  printf("%d chunks; the host %s open a file\n", made, opens ? "can" : "cannot");
  return made < 2000 || !opens;
}
