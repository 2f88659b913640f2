#include "driver/trace/trace_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/format.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/text.h"

namespace ferry::driver::trace {
namespace {

constexpr off_t kAppend = -1;

// A record lock on the whole file. Unlike flock's, it is not shared with a forked child.
bool setLock(int descriptor, short type) {
  struct flock whole{.l_type = type, .l_whence = SEEK_SET};
  return TEMP_FAILURE_RETRY(fcntl(descriptor, F_SETLKW, &whole)) == 0;
}

}  // namespace

TraceFile& TraceFile::instance() {
  static TraceFile& file = *new TraceFile;  // Never destroyed: calls arrive during exit too.
  return file;
}

TraceFile::TraceFile() : isTimeline(lowerCase(settings().traceFile).ends_with(".json")) {
  std::error_code ignored;  // The path is then empty, and fails to open.
  path_ = std::filesystem::absolute(settings().traceFile, ignored);
  descriptor_ = openFile(O_CREAT);
  if (descriptor_ < 0 || fstat(descriptor_, &identity_) != 0) giveUp(std::strerror(errno));
  // A child must not inherit the mutex from a thread that it does not have.
  auto unlock = [] { instance().mutex_.unlock(); };
  pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
}

void TraceFile::write(const std::string& entry) {
  std::lock_guard lock(mutex_);
  if (descriptor_ < 0 || !reopenIfLost()) return;
  if (!isTimeline) return writeAll(entry + "\n", kAppend);
  if (!setLock(descriptor_, F_WRLCK)) return giveUp(std::strerror(errno));
  extendTimeline(entry);
  if (descriptor_ >= 0) setLock(descriptor_, F_UNLCK);
}

// Never gives 0, 1 or 2: a program that has closed those expects its own next files to get them.
int TraceFile::openFile(int flags) const {
  int mode = isTimeline ? O_RDWR : O_WRONLY | O_APPEND;
  int opened = open(path_.c_str(), mode | flags | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR);
  if (opened < 0 || opened > STDERR_FILENO) return opened;
  int moved = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(opened);
  return moved;
}

bool TraceFile::isTheFile(int descriptor) const {
  struct stat now{};
  return fstat(descriptor, &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino;
}

bool TraceFile::reopenIfLost() {
  if (isTheFile(descriptor_)) return true;
  // The old number is the program's now, and is not closed. A pipe whose reader has gone must not block the open.
  descriptor_ = openFile(O_NONBLOCK);
  if (isTheFile(descriptor_) && fcntl(descriptor_, F_SETFL, isTimeline ? 0 : O_APPEND) == 0) return true;
  // A path such as /dev/stderr now leads to the program's own file, and so would a warning.
  log(LogLevel::Info, format("the program has closed {}, so the trace ends", path_));
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = -1;
  return false;
}

// Uses no file position, since forked processes share that.
void TraceFile::extendTimeline(const std::string& entry) {
  const std::string ending = "\n]\n";
  struct stat now{};
  if (fstat(descriptor_, &now) != 0) return giveUp(std::strerror(errno));
  if (now.st_size == 0) return writeAll("[\n" + entry + ending, 0);
  std::string found(ending.size(), '\0');
  off_t at = now.st_size - std::ssize(ending);
  if (pread(descriptor_, found.data(), found.size(), at) < 0 || found != ending)
    return giveUp("it holds something else");
  writeAll(",\n" + entry + ending, at);
}

void TraceFile::writeAll(std::string_view text, off_t offset) {
  for (size_t done = 0; done < text.size();) {
    std::string_view rest = text.substr(done);
    ssize_t count = TEMP_FAILURE_RETRY(
        offset == kAppend ? ::write(descriptor_, rest.data(), rest.size())
                          : pwrite(descriptor_, rest.data(), rest.size(), offset + static_cast<off_t>(done)));
    if (count < 0) return giveUp(std::strerror(errno));
    done += count;
  }
}

void TraceFile::giveUp(const char* reason) {
  log(LogLevel::Warning, format("cannot trace to {}: {}", settings().traceFile, reason));
  if (isTheFile(descriptor_)) close(descriptor_);
  descriptor_ = -1;
}

}  // namespace ferry::driver::trace
