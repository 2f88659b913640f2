// The copy engine's commands, for linear memory.
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/streamer/streamer.h"

namespace xe {
namespace {

struct Rectangle {
  uint64_t start, pitch;
};

void copyRows(MemoryView& memory, Rectangle to, Rectangle from, uint64_t rowBytes, uint64_t rows) {
  std::vector<std::byte> row(rowBytes);
  for (uint64_t y = 0; y < rows; ++y) {
    memory.read(from.start + y * from.pitch, row.data(), rowBytes);
    memory.write(to.start + y * to.pitch, row.data(), rowBytes);
  }
}

// The fields of MEM_COPY and MEM_SET hold their sizes less 1.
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
  for (uint64_t y = 0; y < rowsOf(command); ++y)
    streamer.memory.write(command.wide(4) + y * sizeIn(command[3], 18), row.data(), row.size());
}

void copyBlock(Streamer& streamer, const Command& command) {
  constexpr uint64_t kPixelBytes[] = {1, 2, 4, 8, 12, 16, 0, 0};
  const uint64_t pixel = kPixelBytes[field(command[0], 21, 19)];
  const auto x = [&](size_t index) { return field(command[index], 15, 0); };
  const auto y = [&](size_t index) { return field(command[index], 31, 16); };
  const auto surface = [&](size_t format, size_t corner, size_t base) {
    if (field(command[format], 31, 30)) refuse("a surface that is", "tiled");
    const uint64_t pitch = sizeIn(command[format], 18);
    return Rectangle{
        command.wide(base) + (y(corner) + y(base + 2) % 0x4000) * pitch + (x(corner) + x(base + 2)) * pixel, pitch};
  };
  if (!pixel || x(3) < x(2) || y(3) < y(2)) fault("the rectangle is not valid");
  copyRows(streamer.memory, surface(1, 2, 4), surface(8, 7, 9), (x(3) - x(2)) * pixel, y(3) - y(2));
}

constexpr uint32_t blitter(uint32_t opcode) { return 2U << 29 | opcode << 22; }

constexpr CommandKind kBlitterCommands[] = {
    {"XY_BLOCK_COPY_BLT", blitter(0x41), 8, copyBlock},
    {"MEM_COPY", blitter(0x5a), 8, copyMemory},
    {"MEM_SET", blitter(0x5b), 8, setMemory},
};

}  // namespace

std::span<const CommandKind> blitterCommands() { return kBlitterCommands; }

}  // namespace xe
