// OpenACC's gangs, workers and vectors, with reductions.
#include <openacc.h>

#include "expect.h"

enum { kRows = 12, kColumns = 200 };

int main(void) {
  static int cells[kRows][kColumns];
  int on_host = 0;
  long sum = 0;
#pragma acc parallel loop gang worker num_gangs(2) num_workers(4) copyout(cells) reduction(+ : sum) \
    reduction(| : on_host)
  for (int row = 0; row < kRows; ++row) {
    on_host |= acc_on_device(acc_device_host);
#pragma acc loop vector reduction(+ : sum)
    for (int column = 0; column < kColumns; ++column) {
      cells[row][column] = row * column;
      sum += row + column;
    }
  }
  EXPECT(!on_host);
  EXPECT(sum == kRows * kColumns * (kRows + kColumns - 2) / 2);
  for (int i = 0; i < kRows * kColumns; ++i) EXPECT(cells[i / kColumns][i % kColumns] == i / kColumns * (i % kColumns));
}
