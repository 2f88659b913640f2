#include "driver/memory/fill.h"

#include "driver/memory/sizes.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

std::optional<Region> regionOf(const CUDA_MEMSET_NODE_PARAMS& shape) {
  uint32_t size = shape.elementSize;
  require(size == 1 || size == 2 || size == 4, "an element must have 1, 2 or 4 bytes");
  if (isEmpty(Fill{shape})) return std::nullopt;
  uint64_t rowBytes = multiplyAdd(shape.width, size, 0), pitch = shape.height > 1 ? shape.pitch : rowBytes;
  require(shape.dst % size == 0 && pitch % size == 0, "the address and the pitch must be multiples of the element");
  require(pitch >= rowBytes, "a row is wider than its pitch");
  return locate({shape.dst, pitch}, {rowBytes, shape.height}, Use::Write, Pageable::Refused);
}

struct Pattern {
  uint32_t value, bytes;
};

// The byte fill is the one that every runtime does fastest.
Pattern narrowest(uint32_t value, uint32_t bytes) {
  constexpr uint32_t kEveryByte = 0x01010101;
  auto mask = static_cast<uint32_t>(lowBits(8 * bytes));
  uint32_t lowest = value & 0xff;
  return ((lowest * kEveryByte ^ value) & mask) == 0 ? Pattern{lowest, 1} : Pattern{value & mask, bytes};
}

// In steps of few commands, which the stream can hold back when its queue is full.
void fillRows(Stream& stream, const Region& region, const CUDA_MEMSET_NODE_PARAMS& shape) {
  const Pattern pattern = narrowest(shape.value, shape.elementSize);
  auto fillRun = [&](Address start, uint64_t bytes) {
    for (uint64_t done = 0, count = 0; done < bytes; done += count) {
      count = region.unbroken(start + done, bytes - done);
      stream.onDevice([=, allocation = region.allocation](runtime::Queue& queue) {
        queue.fill(allocation->onDevice(start + done), pattern.value, pattern.bytes, count);
      });
    }
  };
  const uint64_t pitch = region.rows.rowPitch, rowBytes = shape.width * shape.elementSize, rows = shape.height;
  if (pitch == rowBytes) return fillRun(region.rows.start, rowBytes * rows);
  if (!region.seams.empty()) {
    for (uint64_t row = 0; row < rows; ++row) fillRun(region.rowAt(row, 0), rowBytes);
    return;
  }
  // Runtimes have no fill of rows. Doubling the filled ones takes a few commands, instead of one for each row.
  fillRun(region.rows.start, rowBytes);
  stream.onDevice([=](runtime::Queue& queue) {
    for (uint64_t done = 1; done < rows; done *= 2) {
      uint64_t count = std::min(done, rows - done);
      queue.copyRows({region.rowAt(done, 0), pitch, pitch * count}, {region.rows.start, pitch, pitch * count},
                     {rowBytes, count});
    }
  });
}

void requireOwn(const Region& region, const Device& device) {
  require(region.belongsTo(device), "the memory belongs to another device");
}

}  // namespace

void check(const Fill& fill) { regionOf(fill.shape); }

std::function<void(Stream&)> bindMemory(const Fill& fill, const Device& device) {
  Region region = regionOf(fill.shape).value();
  requireOwn(region, device);
  return [region = std::move(region), shape = fill.shape](Stream& stream) { fillRows(stream, region, shape); };
}

void queueWork(Stream& stream, const Fill& fill) {
  std::optional<Region> region = regionOf(fill.shape);
  if (!region) return;
  bool waits = fill.completion == Completion::Synchronous &&
               (region->hostCanTouch() || region->allocation->syncMemoryOperations ||
                (stream.context().flags & CU_CTX_SYNC_MEMOPS));
  requireOwn(*region, stream.context().device);
  fillRows(stream, *region, fill.shape);
  if (waits) stream.context().synchronize({stream.tail()});
}

}  // namespace ferry::driver
