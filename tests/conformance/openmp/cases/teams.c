// A loop over teams and threads, with a reduction, on data that stays on the device.
#include <omp.h>

#include "expect.h"

enum { kCount = 10000 };

int main(void) {
  static float x[kCount], y[kCount];
  for (int i = 0; i < kCount; ++i) {
    x[i] = i;
    y[i] = 2 * i;
  }
  long sum = 0;
  int on_host = 0;
#pragma omp target data map(to : x) map(tofrom : y)
#pragma omp target teams distribute parallel for num_teams(3) reduction(+ : sum) reduction(| : on_host)
  for (int i = 0; i < kCount; ++i) {
    y[i] += 3 * x[i];
    sum += i;
    on_host |= omp_is_initial_device();
  }
  EXPECT(!on_host);
  EXPECT(sum == kCount * (kCount - 1L) / 2);
  for (int i = 0; i < kCount; ++i) EXPECT(y[i] == 5 * i);
}
