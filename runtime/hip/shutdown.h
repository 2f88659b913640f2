// Works around a crash at exit in HIP 6.3, by waiting for its background work.
//
// HIP tidies up after a command on HSA's handler thread, some time after a query has called the command finished. At
// exit it destroys its state without waiting for that thread, which then crashes.
#pragma once

#include "runtime/hip/api.h"

namespace ferry::runtime::hip {

// Registers a stream for that wait, for as long as this lives.
class OpenStream {
 public:
  explicit OpenStream(StreamHandle stream);
  OpenStream(const OpenStream&) = delete;
  ~OpenStream();

 private:
  StreamHandle stream_;
};

// Whether all of those streams have finished their work.
bool allStreamsAreIdle();

// Call it after hipInit, so that the wait comes before HIP's own exit handlers.
void settleAtExit(const VendorLibrary& library);

}  // namespace ferry::runtime::hip
