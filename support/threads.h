// Threads that Ferry, or a vendor's library beneath it, starts in the application's process.
#pragma once

#include <cfenv>
#include <csignal>
#include <string_view>

namespace ferry {

// Their names start so. No thread of an application is likely to.
inline constexpr std::string_view kInternalThreadPrefix = "ferry:";

// Hold one around code that may start threads. They inherit three things from it: a mask that blocks the application's
// signals, the default floating-point mode, and a name that marks them as Ferry's. This thread then gets its own back.
class InternalThreadScope {
 public:
  explicit InternalThreadScope(const char* name = "ferry:driver");
  InternalThreadScope(const InternalThreadScope&) = delete;
  ~InternalThreadScope();

 private:
  char ownName_[16] = {};
  sigset_t ownMask_;
  std::fenv_t ownMode_;
};

}  // namespace ferry
