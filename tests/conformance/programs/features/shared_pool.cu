// A pool that is exported as a file descriptor, and allocations that are exported from it.
// nvcc: -lcuda
#include "processes.h"

constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr size_t kSizes[] = {1024, 3 << 20};

void lend(Peer& peer) {
  printf("types: %d\n", attribute(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES) & kFile);
  CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, kFile, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemoryPool pool, ordinary;
  CUmemPoolPtrExportData data;
  CUdeviceptr memory;
  int file = -1;
  MUST(cuMemPoolCreate(&pool, &properties));
  MUST(cuDeviceGetDefaultMemPool(&ordinary, 0));
  show("export the default pool", cuMemPoolExportToShareableHandle(&file, ordinary, kFile, 0));
  MUST(cuMemAllocAsync(&memory, 64, nullptr));
  show("export from the default pool", cuMemPoolExportPointer(&data, memory));
  show("export with flags", cuMemPoolExportToShareableHandle(&file, pool, kFile, 1));
  MUST(cuMemPoolExportToShareableHandle(&file, pool, kFile, 0));
  peer.sendFile(file);
  close(file);
  for (size_t bytes : kSizes) {
    MUST(cuMemAllocFromPoolAsync(&memory, bytes, pool, nullptr));
    fill(memory, 3, bytes);
    MUST(cuMemPoolExportPointer(&data, memory));
    peer.send(data);
    peer.receive<char>();
    printf("lender sees %u\n", wordAt(memory + bytes - 4));
    MUST(cuMemFreeAsync(memory, nullptr));
  }
}

void borrow(Peer& peer) {
  const intptr_t file = peer.receiveFile();
  CUmemoryPool pool;
  CUdeviceptr memory;
  MUST(cuMemPoolImportFromShareableHandle(&pool, reinterpret_cast<void*>(file), kFile, 0));
  close(file);
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  MUST(cuMemPoolSetAccess(pool, &access, 1));
  for (size_t bytes : kSizes) {
    auto data = peer.receive<CUmemPoolPtrExportData>();
    show("allocate from an import", cuMemAllocFromPoolAsync(&memory, 64, pool, nullptr));
    CUmemPoolPtrExportData zeros{};
    show("import zeros", cuMemPoolImportPointer(&memory, pool, &zeros));
    MUST(cuMemPoolImportPointer(&memory, pool, &data));
    printf("borrower sees %u\n", wordAt(memory + bytes - 4));
    fill(memory, 4, bytes);
    show("free", bytes == kSizes[0] ? cuMemFree(memory) : cuMemFreeAsync(memory, nullptr));
    MUST(cuCtxSynchronize());
    peer.send('.');
  }
  MUST(cuMemPoolDestroy(pool));
}

int main() {
  Peer peer;
  peer.isChild ? borrow(peer) : lend(peer);
  if (!peer.isChild) printf("child: %d\n", Peer::statusOfChild());
}
