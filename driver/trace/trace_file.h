// The file that FERRY_TRACE names.
#pragma once

#include <sys/stat.h>

#include <mutex>
#include <string>
#include <string_view>

namespace ferry::driver::trace {

// Each entry is written whole and at once, so processes can share the file, and a crash loses nothing. A timeline is
// kept valid throughout: each entry overwrites the closing bracket and writes it again.
//
// A program may close any descriptor, as daemons do, and get its number again for a file of its own. So each write
// first checks the descriptor's device and inode, and opens the file again if they have changed.
class TraceFile {
 public:
  static TraceFile& instance();

  void write(const std::string& entry);

  const bool isTimeline;

 private:
  TraceFile();

  int openFile(int flags) const;
  bool isTheFile(int descriptor) const;
  bool reopenIfLost();
  void extendTimeline(const std::string& entry);
  void writeAll(std::string_view text, off_t offset);
  void giveUp(const char* reason);

  std::mutex mutex_;
  std::string path_;
  int descriptor_ = -1;  // Negative once tracing has stopped.
  struct stat identity_{};
};

}  // namespace ferry::driver::trace
