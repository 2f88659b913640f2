#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace virtual_gpu {

// Thrown when the device cannot go on with a dispatch or a copy.
struct Fault {
  std::string message;
  std::optional<uint64_t> address;  // Of the access, if this is a memory fault.
};

}  // namespace virtual_gpu
