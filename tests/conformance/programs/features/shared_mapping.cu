// Physical memory that is exported as a file descriptor. It outlives the process that made it.
// nvcc: -lcuda
#include "processes.h"

constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr size_t kBytes = 4 << 20;

CUdeviceptr map(CUmemGenericAllocationHandle memory) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr start;
  MUST(cuMemAddressReserve(&start, kBytes, 0, 0, 0));
  MUST(cuMemMap(start, kBytes, 0, memory, 0));
  MUST(cuMemSetAccess(start, kBytes, &access, 1));
  return start;
}

void lend(Peer& peer) {
  printf("supported: %d\n", attribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED));
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle memory;
  int file = -1;
  MUST(cuMemCreate(&memory, kBytes, &properties, 0));
  show("not asked for", cuMemExportToShareableHandle(&file, memory, kFile, 0));
  properties.requestedHandleTypes = kFile;

  MUST(cuMemCreate(&memory, kBytes, &properties, 0));
  CUdeviceptr start = map(memory);
  fill(start, 1, kBytes);
  show("with flags", cuMemExportToShareableHandle(&file, memory, kFile, 1));
  MUST(cuMemExportToShareableHandle(&file, memory, kFile, 0));
  close(file);
  MUST(cuMemExportToShareableHandle(&file, memory, kFile, 0));
  peer.sendFile(file);
  close(file);
  peer.receive<char>();
  printf("lender sees %u\n", wordAt(start + kBytes - 4));
  fill(start, 3, kBytes);
  MUST(cuMemExportToShareableHandle(&file, memory, kFile, 0));
  MUST(cuMemUnmap(start, kBytes));
  MUST(cuMemRelease(memory));
  peer.sendFile(file);
}

CUmemGenericAllocationHandle import(intptr_t file) {
  CUmemGenericAllocationHandle memory;
  MUST(cuMemImportFromShareableHandle(&memory, reinterpret_cast<void*>(file), kFile));
  close(file);
  return memory;
}

void borrow(Peer& peer) {
  CUmemGenericAllocationHandle memory = import(peer.receiveFile()), other;
  CUmemAllocationProp properties{};
  MUST(cuMemGetAllocationPropertiesFromHandle(&properties, memory));
  printf("type %d, on %d %d\n", properties.type, properties.location.type, properties.location.id);
  CUdeviceptr start = map(memory);
  MUST(cuMemRelease(memory));
  printf("borrower sees %u\n", wordAt(start + kBytes - 4));
  fill(start, 2, kBytes);
  MUST(cuMemUnmap(start, kBytes));
  peer.send('.');

  const int file = peer.receiveFile();
  printf("child: %d\n", Peer::statusOfChild());
  printf("borrower sees %u\n", wordAt(map(import(file))));
  printf("another file is refused: %d\n",
         cuMemImportFromShareableHandle(&other, reinterpret_cast<void*>(1), kFile) != 0);
}

int main() {
  Peer peer;
  peer.isChild ? lend(peer) : borrow(peer);
}
