// The device that FERRY_DEVICE names (the CPU by default), and the kernels of kernels.cl.
#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include "runtime/shared_parts.h"
#include "support/error.h"
#include "support/files.h"

namespace ferry::runtime {

inline DeviceChoice testedDevice() {
  return settings().device == DeviceChoice::Auto ? DeviceChoice::Cpu : settings().device;
}

inline Device& device() {
  static Discovery& found = *new Discovery(discoverDevices(testedDevice()));
  if (found.devices.empty()) fail(Failure::NoDevice, "{}", found.absences.at(0));
  return *found.devices[0];
}

inline bool onHip() { return device().info().target.format == abi::Target::Format::AmdCodeObject; }

inline bool onIntelGpu() { return testedDevice() == DeviceChoice::IntelSim; }

using Words = std::vector<uint32_t>;

inline Words counting(size_t count, uint32_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

struct Arguments {
  Address out = 0, in = 0;
  uint32_t count = 0, zero = 0;
};

inline const abi::KernelLayout kPlainLayout{.hiddenOffset = sizeof(Arguments)};

inline std::string codeOf(std::string_view name, bool forHip = onHip()) {
  return readFile(format("{}/tests/runtime_kernels/{}.{}", FERRY_BUILD_DIR, name, forHip ? "hsaco" : "spv"));
}

template <class Action>
std::string failureOf(Failure expected, Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.failure(), expected) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

// A queue, and memory that lasts as long as it does.
class Bench {
 public:
  ~Bench() {
    queue.reset();
    for (auto [kind, address] : allocations_) device().free(kind, address);
  }

  Address allocate(uint64_t bytes, MemoryKind kind = MemoryKind::Device) {
    return allocations_.emplace_back(kind, device().allocate(kind, bytes)).second;
  }

  Address upload(const Words& words) {
    Address address = allocate(words.size() * 4);
    queue->copy(address, addressOf(words.data()), words.size() * 4);
    queue->synchronize();
    return address;
  }

  Words download(Address address, size_t count) {
    Words words(count);
    queue->copy(addressOf(words.data()), address, count * 4);
    queue->synchronize();
    return words;
  }

  // A word that the host and a running kernel both see.
  std::atomic<uint32_t>& flag() {
    return *new (reinterpret_cast<void*>(allocate(4, MemoryKind::Host))) std::atomic(0U);
  }

  // Built once for the process.
  static Kernel& kernel(const std::string& name, const abi::KernelLayout& layout = kPlainLayout) {
    static auto& kernels = *new std::map<std::string, std::unique_ptr<Kernel>>;
    std::unique_ptr<Kernel>& known = kernels[name];
    if (!known) known = device().load(codeOf(name), layout);
    return *known;
  }

  static void launch(Queue& on, Kernel& kernel, Launch shape, const Arguments& arguments) {
    shape.arguments = std::as_bytes(std::span(&arguments, 1));
    on.launch(kernel, shape);
  }

  std::unique_ptr<Queue> queue = device().createQueue(0);

 private:
  std::vector<std::pair<MemoryKind, Address>> allocations_;
};

class DeviceTest : public testing::Test, protected Bench {};

}  // namespace ferry::runtime

// Runs a statement in a fresh process, which must exit cleanly with no failure and with matching standard error.
#define EXPECT_IN_NEW_PROCESS(statement, matcher) \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT(                                    \
      {                                           \
        statement;                                \
        std::exit(testing::Test::HasFailure());   \
      },                                          \
      testing::ExitedWithCode(0), matcher)
