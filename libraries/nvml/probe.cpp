#include "libraries/nvml/probe.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <memory>
#include <vector>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/files.h"
#include "support/spawn.h"

namespace ferry::nvml {
namespace {

// The answer comes in a file in memory. A pipe would stay open in any child that another thread forks.
std::vector<DeviceFacts> askHelper() {
  const std::string path = installedPath("libexec/ferry/ferry-probe");
  const int messages = fcntl(STDERR_FILENO, F_GETFD) < 0 ? -1 : STDERR_FILENO;
  const Descriptor answer(memfd_create("ferry-probe", MFD_CLOEXEC));
  static_assert(kProbeDescriptor == 3);
  const Spawn spawn{{path}, {-1, -1, messages, answer.get()}, environ, true};
  if (int error = answer ? spawnHidden(spawn) : errno)
    fail(Failure::System, "cannot run {}: {}", path, std::strerror(error));
  std::vector<DeviceFacts> devices;
  DeviceFacts next{};
  while (pread(answer.get(), &next, sizeof next, static_cast<off_t>(devices.size() * sizeof next)) == sizeof next)
    devices.push_back(next);
  return devices;
}

}  // namespace

std::string uuidOf(const DeviceFacts& device) {
  std::string text = "GPU";
  for (int i = 0; uint8_t byte : device.uuid) {
    bool startsGroup = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += format("{}{:02x}", startsGroup ? "-" : "", byte);
    ++i;
  }
  return text;
}

// Threads that race each ask, and the first answer stays. A lock could be inherited, held, by a forked child.
std::span<const DeviceFacts> probeDevices() {
  static std::atomic<const std::vector<DeviceFacts>*> known = nullptr;
  const std::vector<DeviceFacts>* first = known;
  if (first) return *first;
  auto found = std::make_unique<std::vector<DeviceFacts>>(askHelper());
  if (found->empty()) return {};
  return known.compare_exchange_strong(first, found.get()) ? *found.release() : *first;
}

}  // namespace ferry::nvml
