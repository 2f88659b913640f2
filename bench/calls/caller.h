// One way to give a device a batch of ordered work. The launches count in a word of device memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace ferry::bench {

inline constexpr uint32_t kCallsInBatch = 1000;
inline constexpr size_t kCopiedBytes = 64;
inline constexpr char kKernelName[] = "increment";

class Caller {
 public:
  virtual ~Caller() = default;
  virtual void launch() = 0;
  virtual void copy() = 0;    // From the counter to pinned host memory.
  virtual void record() = 0;  // With a time.
  virtual void finishBatch() = 0;
  virtual uint32_t copiedCounter() = 0;
};

// Through the runtime library, on the default stream.
std::unique_ptr<Caller> callFerry();
// These use the library that Ferry has started, and `code` as `ferry compile` gives it.
std::unique_ptr<Caller> callLevelZero(const std::string& code);
std::unique_ptr<Caller> callHip(const std::string& code);

}  // namespace ferry::bench
