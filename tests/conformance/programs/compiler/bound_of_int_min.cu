// A countdown is compared with a lower limit, and INT_MIN stands for no limit. Nothing overflows.
#include <climits>

#include "arrays.h"

__global__ void countDown(int* out, int from, int lowest) {
  int value = from - int(threadIdx.x);
  if (value >= lowest) out[threadIdx.x] = value;
}

int main() {
  for (int lowest : {20, -1000, INT_MIN}) {
    std::vector<int> want(96, 777);
    int* out = upload(want);
    for (int t = 0; t < 96; ++t) want[t] = 50 - t >= lowest ? 50 - t : 777;
    countDown<<<1, 96>>>(out, 50, lowest);
    printf("down to %d, ", lowest);
    compare("countdown", out, want);
  }
}
