// Messages to the load/store cache (LSC), for global memory (ugm) and shared local memory (slm).
#include <atomic>

#include "virtual_gpu/xe/isa/atomics.h"
#include "virtual_gpu/xe/isa/message.h"
#include "virtual_gpu/xe/isa/surface.h"

namespace xe {
namespace {

enum Operation : uint32_t { kLoad = 0, kLoadQuad = 2, kStore = 4, kStoreQuad = 6, kFence = 0x1f };
enum class AddressKind : uint8_t { Flat, Bindless, SurfaceState, BindingTable };

// Each lane gives an address, and moves a vector from there. A register, or several, holds one component of all lanes.
// A transposed message has one lane, and puts its components side by side.
class Transfer {
 public:
  Transfer(const Message& message, bool isShared);

  void operator()(Thread& thread) const;

 private:
  void decodeData();
  void decodeOffset();
  void checkLengths() const;

  Surface surfaceFor(const Thread& thread) const;
  std::byte* inShared(Thread& thread, uint64_t address) const;
  uint64_t load(Thread& thread, const Surface& surface, uint64_t address) const;
  void store(Thread& thread, const Surface& surface, uint64_t address, uint64_t value) const;
  uint64_t update(Thread& thread, const Surface& surface, uint64_t address, uint32_t operands) const;

