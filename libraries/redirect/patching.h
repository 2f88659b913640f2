// Rewrites the start of functions in a loaded object. Only memory changes.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "support/elf_view.h"

namespace ferry::redirect {

// A short function can lend the padding before the next one.
bool hasRoomFor(size_t bytes, const auto& symbols, const Elf64_Sym& function) {
  return function.st_size >= bytes || std::ranges::none_of(symbols, [&](const Elf64_Sym& other) {
           return other.st_value > function.st_value && other.st_value < function.st_value + bytes;
         });
}

// Calls `write` while the code between two addresses is writable. Returns why it could not, or null.
const char* whileWritable(uintptr_t first, uintptr_t end, auto write) {
  first -= first % getpagesize();
  auto protect = [&](int access) { return mprotect(reinterpret_cast<void*>(first), end - first, access) == 0; };
  if (!protect(PROT_READ | PROT_WRITE)) return std::strerror(errno);
  write();
  return protect(PROT_READ | PROT_EXEC) ? nullptr : std::strerror(errno);
}

}  // namespace ferry::redirect
