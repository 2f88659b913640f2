// A kernel's instructions, which are decoded as they are first reached.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "virtual_gpu/xe/device/address_space.h"
#include "virtual_gpu/xe/device/launch.h"
#include "virtual_gpu/xe/isa/instruction.h"

namespace xe {

struct Kernel {
  explicit Kernel(const Launch& launch) : launch(launch), end(launch.entry) {}

  // From the entry to the furthest instruction that has run.
  std::string executedCode() const;

  const Launch& launch;
  mutable std::atomic<uint64_t> end;
};

// What one host thread keeps for the work-groups that it runs.
class Core {
 public:
  const Instruction& fetch(const Kernel& kernel, uint64_t address) {
    const uint64_t slot = (address - kernel.launch.entry) / kCompactInstructionBytes;
    return slot < instructions_.size() && instructions_[slot] ? *instructions_[slot] : decodeAt(kernel, address);
  }

  MemoryView memory;

 private:
  const Instruction& decodeAt(const Kernel& kernel, uint64_t address);

  std::vector<const Instruction*> instructions_;
};

}  // namespace xe