  Message message_;
  bool isShared_;
  uint32_t operation_;
  const Atomic* atomic_;
  AddressKind addressKind_;
  bool stores_, bypassesCache_ = false, needsAlignment_ = false;
  uint32_t addressBytes_;
  int32_t offset_ = 0;
  uint32_t elementBytes_ = 0, slotBytes_ = 0;  // In memory, and in a register.
  uint32_t componentStride_ = 0;
  std::vector<uint32_t> components_;  // Their offsets in memory.
};

Transfer::Transfer(const Message& message, bool isShared)
    : message_(message),
      isShared_(isShared),
      operation_(field(message.descriptor(), 5, 0)),
      atomic_(Atomic::find(operation_)),
      addressKind_(AddressKind(field(message.descriptor(), 30, 29))),
      stores_(operation_ == kStore || operation_ == kStoreQuad),
      addressBytes_(1U << field(message.descriptor(), 8, 7)) {
  if (!(atomic_ || stores_ || operation_ == kLoad || operation_ == kLoadQuad) || addressBytes_ < 4)
    message.refuseKind();
  // The policy for L1 is "uncached" in these two codes, which Xe2 widens by a bit below.
  const uint32_t caching = field(message.descriptor(), 19, 17);
  bypassesCache_ = caching == 1 || caching == 2;
  decodeData();
  if (model().isXe2()) decodeOffset();
  checkLengths();
}

void Transfer::decodeData() {
  const uint32_t descriptor = message_.descriptor(), size = field(descriptor, 11, 9);
  if (size < 2 || size > 5) message_.refuseKind();
  // Sizes 4 and 5 are a byte and a half-word that take up a word of a register.
  elementBytes_ = 1U << size % 4;
  slotBytes_ = std::max(elementBytes_, 4U);

  const bool isQuad = operation_ == kLoadQuad || operation_ == kStoreQuad,
             isTransposed = !isQuad && bit(descriptor, 15);
  constexpr uint32_t kLengths[] = {1, 2, 3, 4, 8, 16, 32, 64};
  for (uint32_t index = 0; index < (isQuad ? 4 : kLengths[field(descriptor, 14, 12)]); ++index) {
    if (!isQuad || bit(descriptor, 12 + index)) components_.push_back(index * elementBytes_);
  }
  const uint32_t lanes = message_.instruction().lanes;
  if (isTransposed && lanes != 1) fault("a transposed message has one lane");
  componentStride_ = isTransposed ? slotBytes_ : alignUp(lanes * slotBytes_, model().registerBytes());
  needsAlignment_ = atomic_ || isTransposed || components_.size() > 1;
}

// An immediate that is added to each address. Its field depends on what else the extended descriptor holds.
void Transfer::decodeOffset() {
  const uint64_t bits = message_.extension().bits;
  const bool isInRegister = message_.extension().kind != Operand::Kind::Immediate;
  if (addressKind_ == AddressKind::Flat) {
    offset_ = signExtend(field(bits, 31, 12), 20);
  } else if (addressKind_ == AddressKind::BindingTable) {
    offset_ = signExtend(field(bits, 23, 12), 12);
  } else if (isInRegister) {
    offset_ = signExtend(field(bits, 31, 19) << 4 | field(bits, 15, 12), 17);
  }
}

void Transfer::checkLengths() const {
  const uint32_t lanes = message_.instruction().lanes;
  const auto bytesOfRows = [&](size_t rows) { return rows ? (rows - 1) * componentStride_ + lanes * slotBytes_ : 0; };
  const size_t rowsSent = atomic_ ? atomic_->operands : stores_ ? components_.size() : 0;
  if (lanes * addressBytes_ > message_.payloadBytes() || bytesOfRows(rowsSent) > message_.secondPayloadBytes() ||
      (!message_.response().isNull() && bytesOfRows(components_.size()) > message_.responseBytes()))
    fault("its registers cannot hold its data");
}

Surface Transfer::surfaceFor(const Thread& thread) const {
  const Launch& launch = thread.group().launch;
  const uint32_t extended = message_.extendedDescriptor(thread);
  switch (addressKind_) {
    case AddressKind::Flat: return {addressBytes_ == 4 && !isShared_ ? launch.generalBase : 0};
    case AddressKind::Bindless: return Surface::fromHeap(thread, launch.bindlessBase, extended);
    case AddressKind::SurfaceState: return Surface::fromHeap(thread, launch.surfaceBase, extended);
    default: return Surface::fromBindingTable(thread, field(extended, 31, 24));
  }
}

// The hardware would give zeros outside the group's part, and say nothing.
std::byte* Transfer::inShared(Thread& thread, uint64_t address) const {
  std::vector<std::byte>& shared = thread.group().shared;
  address &= ~(uint64_t{1} << 28);  // The driver and IGC set this bit, so that no valid address is null.
  if (address + elementBytes_ > shared.size())
    fault("{:#x} is outside the group's {} bytes of SLM", address, shared.size());
  return &shared[address];
}

uint64_t Transfer::load(Thread& thread, const Surface& surface, uint64_t address) const {
  if (isShared_) return loadElement(inShared(thread, address), elementBytes_);
  const auto place = surface.locate(address, elementBytes_);
  return place ? thread.group().cache.load(*place, elementBytes_, bypassesCache_) : 0;
}

void Transfer::store(Thread& thread, const Surface& surface, uint64_t address, uint64_t value) const {
  if (isShared_) return storeElement(inShared(thread, address), elementBytes_, value);
  if (const auto place = surface.locate(address, elementBytes_))
    thread.group().cache.store(*place, elementBytes_, value);
}

// Global atomics are done in L3.
uint64_t Transfer::update(Thread& thread, const Surface& surface, uint64_t address, uint32_t operands) const {
  uint64_t values[2] = {};
  for (unsigned index = 0; index < atomic_->operands; ++index)
    values[index] = loadElement(thread.bytesAt(operands + index * componentStride_), slotBytes_);
  if (isShared_) return atomic_->update(inShared(thread, address), elementBytes_, values[0], values[1]);
  const auto place = surface.locate(address, elementBytes_);
  if (!place) return 0;
  thread.group().cache.evict(*place);
  return atomic_->update(thread.group().memory.translate(*place, elementBytes_, Access::Write), elementBytes_,
                         values[0], values[1]);
}

void Transfer::operator()(Thread& thread) const {
  const Instruction& instruction = message_.instruction();
  uint32_t mask = thread.executing(instruction);
  const bool answers = !message_.response().isNull();
  if (!mask || !(answers || stores_ || atomic_)) return;  // A load with no response is a prefetch, and never faults.

  // The response may overwrite the payloads.
  std::array<uint64_t, kMaxLanes> addresses;
  for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
    const uint64_t given = loadElement(thread.bytesAt(message_.payload().offset + lane * addressBytes_), addressBytes_);
    addresses[lane] = (given + offset_) & lowBits(8 * addressBytes_);
  }
  const Surface surface = surfaceFor(thread);
  std::array<uint64_t, kMaxLanes> olds;
  for (uint32_t left = mask; left; left &= left - 1) {
    const unsigned lane = std::countr_zero(left);
    const uint64_t address = addresses[lane];
    if (needsAlignment_ && address & (elementBytes_ - 1)) throw Fault{format("{:#x} is misaligned", address), address};
    if (surface.isScratch) surface.checkStart(address);
    if (atomic_) {
      olds[lane] = update(thread, surface, address, message_.secondPayload().offset + lane * slotBytes_);
      continue;
    }
    std::byte* slot =
        thread.bytesAt((stores_ ? message_.secondPayload() : message_.response()).offset + lane * slotBytes_);
    for (const uint32_t component : components_) {
      if (stores_) {
        store(thread, surface, address + component, loadElement(slot, slotBytes_));
      } else {
        storeElement(slot, slotBytes_, load(thread, surface, address + component));
      }
      slot += componentStride_;
    }
  }
  for (; atomic_ && answers && mask; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    storeElement(thread.bytesAt(message_.response().offset + lane * slotBytes_), slotBytes_, olds[lane]);
  }
}

Action bindFence(const Message& message, bool isShared) {
  enum Flush : uint32_t { kEvict = 1, kInvalidate = 2, kDiscard = 3 };
  const uint32_t flush = field(message.descriptor(), 14, 12);
  const bool dropsLines = !isShared && (flush == kEvict || flush == kInvalidate || flush == kDiscard);
  return [=](Thread& thread) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (dropsLines && thread.executing(message.instruction())) thread.group().cache.invalidate();
  };
}

template <bool kShared>
Action bindMessage(Instruction& instruction) {
  const Message message(instruction, kShared ? Unit::Shared : Unit::Global);
  if (instruction.endsThread) message.refuseKind();
  return field(message.descriptor(), 5, 0) == kFence ? bindFence(message, kShared) : Transfer(message, kShared);
}

// Images are not modelled, but a fence of all memory comes here too.
Action bindTypedMessage(Instruction& instruction) {
  const Message message(instruction, Unit::DataPort);
  if (field(message.descriptor(), 5, 0) != kFence) message.refuseKind();
  return bindFence(message, false);
}

}  // namespace

void addLoadsAndStores(Opcodes& table) {
  table.add("send.ugm", bindMessage<false>);
  table.add("send.slm", bindMessage<true>);
  table.add("send.tgm", bindTypedMessage);
}

}  // namespace xe
