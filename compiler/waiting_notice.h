#pragma once

#include <chrono>
#include <thread>

namespace ferry::compiler {

// A scope guard around a compile, Ferry's or a vendor's. When those add up to two seconds, a notice on the terminal
// says once why the program waits.
class WaitingNotice {
 public:
  WaitingNotice();
  ~WaitingNotice();

  // For a program that shows its own progress.
  static void suppress();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::jthread timer_;
};

}  // namespace ferry::compiler
