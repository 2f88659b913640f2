// The threads of one team meet at barriers, take locks, share out a loop as they go, and run tasks.
#include <omp.h>

#include "expect.h"

int main(void) {
  int on_host = 1, threads = 0, locked = 0, counted = 0, seen = 0, shared_out = 0, tasks[4] = {0};
#pragma omp target map(tofrom : on_host, threads, locked, counted, seen, shared_out, tasks)
#pragma omp parallel num_threads(4)
  {
#pragma omp critical
    locked += omp_get_thread_num() + 1;
#pragma omp barrier
#pragma omp atomic
    seen += locked;
#pragma omp for schedule(dynamic, 3) reduction(+ : shared_out)
    for (int i = 0; i < 20; ++i) shared_out += i;
#pragma omp single
    {
      on_host = omp_is_initial_device();
      threads = omp_get_num_threads();
      ++counted;
      for (int i = 0; i < 4; ++i) {
#pragma omp task firstprivate(i)
        tasks[i] = 10 * i + 1;
      }
    }
  }
  EXPECT(!on_host);
  EXPECT(threads == 4 && locked == 10 && seen == 40 && counted == 1 && shared_out == 190);
  for (int i = 0; i < 4; ++i) EXPECT(tasks[i] == 10 * i + 1);
}
