// Why the latest calls failed, for programs that ask through cuLogs*.
#pragma once

#include <cuda.h>

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace ferry::driver {

class ErrorLog {
 public:
  void add(std::string message);

  uint64_t listen(CUlogsCallback function, void* data);
  // False if there is no such listener. Otherwise no other thread is still calling it.
  bool stopListening(uint64_t listener);

  // Positions count messages.
  CUlogIterator end();

  struct Excerpt {
    std::string text;  // A line for each message, after one that says so if some are left out.
    CUlogIterator end;
  };
  // The newest messages from `first` on that fit in `room` bytes. Nothing if there are some and none fits.
  std::optional<Excerpt> since(CUlogIterator first, size_t room);

 private:
  struct Listener {
    CUlogsCallback function;
    void* data;
  };

  std::recursive_mutex mutex_;  // A listener may call the driver.
  std::deque<std::string> lines_;
  size_t bytes_ = 0;
  CUlogIterator end_ = 0;
  std::map<uint64_t, Listener> listeners_;
  bool notifying_ = false;
};

ErrorLog& errorLog();

}  // namespace ferry::driver
