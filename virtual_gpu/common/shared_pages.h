// Lets a virtual GPU share its memory with other processes. That takes a file, and a file for every allocation would
// use up the application's descriptors. So pages move into one only when they are exported.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <vector>

#include "support/descriptor.h"

namespace virtual_gpu {

// Whatever writes to device memory holds a share of this, since a write during a move would be lost.
inline std::shared_mutex& pagesStayPut() {
  static auto& mutex = *new std::shared_mutex;  // Never destroyed: queues still run while the process exits.
  return mutex;
}

// 0 for a descriptor that is not a file's.
inline uint64_t sizeOfFile(int file) {
  struct stat about{};
  return fstat(file, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
}

// In place of the pages that are there. Throws std::bad_alloc.
inline void mapFileAt(void* place, uint64_t bytes, int file, uint64_t offset = 0, int access = PROT_READ | PROT_WRITE) {
  if (mmap(place, bytes, access, MAP_SHARED | MAP_FIXED, file, static_cast<off_t>(offset)) == MAP_FAILED)
    throw std::bad_alloc();
}

struct PageView {
  uint64_t start, bytes, offset;
  int access;
};

// Each place at which the process has some of these pages mapped, with its offset among them.
inline std::vector<PageView> viewsOf(uint64_t start, uint64_t bytes) {
  struct Mapping {
    uint64_t start, end, offset, major, minor, inode;
    char flags[5];
  };
  std::vector<Mapping> mappings;
  Mapping own{};
  std::ifstream list("/proc/self/maps");
  for (std::string line; std::getline(list, line);) {
    Mapping& next = mappings.emplace_back();
    std::sscanf(line.c_str(), "%lx-%lx %4s %lx %lx:%lx %lu", &next.start, &next.end, next.flags, &next.offset,
                &next.major, &next.minor, &next.inode);
    if (next.start <= start && start < next.end) own = next;
  }
  if (!own.inode) return {{start, bytes, 0, PROT_READ | PROT_WRITE}};  // They are private.

  std::vector<PageView> views;
  const uint64_t first = own.offset + (start - own.start);
  for (const Mapping& other : mappings) {
    const uint64_t from = std::max(first, other.offset);
    const uint64_t to = std::min(first + bytes, other.offset + (other.end - other.start));
    if (other.inode != own.inode || other.major != own.major || other.minor != own.minor || from >= to) continue;
    views.push_back({other.start + (from - other.offset), to - from, from - first,
                     (other.flags[0] == 'r' ? PROT_READ : 0) | (other.flags[1] == 'w' ? PROT_WRITE : 0)});
  }
  return views;
}

// Copies whole, readable pages to a new file, which then stands behind every view of them. Throws std::bad_alloc.
inline ferry::Descriptor moveToFile(const void* pages, uint64_t bytes) {
  ferry::Descriptor file(memfd_create("ferry-device-memory", MFD_CLOEXEC));
  const bool isSized = file && ftruncate(file.get(), static_cast<off_t>(bytes)) == 0;
  void* copy = isSized ? mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (copy == MAP_FAILED) throw std::bad_alloc();
  const std::unique_lock pause(pagesStayPut());
  std::memcpy(copy, pages, bytes);
  munmap(copy, bytes);
  for (const PageView& view : viewsOf(reinterpret_cast<uint64_t>(pages), bytes))
    mapFileAt(reinterpret_cast<void*>(view.start), view.bytes, file.get(), view.offset, view.access);
  return file;
}

}  // namespace virtual_gpu
