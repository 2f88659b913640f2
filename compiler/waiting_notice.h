#pragma once

#include <thread>

namespace ferry::compiler {

// A scope guard around a compile, Ferry's or a vendor's. Once the process has been compiling for a few seconds in all,
// a line on standard error says why it waits. A terminal gets another now and then, with the new count.
class WaitingNotice {
 public:
  // Only the last step for a kernel counts it.
  explicit WaitingNotice(bool endsKernel);
  WaitingNotice(const WaitingNotice&) = delete;
  ~WaitingNotice();

  // For a program that shows its own progress.
  static void suppress();

 private:
  const bool endsKernel_;
  std::jthread timer_;
};

}  // namespace ferry::compiler
