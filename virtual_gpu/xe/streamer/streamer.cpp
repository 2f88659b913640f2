#include "virtual_gpu/xe/streamer/streamer.h"

#include <unordered_map>

#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"

namespace xe {
namespace {

// The top three bits choose the client, and with it the width of the opcode.
uint32_t opcodeOf(uint32_t header) {
  constexpr unsigned kOpcodeBits[] = {9, 3, 10, 16, 3, 6, 3, 3};
  return header & ~lowBits(32 - kOpcodeBits[header >> 29]);
}

const CommandKind& kindOf(uint32_t header) {
  static const auto& kinds = *[] {
    auto* table = new std::unordered_map<uint32_t, const CommandKind*>;
    for (const auto family : {memoryInterfaceCommands(), computeCommands(), blitterCommands()}) {
      for (const CommandKind& kind : family) table->emplace(kind.opcode, &kind);
    }
    return table;
  }();
  const auto found = kinds.find(opcodeOf(header));
  if (found == kinds.end()) refuse("the command", format("{:08x}", header));
  return *found->second;
}

// Each engine has its registers at the same offsets from a base of its own.
uint32_t withinEngine(uint32_t offset) { return field(offset, 11, 0); }

}  // namespace

uint32_t Command::operator[](size_t index) const {
  if (index >= words_.size()) fault("the command is too short");
  return words_[index];
}

uint32_t Streamer::readRegister(uint32_t offset) {
  constexpr uint32_t kTimestamp = 0x358, kContextTimestamp = 0x3a8;
  const uint32_t pair = withinEngine(offset) & ~4U;
  if (pair == kTimestamp || pair == kContextTimestamp) return ticks() >> (offset & 4 ? 32 : 0);
  return registers_[withinEngine(offset)];
}

void Streamer::writeRegister(uint32_t offset, uint32_t value) { registers_[withinEngine(offset)] = value; }

void Streamer::run(uint64_t batch) {
  std::vector<uint32_t> words;
  returns = {0};
  for (next = batch; !returns.empty();) {
    const uint32_t header = memory.word<uint32_t>(next, Access::Read);
    const CommandKind& kind = kindOf(header);
    words.resize(kind.lengthBits ? (header & lowBits(kind.lengthBits)) + 2 : 1);
    memory.read(next, words.data(), words.size() * sizeof header);
    next += words.size() * sizeof header;
    try {
      if (kind.execute) kind.execute(*this, Command(words));
    } catch (Fault& fault) {
      fault.message = format("{}: {}", kind.name, fault.message);
      throw;
    }
  }
}

}  // namespace xe
