#include "runtime/hip/first_use.h"

#include <csignal>
#include <cstdlib>
#include <mutex>

#include "runtime/hip/api.h"
#include "support/threads.h"

namespace ferry::runtime::hip {

void makeFirstStream() {
  static std::mutex mutex;  // All devices borrow the one generator.
  const std::lock_guard lock(mutex);
  const InternalThreadScope scope;
  stack_t signalStack{};
  sigaltstack(nullptr, &signalStack);
  alignas(int32_t) static char borrowed[128];
  char* generator = initstate(1, borrowed, sizeof borrowed);

  // A failure shows again in the call that needs the device.
  StreamHandle stream = nullptr;
  if (api.hipStreamCreateWithPriority(&stream, kStreamNonBlocking, 0) == kSuccess) api.hipStreamDestroy(stream);

  setstate(generator);
  sigaltstack(&signalStack, nullptr);
}

}  // namespace ferry::runtime::hip
