#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "cli/commands.h"
#include "cli/output.h"
#include "runtime/device.h"
#include "support/error.h"

namespace ferry::cli {
namespace {

bool describeKind(DeviceChoice choice, std::string_view kind) {
  runtime::Discovery found = runtime::discoverDevices(choice);
  for (const auto& device : found.devices) {
    const runtime::DeviceInfo& info = device->info();
    say("{:<9} {}", kind, info.name);
    say("{:<9} target {}, {}, {}, {}", "", info.target.name, countOf(info.multiprocessors, "multiprocessor"),
        formatBytes(info.memoryBytes), info.runtime);
    if (info.integrated) say("{:<9} integrated: beside a discrete GPU, it is used only with --device {}", "", kind);
  }
  for (std::string_view absence : found.absences) {
    if (std::string label = format("{}: ", kind); absence.starts_with(label)) absence.remove_prefix(label.size());
    say("{:<9} not available: {}", kind, absence);
  }
  if (found.devices.empty() && found.absences.empty()) say("{:<9} not available: none was found", kind);
  return !found.devices.empty();
}

// Runs in a child process, since a vendor's library chooses its drivers once in a process, and a broken one may crash.
bool describeKindInChild(DeviceChoice choice, std::string_view kind) {
  std::fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    bool found = false;
    try {
      found = describeKind(choice, kind);
    } catch (const std::exception& error) {
      say("{:<9} not available: {}", kind, error.what());
    }
    std::fflush(stdout);
    _exit(found ? 0 : kExitFailure);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    fail(Failure::System, "cannot look for devices: {}", std::strerror(errno));
  if (WIFSIGNALED(status)) say("{:<9} not available: its driver crashed ({})", kind, strsignal(WTERMSIG(status)));
  return status == 0;
}

}  // namespace

int listDevices() {
  DeviceChoice wanted = settings().device;
  bool any = false, gpu = false, cpu = false;
  for (const auto& [kind, choice] : kDeviceChoices) {
    if (choice == DeviceChoice::Auto || (wanted != DeviceChoice::Auto && wanted != choice)) continue;
    if (!describeKindInChild(choice, kind)) continue;
    any = true;
    gpu |= choice == DeviceChoice::Intel || choice == DeviceChoice::Amd;
    cpu |= choice == DeviceChoice::Cpu;
  }
  if (wanted == DeviceChoice::Auto) {
    say("\nWithout --device, programs {}.", gpu ? "run on the GPUs" : cpu ? "run on cpu" : "find no device");
  }
  return any ? 0 : kExitFailure;
}

}  // namespace ferry::cli
