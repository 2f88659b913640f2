#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <span>

#include "support/elf_view.h"

namespace ferry::redirect {

// A file's bytes, or none if it cannot be read. MappedFile would throw.
class Mapping {
 public:
  explicit Mapping(const char* path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    struct stat about;
    void* start = fstat(file, &about) == 0 ? mmap(nullptr, about.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (start != MAP_FAILED) bytes_ = {static_cast<char*>(start), static_cast<size_t>(about.st_size)};
    close(file);
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }
  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }
  ElfView elf() const { return ElfView(bytes()); }

 private:
  std::span<char> bytes_;
};

}  // namespace ferry::redirect
