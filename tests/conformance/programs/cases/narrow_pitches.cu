// Which copies and fills take a pitch that is less than their width. NVIDIA's volumeRender passes 0 for one row.
#include <cstdio>

int main() {
  constexpr size_t kWidth = 16;
  char host[64] = "0123456789abcdef", back[64], *device;
  cudaArray_t array;
  const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
  cudaMalloc(&device, 64);
  cudaMallocArray(&array, &bytes, kWidth, 2);
  for (size_t height : {0, 1, 2}) {
    for (size_t pitch : {0, 8}) {
      printf("%zu rows, pitch %zu:", height, pitch);
      printf(" from %d", cudaMemcpy2D(device, kWidth, host, pitch, kWidth, height, cudaMemcpyHostToDevice));
      printf(" to %d", cudaMemcpy2D(device, pitch, host, kWidth, kWidth, height, cudaMemcpyHostToDevice));
      printf(" async %d", cudaMemcpy2DAsync(device + 32, pitch, device, pitch, kWidth, height, cudaMemcpyDefault));
      printf(" to array %d", cudaMemcpy2DToArray(array, 0, 0, host, pitch, kWidth, height, cudaMemcpyHostToDevice));
      printf(" from array %d", cudaMemcpy2DFromArray(back, pitch, array, 0, 0, kWidth, height, cudaMemcpyDeviceToHost));
      printf(" fill %d\n", cudaMemset2D(device, pitch, 0, kWidth, height));
    }
  }
  cudaMemcpy2DToArray(array, 0, 1, host, 0, kWidth, 1, cudaMemcpyHostToDevice);
  cudaMemcpy2DFromArray(back, kWidth, array, 0, 1, kWidth, 1, cudaMemcpyDeviceToHost);
  printf("%.16s\n", back);
}
