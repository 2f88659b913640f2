#pragma once

#include <fcntl.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace virtual_gpu {

// The file that an environment variable names, if any, which gets a line for each dispatch. Several processes may
// append to it at once.
class Counts {
 public:
  explicit Counts(const char* variable) {
    const char* path = std::getenv(variable);
    if (path == nullptr) return;
    file_ = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file_ < 0)
      std::fprintf(stderr, "%s: cannot write the counts to %s: %s\n", variable, path, std::strerror(errno));
  }

  explicit operator bool() const { return file_ >= 0; }

  void add(const std::string& kernel, uint64_t instructions, uint64_t nanoseconds) const {
    dprintf(file_, "%s %lu %lu\n", kernel.c_str(), instructions, nanoseconds);
  }

 private:
  int file_ = -1;
};

}  // namespace virtual_gpu
