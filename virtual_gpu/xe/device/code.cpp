#include "virtual_gpu/xe/device/code.h"

namespace xe {

std::string Kernel::executedCode() const {
  std::string code(end - launch.entry, '\0');
  MemoryView().read(launch.entry, code.data(), code.size());
  return code;
}

const Instruction& Core::decodeAt(const Kernel& kernel, uint64_t address) {
  constexpr uint64_t kLargestKernelBytes = 64 << 20;
  Encoding encoding{memory.load<uint64_t>(address)};
  if (!isCompacted(encoding[0])) encoding[1] = memory.load<uint64_t>(address + sizeof(uint64_t));
  const Instruction& instruction = decode(encoding);

  // A function that the kernel calls may lie anywhere, and is then looked up each time.
  if (const uint64_t offset = address - kernel.launch.entry; offset < kLargestKernelBytes) {
    const uint64_t slot = offset / kCompactInstructionBytes;
    if (slot >= instructions_.size()) instructions_.resize(2 * slot + 1);
    instructions_[slot] = &instruction;
    uint64_t end = kernel.end;
    while (end < address + instruction.bytes && !kernel.end.compare_exchange_weak(end, address + instruction.bytes))
      continue;
  }
  return instruction;
}

}  // namespace xe
