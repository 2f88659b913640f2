#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {

// An ELF file that is not a code object for this GPU, or that needs something the loader cannot give.
struct BadCodeObject {
  std::string message;
};

// An AMDGPU code object, loaded into device memory. Each instruction is decoded when a wave first reaches it.
class CodeObject {
 public:
  struct Symbol {
    uint64_t address;
    uint64_t size;
    bool isKernel;  // Then it is the kernel's descriptor.
  };
  using Symbols = std::map<std::string, Symbol, std::less<>>;

  // Throws BadCodeObject.
  explicit CodeObject(std::span<const std::byte> file);
  ~CodeObject();

  const Symbols& symbols() const { return symbols_; }
  bool holds(uint64_t address) const { return image_.holds(address, 1); }
  // Whether the waves that run this code are held to the rules for s_wait_alu.
  bool checksSgprHazards() const { return checksSgprHazards_; }
  std::string kernelName(uint64_t descriptor) const;

  // Throws a Fault if there is no instruction there that the simulator knows.
  const Instruction& instructionAt(uint64_t address) {
    const uint64_t slot = std::rotr(address - textStart_, 2);  // A misaligned address becomes a huge one.
    const Instruction* known = slot < decoded_.size() ? decoded_[slot].load(std::memory_order_acquire) : nullptr;
    return known ? *known : decodeAt(address);
  }

  // The place in the file, and the instruction there.
  std::string describe(uint64_t address) const;

 private:
  const Instruction& decodeAt(uint64_t address);
  std::span<const std::byte> textFrom(uint64_t address) const;

  Region image_;
  Symbols symbols_;
  bool checksSgprHazards_;
  uint64_t textStart_ = 0;
  std::vector<std::atomic<const Instruction*>> decoded_;  // One for each word of the text.
  std::mutex mutex_;
  std::deque<Instruction> instructions_;
};

}  // namespace rdna
