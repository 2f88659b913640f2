#include "driver/core/entry.h"

#include <pthread.h>

#include <utility>

#include "driver/core/background.h"
#include "driver/core/context.h"
#include "driver/core/error_log.h"
#include "driver/trace/trace.h"
#include "support/stack.h"

namespace ferry::driver {
namespace {

[[gnu::cold]] CUresult reportFailure(const Call& call, std::string* why) {
  Outcome outcome = currentFailure();
  setIfWanted(why, outcome.message);
  auto context = tryFind<Context>(thisThread().currentContext());
  if (context && outcome.result == CUDA_ERROR_ILLEGAL_ADDRESS) context->fault({outcome.result, outcome.message});
  if (outcome.message.empty()) return outcome.result;
  std::string message = format("{}: {}", call.symbol, outcome.message);
  log(outcome.loud ? LogLevel::Error : LogLevel::Info, message);
  errorLog().add(std::move(message));
  return outcome.result;
}

// `why`, unless it is null, gets the message of a failure.
[[gnu::always_inline]] inline CUresult runBody(const Call& call, Body body, const void* const* arguments,
                                               std::string* why) {
  if (CUresult state = processState(); state != CUDA_SUCCESS && !call.worksBeforeInit) return state;
  try {
    return body(arguments) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  } catch (...) {
    return reportFailure(call, why);
  }
}

[[gnu::noinline]] CUresult runAndTrace(const Call& call, Body body, const void* const* arguments) {
  auto start = trace::Clock::now();
  Outcome outcome;
  outcome.result = runBody(call, body, arguments, &outcome.message);
  quietly([&] { trace::writeCall(call, arguments, outcome, start); });
  return outcome.result;
}

// No call is a cancellation point: the unwinding would be caught like an error, which aborts the process.
class InCall {
 public:
  explicit InCall(const Call& call) : thread_(thisThread()), wasInCall_(std::exchange(thread_.inCall, true)) {
    thread_.nullMeansPerThread = call.perThreadStream;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelState_);
  }
  InCall(const InCall&) = delete;
  ~InCall() {
    thread_.inCall = wasInCall_;
    pthread_setcancelstate(cancelState_, nullptr);
  }

 private:
  ThreadState& thread_;
  const bool wasInCall_;
  int cancelState_ = 0;
};

}  // namespace

CUresult enter(const Call& call, Body body, const void* const* arguments) noexcept try {
  Activity activity;
  const InCall inCall(call);
  CUresult result = CUDA_SUCCESS;
  withLargeStack([&] {
    result = trace::tracesCalls() ? runAndTrace(call, body, arguments) : runBody(call, body, arguments, nullptr);
  });
  return result;
} catch (...) {
  return CUDA_ERROR_OUT_OF_MEMORY;
}

}  // namespace ferry::driver
