// However a process ends, and whatever its device is doing, its handlers and destructors run and its status is its own.
#include <thread>

#include "host.h"

static bool isChild = false;

struct Farewell {
  const char* text;
  ~Farewell() {
    if (isChild) std::puts(text);
  }
};
static Farewell early{"  a destructor from before CUDA"};

[[gnu::destructor]] static void last() {
  if (isChild) std::puts("  the program's own finaliser");
}

static void fault() {
  storeAnswer<<<1, 1>>>(reinterpret_cast<int*>(16));
  std::printf("  %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

template <class Body>
static void leave(const char* name, Body body) {
  std::printf("%s\n", name);
  const std::string end = endOfChild([&] {
    isChild = true;
    computeAnswer();
    static Farewell late{"  a destructor from after CUDA"};
    body();
    std::exit(7);
  });
  std::printf("  %s\n", end.c_str());
}

int main() {
  leave("idle", [] {});
  leave("after a fault", fault);
  leave("during a kernel", startSpinning);
  leave("from another thread", [] { std::thread([] { std::exit(7); }).join(); });
  leave("in a child, during a kernel", [] {
    volatile int* flag = startSpinning();
    std::printf("  the child: %s\n", endOfChild([] { std::exit(5); }).c_str());
    *flag = 1;
  });
}
