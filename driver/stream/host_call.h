// The commands that call the program's own functions.
#pragma once

#include "driver/stream/stream.h"

namespace ferry::driver {

struct HostCall {
  CUhostFn function;
  void* data;
};

// Unlike a HostCall it runs after a failure too, and cannot be captured.
struct Callback {
  CUstreamCallback function;
  CUstream stream;
  void* data;
};

inline void queueWork(Stream& stream, const HostCall& call) {
  stream.onHost([call, &context = stream.context()] {
    if (!context.failed()) call.function(call.data);
  });
}

inline void queueWork(Stream& stream, const Callback& call) {
  stream.onHost([call, &context = stream.context()] { call.function(call.stream, context.stickyError(), call.data); });
}

}  // namespace ferry::driver
