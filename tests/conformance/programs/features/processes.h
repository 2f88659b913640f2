// Two processes that take turns, for the cases that share memory and events.
#pragma once

#include <cuda.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void show(const char* what, CUresult result) {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  printf("%s: %s\n", what, name);
}

#define MUST(call)                                            \
  do {                                                        \
    if (CUresult result = call) show(#call, result), exit(1); \
  } while (0)

class Peer {
 public:
  // Forks, and starts CUDA in both.
  Peer() {
    setvbuf(stdout, nullptr, _IONBF, 0);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) exit(1);
    isChild = fork() == 0;
    socket_ = ends[isChild];
    close(ends[!isChild]);
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
  }

  template <class T>
  void send(const T& value) {
    if (write(socket_, &value, sizeof value) != sizeof value) exit(1);
  }
  template <class T>
  T receive() {
    T value;
    if (read(socket_, &value, sizeof value) != sizeof value) exit(1);
    return value;
  }
  // Lets the other go on, until it does the same.
  void yield() {
    send('.');
    receive<char>();
  }

  void sendFile(int file) {
    FileMessage message(file);
    sendmsg(socket_, &message.header, 0);
  }
  int receiveFile() {
    FileMessage message(-1);
    return recvmsg(socket_, &message.header, 0) == 1 ? message.file() : -1;
  }

  static int statusOfChild() {
    int status = -1;
    wait(&status);
    return status;
  }

  bool isChild;

 private:
  struct FileMessage {
    explicit FileMessage(int number) {
      *CMSG_FIRSTHDR(&header) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
      file() = number;
    }
    int& file() { return *reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&header))); }

    char byte = 0;
    iovec part{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{nullptr, 0, &part, 1, control, sizeof control};
  };

  int socket_;
};

inline unsigned wordAt(CUdeviceptr address) {
  unsigned word = 0;
  MUST(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}

inline void fill(CUdeviceptr address, unsigned word, size_t bytes) {
  MUST(cuMemsetD32(address, word, bytes / sizeof word));
  MUST(cuCtxSynchronize());
}

inline int attribute(CUdevice_attribute which) {
  int value = -1;
  MUST(cuDeviceGetAttribute(&value, which, 0));
  return value;
}
