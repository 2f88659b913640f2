#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "virtual_gpu/common/fault.h"

namespace rdna {

using virtual_gpu::Fault;

inline std::string hex(uint64_t value) {
  char text[sizeof "0x0123456789abcdef"];
  std::snprintf(text, sizeof text, "0x%lx", value);
  return text;
}

}  // namespace rdna
