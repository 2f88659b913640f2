// The environment variables that both simulators read.
#pragma once

#include <cstdlib>
#include <string_view>

#include "support/format.h"
#include "virtual_gpu/common/fault.h"

namespace virtual_gpu {

inline std::string_view variableOr(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

// Throws a Fault for a value that it does not know.
inline bool asksForStaleCaches() {
  const std::string_view caches = variableOr("FERRY_SIM_CACHES", "coherent");
  if (caches != "coherent" && caches != "stale")
    throw Fault{ferry::format("FERRY_SIM_CACHES is \"{}\", but must be coherent or stale", caches)};
  return caches == "stale";
}

}  // namespace virtual_gpu
