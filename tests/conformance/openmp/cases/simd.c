// A loop over the lanes of each warp too, with reductions across them.
#include <omp.h>

#include "expect.h"

enum { kCount = 5000 };

int main(void) {
  static int squares[kCount];
  double sum = 0;
  int largest = 0, on_host = 0;
#pragma omp target teams distribute parallel for simd num_teams(2) map(from : squares) reduction(+ : sum) \
    reduction(max : largest) reduction(| : on_host)
  for (int i = 0; i < kCount; ++i) {
    squares[i] = i * i;
    sum += 0.5 * i;
    if (i % 997 > largest) largest = i % 997;
    on_host |= omp_is_initial_device();
  }
  EXPECT(!on_host);
  EXPECT(sum == 0.25 * kCount * (kCount - 1) && largest == 996);
  for (int i = 0; i < kCount; ++i) EXPECT(squares[i] == i * i);
}
