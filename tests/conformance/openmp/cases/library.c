// The C library on the device: printf, malloc and maths.
// prints: host 0, sum 4950, sine 0.8415
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
#pragma omp target
  {
    int* numbers = malloc(100 * argc * sizeof *numbers);
    int sum = 0;
    for (int i = 0; i < 100 * argc; ++i) numbers[i] = i;
    for (int i = 0; i < 100 * argc; ++i) sum += numbers[i];
    free(numbers);
    printf("host %d, sum %d, sine %.4f\n", omp_is_initial_device(), sum, sin(argc));
  }
}
