// After a kernel's bad address (or with a kernel still running), exit still runs the program's atexit handlers and
// destructors.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>
__global__ void store(int* p) { p[threadIdx.x] = 1; }
__global__ void spin(volatile int* p) {
  while (!*p) {
  }
}
int main(int count, char** words) {
  std::string mode = count > 1 ? words[1] : "fault", path = "/tmp/ferry-exit-" + std::to_string(getpid()), line;
  if (!fork()) {
    static std::ofstream results(path);
    results << "saved\n";  // Written out by its destructor.
    int* p;
    cudaMalloc(&p, 128);
    cudaMemset(p, 0, 128);
    if (mode == "running")
      spin<<<1, 1>>>(p);
    else
      store<<<1, 32>>>(mode == "fault" ? (int*)16 : p), puts(cudaGetErrorName(cudaDeviceSynchronize()));
    exit(0);
  }
  wait(nullptr);
  std::getline(std::ifstream(path) >> std::ws, line);
  unlink(path.c_str());
  printf("the file holds \"%s\"\n", line.c_str());
  return line != "saved";
}
