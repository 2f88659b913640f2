// One thread on the device, with each kind of map.
#include <omp.h>

#include "expect.h"

#pragma omp declare target
int table[4] = {1, 2, 3, 4};
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
#pragma omp end declare target

int main(void) {
  int on_host = 1, in = 9, out = 0, both = 40;
  table[2] = 30;
#pragma omp target update to(table)
#pragma omp target map(to : in) map(from : on_host, out) map(tofrom : both)
  {
    on_host = omp_is_initial_device();
    out = fibonacci(in) + table[2];
    both += 2;
    in = 0;
  }
  EXPECT(!on_host);
  EXPECT(in == 9 && out == 64 && both == 42);
}
