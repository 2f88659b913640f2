// A daemon has no standard streams and leaves its folder.
#include "host.h"

int main() {
  setenv("FERRY_CACHE_SIZE", "0", true);  // As on a first run. NVIDIA's driver ignores it.
  FILE* report = fdopen(dup(STDOUT_FILENO), "w");
  for (int descriptor = 0; descriptor < 3; ++descriptor) close(descriptor);
  if (chdir("/") != 0) return 1;
  std::fprintf(report, "result: %d\n", computeAnswer());
}
