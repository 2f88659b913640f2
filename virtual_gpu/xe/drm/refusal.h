#pragma once

#include <cerrno>

namespace xe::drm {

// Thrown to end a request with an error number.
struct Refusal {
  int error;
};

inline void require(bool holds, int error = EINVAL) {
  if (!holds) throw Refusal{error};
}

}  // namespace xe::drm
