#pragma once

#include <map>
#include <mutex>

#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

// Lets kernels reach the application's own memory, on a GPU that cannot reach all of it. The driver takes whole pages,
// each only once, and makes a host allocation of them at the same address.
class HostImports {
 public:
  explicit HostImports(const Context& context) : context_(context) {}

  // False if the driver cannot, or if the range shares a page with one that is imported.
  bool add(Address start, uint64_t bytes);
  // Does nothing for a range that was not imported.
  void remove(Address start);

 private:
  struct Import {
    Address firstPage, end;
    Context::Memory memory;
  };

  const Context& context_;
  std::mutex mutex_;
  std::map<Address, Import> imports_;  // By the start that was given.
};

}  // namespace ferry::runtime::level_zero
