// An event that two processes record in turn. A host function holds back each record until the other has looked.
// nvcc: -lcuda
#include <atomic>

#include "processes.h"

constexpr unsigned kShared = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;

void record(Peer& peer, CUevent event) {
  static std::atomic<bool> released;
  released = false;
  auto wait = [](void*) {
    while (!released) usleep(100);
  };
  MUST(cuLaunchHostFunc(nullptr, wait, nullptr));
  MUST(cuEventRecord(event, nullptr));
  peer.yield();
  released = true;
  MUST(cuEventSynchronize(event));
  peer.receive<char>();
}

void watch(Peer& peer, CUevent event) {
  peer.receive<char>();
  CUstream stream;
  MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  MUST(cuStreamWaitEvent(stream, event, 0));
  show("event, held", cuEventQuery(event));
  show("stream, held", cuStreamQuery(stream));
  peer.send('.');
  MUST(cuStreamSynchronize(stream));
  show("event, released", cuEventQuery(event));
  peer.send('.');
}

int main() {
  Peer peer;
  CUevent event, other;
  if (peer.isChild) {
    MUST(cuIpcOpenEventHandle(&event, peer.receive<CUipcEventHandle>()));
    show("never recorded", cuEventQuery(event));
    peer.send('.');
    watch(peer, event);
    record(peer, event);
    for (int i = 0; i < 2000; ++i) MUST(cuEventRecord(event, nullptr));
    MUST(cuEventSynchronize(event));
    watch(peer, (peer.send('.'), event));
    return cuEventDestroy(event);
  }
  CUipcEventHandle handle;
  printf("supported: %d\n", attribute(CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED));
  MUST(cuEventCreate(&other, CU_EVENT_DISABLE_TIMING));
  show("an ordinary event", cuIpcGetEventHandle(&handle, other));
  MUST(cuEventCreate(&event, kShared));
  MUST(cuIpcGetEventHandle(&handle, event));
  show("own handle", cuIpcOpenEventHandle(&other, handle));
  show("zeros", cuIpcOpenEventHandle(&other, CUipcEventHandle{}));
  peer.send(handle);
  peer.receive<char>();
  record(peer, event);
  watch(peer, event);
  peer.receive<char>();
  record(peer, event);
  printf("child: %d\n", Peer::statusOfChild());
}
