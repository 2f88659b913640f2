// The copy engine's commands, for linear memory.
#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/streamer/streamer.h"

namespace xe {
namespace {

struct Rectangle {
  uint64_t start, pitch;
};

void copyRows(MemoryView& memory, Rectangle to, Rectangle from, uint64_t rowBytes, uint64_t rows) {
  const std::shared_lock writing(virtual_gpu::pagesStayPut());
  std::vector<std::byte> row(rowBytes);
  for (uint64_t y = 0; y < rows; ++y) {
    memory.read(from.start + y * from.pitch, row.data(), rowBytes);
    memory.write(to.start + y * to.pitch, row.data(), rowBytes);
  }
}

void fillRows(MemoryView& memory, Rectangle to, std::span<const uint8_t> row, uint64_t rows) {
  const std::shared_lock writing(virtual_gpu::pagesStayPut());
  for (uint64_t y = 0; y < rows; ++y) memory.write(to.start + y * to.pitch, row.data(), row.size());
}

// Fields hold their sizes less 1.
uint64_t sizeIn(uint32_t word, unsigned bits) { return (word & lowBits(bits)) + 1; }

uint64_t rowsOf(const Command& command) {
  const bool isMatrix = field(command[0], 18, 17) == 1;
  if (bit(command[0], 19)) refuse("a transfer of", "pages");
  return isMatrix ? sizeIn(command[2], 18) : 1;
}

void copyMemory(Streamer& streamer, const Command& command) {
  copyRows(streamer.memory, {command.wide(7), sizeIn(command[4], 18)}, {command.wide(5), sizeIn(command[3], 18)},
           sizeIn(command[1], 24), rowsOf(command));
}

void setMemory(Streamer& streamer, const Command& command) {
  const std::vector<uint8_t> row(sizeIn(command[1], 24), field(command[6], 31, 24));
  fillRows(streamer.memory, {command.wide(4), sizeIn(command[3], 18)}, row, rowsOf(command));
}

// The XY commands count in pixels. They start alike, with the destination's format, corners and address.
class Blit {
 public:
  explicit Blit(const Command& command) : command_(command) {
    if (!pixelBytes() || x(3) < x(2) || y(3) < y(2)) fault("the rectangle is not valid");
  }

  uint64_t pixelBytes() const {
    constexpr uint64_t kBytes[] = {1, 2, 4, 8, 12, 16, 0, 0};
    return kBytes[field(command_[0], 21, 19)];
  }
  uint64_t rowBytes() const { return (x(3) - x(2)) * pixelBytes(); }
  uint64_t rows() const { return y(3) - y(2); }

  // By the indices of its words.
  Rectangle surface(size_t format, size_t corner, size_t address) const {
    if (field(command_[format], 31, 30) || field(command_[address + 2], 29, 0)) refuse("a surface that is", "tiled");
    const uint64_t pitch = sizeIn(command_[format], 18);
    return {command_.wide(address) + y(corner) * pitch + x(corner) * pixelBytes(), pitch};
  }
  Rectangle destination() const { return surface(1, 2, 4); }

 private:
  uint64_t x(size_t index) const { return field(command_[index], 15, 0); }
  uint64_t y(size_t index) const { return field(command_[index], 31, 16); }

  Command command_;
};

void copyBlock(Streamer& streamer, const Command& command) {
  const Blit blit(command);
  copyRows(streamer.memory, blit.destination(), blit.surface(8, 7, 9), blit.rowBytes(), blit.rows());
}

void fillBlock(Streamer& streamer, const Command& command) {
  const Blit blit(command);
  std::vector<uint8_t> row(blit.rowBytes());
  for (size_t index = 0; index < row.size(); ++index) {
    const size_t byte = index % blit.pixelBytes();
    row[index] = command[7 + byte / 4] >> byte % 4 * 8;
  }
  fillRows(streamer.memory, blit.destination(), row, blit.rows());
}

constexpr uint32_t blitter(uint32_t opcode) { return 2U << 29 | opcode << 22; }

constexpr CommandKind kBlitterCommands[] = {
    {"XY_BLOCK_COPY_BLT", blitter(0x41), 8, copyBlock},
    {"XY_FAST_COLOR_BLT", blitter(0x44), 8, fillBlock},
    {"MEM_COPY", blitter(0x5a), 8, copyMemory},
    {"MEM_SET", blitter(0x5b), 8, setMemory},
};

}  // namespace

std::span<const CommandKind> blitterCommands() { return kBlitterCommands; }

}  // namespace xe
