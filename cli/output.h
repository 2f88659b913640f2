// The commands' output: lines, errors and progress bars.
#pragma once

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>

#include "support/format.h"

namespace ferry::cli {

// One line to standard output.
template <class... Arguments>
void say(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  std::puts(formatArguments(pattern.get(), std::make_format_args(arguments...)).c_str());
}

// "ferry: MESSAGE" to standard error, whatever FERRY_LOG says.
void complain(std::string_view message);

std::string formatBytes(uint64_t bytes);                         // "1.5 MiB"
std::string countOf(uint64_t count, std::string_view singular);  // "3 kernels"
std::string indent(std::string_view text, size_t spaces);
// Text from a file, without the control characters that start escape sequences.
std::string printable(std::string_view text);

// A bar on standard error, if that is a terminal, until it is destroyed. Any thread may advance it.
class ProgressBar {
 public:
  ProgressBar(std::string label, size_t total);
  ~ProgressBar();

  void advance();

 private:
  void draw() const;

  std::mutex mutex_;
  std::string label_;
  size_t total_;
  size_t done_ = 0;
  bool shown_;
};

}  // namespace ferry::cli
