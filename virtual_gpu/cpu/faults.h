// Turns a bad access on a device thread into the loss of the device, without taking the application's signals from it.
#pragma once

namespace virtual_cpu {

// While one exists, a processor fault on a device thread loses the device and stops only that thread.
//
// A process has one handler for each signal, so the device's are in place only while it works, and pass on every signal
// that is not the device's own. At all other times the application finds, replaces and runs its own.
class FaultGuard {
 public:
  FaultGuard();
  FaultGuard(const FaultGuard&) = delete;
  ~FaultGuard();
};

}  // namespace virtual_cpu
