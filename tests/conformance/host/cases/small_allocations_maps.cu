// After 140,000 small allocations and freeing every other one, the host can still start threads.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <vector>
int main() {
  std::vector<void*> held(140000);
  for (void*& p : held)
    if (cudaMalloc(&p, 256)) return 2;
  for (size_t i = 0; i < held.size(); i += 2) cudaFree(held[i]);
  int started = 0;
  for (pthread_t t; started < 8 && !pthread_create(
                                       &t, nullptr,
                                       [](void*) -> void* {
                                         pause();
                                         return nullptr;
                                       },
                                       nullptr);)
    ++started;
  printf("%d of 8 threads started\n", started);
  return started < 8;
}
