// The command streamer. Commands and their fields have Intel's names, as the headers of its compute-runtime give them.
#pragma once

#include <atomic>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/device/address_space.h"
#include "virtual_gpu/xe/device/launch.h"

namespace xe {

// The words of one command.
class Command {
 public:
  explicit Command(std::span<const uint32_t> words) : words_(words) {}

  // These throw a Fault if the command is too short.
  uint32_t operator[](size_t index) const;
  uint64_t wide(size_t index) const { return (*this)[index] | uint64_t{(*this)[index + 1]} << 32; }
  Command from(size_t index) const { return Command(words_.subspan(std::min(index, size()))); }
  size_t size() const { return words_.size(); }

 private:
  std::span<const uint32_t> words_;
};

// Each command finishes before the next begins.
class Streamer {
 public:
  explicit Streamer(const std::atomic<bool>& cancelled) : cancelled(cancelled) {}

  // Runs a batch to its end, or throws a Fault.
  void run(uint64_t batch);

  // MMIO registers, of which only the timestamps change by themselves.
  uint32_t readRegister(uint32_t offset);
  void writeRegister(uint32_t offset, uint32_t value);

  const std::atomic<bool>& cancelled;
  MemoryView memory;
  ComputeState compute;
  uint64_t next = 0;              // The address of the next command.
  std::vector<uint64_t> returns;  // From the batches that have been called, the first among them.

 private:
  std::map<uint32_t, uint32_t> registers_;
};

struct CommandKind {
  std::string_view name;
  uint32_t opcode;                             // The first word's leading bits, in place.
  unsigned lengthBits;                         // Of the field that holds its length less 2. It is 0 for a single word.
  void (*execute)(Streamer&, const Command&);  // Null if it has no effect here, where caches and pipelines are absent.
};

std::span<const CommandKind> memoryInterfaceCommands();
std::span<const CommandKind> computeCommands();
std::span<const CommandKind> blitterCommands();

}  // namespace xe
