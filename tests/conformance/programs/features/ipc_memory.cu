// The rules of cuIpc*MemHandle, for allocations small and large.
// nvcc: -lcuda
#include "processes.h"

constexpr size_t kSizes[] = {256, 4096, 1 << 20, (5 << 20) + 12};
constexpr unsigned kFlags = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;

int isShareable(CUdeviceptr address) {
  int value = 0;
  MUST(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, address));
  return value;
}

void whatCanBeShared() {
  CUipcMemHandle handle, again;
  CUdeviceptr plain, managed, pooled, opened;
  void* pinned;
  MUST(cuMemAlloc(&plain, 4096));
  MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
  MUST(cuMemAllocAsync(&pooled, 4096, nullptr));
  MUST(cuMemAllocHost(&pinned, 4096));
  printf("capable: %d %d %d\n", isShareable(plain), isShareable(managed), isShareable(pooled));
  show("managed", cuIpcGetMemHandle(&handle, managed));
  show("pooled", cuIpcGetMemHandle(&handle, pooled));
  show("pinned", cuIpcGetMemHandle(&handle, reinterpret_cast<CUdeviceptr>(pinned)));
  show("unknown", cuIpcGetMemHandle(&handle, reinterpret_cast<CUdeviceptr>(&handle)));
  show("no output", cuIpcGetMemHandle(nullptr, plain));
  MUST(cuIpcGetMemHandle(&handle, plain));
  MUST(cuIpcGetMemHandle(&again, plain));
  printf("same handle again: %d\n", !memcmp(&handle, &again, sizeof handle));
  show("own handle", cuIpcOpenMemHandle(&opened, handle, kFlags));
  show("zeros", cuIpcOpenMemHandle(&opened, CUipcMemHandle{}, kFlags));
  show("close what was not opened", cuIpcCloseMemHandle(plain));
}

void lend(Peer& peer) {
  whatCanBeShared();
  for (size_t bytes : kSizes) {
    CUdeviceptr memory;
    CUipcMemHandle handle;
    MUST(cuMemAlloc(&memory, bytes));
    fill(memory, 7, bytes);
    fill(memory, 5, 4);
    MUST(cuIpcGetMemHandle(&handle, memory + 64));
    peer.send(handle);
    peer.receive<char>();
    printf("lender sees %u %u\n", wordAt(memory), wordAt(memory + bytes - 4));
    fill(memory, 11, bytes);
    peer.yield();
  }
}

void borrow(Peer& peer) {
  for (size_t bytes : kSizes) {
    const auto handle = peer.receive<CUipcMemHandle>();
    CUdeviceptr memory, again, start;
    size_t size;
    if (bytes == kSizes[0]) show("unknown flag", cuIpcOpenMemHandle(&memory, handle, 4));
    MUST(cuIpcOpenMemHandle(&memory, handle, kFlags));
    MUST(cuIpcOpenMemHandle(&again, handle, kFlags));
    MUST(cuMemGetAddressRange(&start, &size, memory + 8));
    printf("borrower sees %u %u; same address %d; range %d %zu\n", wordAt(memory), wordAt(memory + bytes - 4),
           memory == again, start == memory, size);
    fill(memory, 9, bytes);
    MUST(cuIpcCloseMemHandle(again));
    peer.yield();
    printf("borrower sees %u\n", wordAt(memory + bytes - 4));
    show("last close", cuIpcCloseMemHandle(memory));
    show("once more", cuIpcCloseMemHandle(memory));
    peer.send('.');
  }
}

int main() {
  Peer peer;
  peer.isChild ? borrow(peer) : lend(peer);
  if (!peer.isChild) printf("child: %d\n", Peer::statusOfChild());
}
