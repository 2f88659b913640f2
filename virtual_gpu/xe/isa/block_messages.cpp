// The older data port's block messages, with which code for Xe-HPG reads its arguments and spills its registers.
#include "virtual_gpu/xe/isa/message.h"
#include "virtual_gpu/xe/isa/surface.h"

namespace xe {
namespace {

// Word i moves if lane i, modulo the count of lanes, is in `mask`.
void moveBlock(Thread& thread, const Message& message, const Surface& surface, uint32_t start, uint32_t bytes,
               bool writes, uint32_t mask) {
  DataCache& cache = thread.group().cache;
  surface.checkStart(start);
  for (uint32_t offset = 0; offset < bytes; offset += kWordBytes) {
    if (!bit(mask, offset / kWordBytes % message.instruction().lanes)) continue;
    const auto address = surface.locate(start + offset, kWordBytes);
    if (!writes) {
      thread.set<uint32_t>(message.response().offset + offset, address ? cache.load(*address, kWordBytes, false) : 0);
    } else if (address) {
      cache.store(*address, kWordBytes, thread.get(message.secondPayload().offset + offset));
    }
  }
}

void requireRoom(const Message& message, uint32_t bytes, bool writes) {
  if (bytes > (writes ? message.secondPayloadBytes() : message.responseBytes()))
    fault("its registers cannot hold the block");
}

// Its descriptor holds the offset, in registers. The header is a copy of r0, whose sixth word says where scratch is.
Action bindScratchBlock(const Message& message) {
  const uint32_t descriptor = message.descriptor();
  const uint32_t bytes = model().registerBytes() << field(descriptor, 13, 12);
  const bool writes = bit(descriptor, 17);
  requireRoom(message, bytes, writes);
  return [=](Thread& thread) {
    const uint32_t handle = (thread.get(message.payload().offset + 5 * kWordBytes) & ~lowBits(10)) >> 4;
    moveBlock(thread, message, Surface::fromHeap(thread, thread.group().launch.surfaceBase, handle),
              field(descriptor, 11, 0) * model().registerBytes(), bytes, writes,
              thread.executing(message.instruction()));
  };
}

// Its header's third word holds the offset: in bytes for the aligned read, and else in owords of 16.
Action bindOwordBlock(const Message& message) {
  enum Kind : uint32_t { kRead = 0, kAlignedRead = 1, kWrite = 8 };
  constexpr uint32_t kOwordBytes = 16, kScratchIndex = 251, kBindlessIndex = 252;
  const uint32_t descriptor = message.descriptor(), kind = field(descriptor, 17, 14), size = field(descriptor, 10, 8);
  if ((kind != kRead && kind != kAlignedRead && kind != kWrite) || size < 2 || size > 5) message.refuseKind();
  const uint32_t bytes = kOwordBytes << (size - 1), index = field(descriptor, 7, 0);
  requireRoom(message, bytes, kind == kWrite);
  return [=](Thread& thread) {
    if (!thread.executing(message.instruction())) return;
    const Launch& launch = thread.group().launch;
    const Surface surface =
        index == kScratchIndex || index == kBindlessIndex
            ? Surface::fromHeap(thread, index == kScratchIndex ? launch.surfaceBase : launch.bindlessBase,
                                message.extendedDescriptor(thread))
            : Surface::fromBindingTable(thread, index);
    const uint32_t start =
        thread.get(message.payload().offset + 2 * kWordBytes) * (kind == kAlignedRead ? 1 : kOwordBytes);
    moveBlock(thread, message, surface, start, bytes, kind == kWrite, ~0U);
  };
}

}  // namespace

void addBlockMessages(Opcodes& table) {
  table.add("send.dc0", [](Instruction& instruction) {
    const Message message(instruction, Unit::DataPort);
    return bit(message.descriptor(), 18) ? bindScratchBlock(message) : bindOwordBlock(message);
  });
}

}  // namespace xe
