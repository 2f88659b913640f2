// Fills, and the stream memory operations that write and await single values.
#include <chrono>
#include <thread>

#include "driver/core/context.h"
#include "driver/memory/region.h"
#include "driver/stream/command.h"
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

void fillRows(runtime::Queue& queue, const Region& region, Pattern pattern, uint64_t rowBytes, uint64_t rows) {
  auto fillRun = [&](Address start, uint64_t bytes) {
    for (uint64_t done = 0, count = 0; done < bytes; done += count) {
      count = region.unbroken(start + done, bytes - done);
      queue.fill(region.allocation->onDevice(start + done), pattern.value, pattern.bytes, count);
    }
  };
  uint64_t pitch = region.rows.rowPitch;
  if (pitch == rowBytes) return fillRun(region.rows.start, rowBytes * rows);
  if (!region.seams.empty()) {
    for (uint64_t row = 0; row < rows; ++row) fillRun(region.rowAt(row, 0), rowBytes);
    return;
  }
  // Runtimes have no fill of rows. Doubling the filled ones takes a few commands, instead of one for each row.
  fillRun(region.rows.start, rowBytes);
  for (uint64_t done = 1; done < rows; done *= 2) {
    uint64_t count = std::min(done, rows - done);
    queue.copyRows({region.rowAt(done, 0), pitch, pitch * count}, {region.rows.start, pitch, pitch * count},
                   {rowBytes, count});
  }
}

// One word that a stream writes or waits for.
struct WordOperation {
  Region word;
  uint32_t bytes;
  uint64_t value;
  std::optional<unsigned> condition;  // Of a wait.

  uint64_t read() const {
    Address address = word.rows.start;
    if (word.isHostMemory()) {
      return bytes == 4 ? std::atomic_ref(*pointerTo<uint32_t>(address)).load()
                        : std::atomic_ref(*pointerTo<uint64_t>(address)).load();
    }
    uint64_t found = 0;
    word.allocation->device.copyNow(addressOf(&found), address, bytes);
    return found;
  }

  bool satisfied() const {
    uint64_t found = read();
    switch (*condition) {
      case CU_STREAM_WAIT_VALUE_EQ: return found == value;
      case CU_STREAM_WAIT_VALUE_AND: return found & value;
      case CU_STREAM_WAIT_VALUE_NOR: return ~(found | value) & lowBits(8 * bytes);
      default: return signExtend(found - value, 8 * bytes) >= 0;
    }
  }
};

template <class Parameters>
WordOperation wordOperation(const Parameters& parameters, bool wide, Use use) {
  uint32_t bytes = wide ? 8 : 4;
  require(parameters.address % bytes == 0, "the address is misaligned");
  return {locate({parameters.address, bytes, bytes}, {bytes}, use, Pageable::Refused), bytes,
          wide ? parameters.value64 : parameters.value};
}

std::vector<WordOperation> wordOperationsOf(const MemoryOperations& batch) {
  std::vector<WordOperation> words;
  for (const CUstreamBatchMemOpParams& next : batch.operations) {
    switch (next.operation) {
      case CU_STREAM_MEM_OP_WAIT_VALUE_32:
      case CU_STREAM_MEM_OP_WAIT_VALUE_64:
        require(!(next.waitValue.flags & CU_STREAM_WAIT_VALUE_FLUSH), "remote writes cannot be flushed",
                CUDA_ERROR_NOT_SUPPORTED);
        requireFlags(next.waitValue.flags, CU_STREAM_WAIT_VALUE_NOR);
        words.push_back(wordOperation(next.waitValue, next.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64, Use::Read));
        words.back().condition = next.waitValue.flags;
        break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_32:
      case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        requireFlags(next.writeValue.flags, CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
        words.push_back(wordOperation(next.writeValue, next.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64, Use::Write));
        break;
      case CU_STREAM_MEM_OP_BARRIER:  // Every step of a stream ends in one.
        requireFlags(next.memoryBarrier.flags, CU_STREAM_MEMORY_BARRIER_TYPE_GPU);
        break;
      case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES: refuse(CUDA_ERROR_NOT_SUPPORTED, "remote writes cannot be flushed");
      default: refuse(CUDA_ERROR_INVALID_VALUE, "a memory operation is unknown");
    }
  }
  return words;
}

void pollUntilSatisfied(const WordOperation& wait, Context& context) {
  constexpr std::chrono::microseconds kLongestPause{200};
  std::chrono::microseconds pause{1};
  while (!context.failed() && processState() == CUDA_SUCCESS && !wait.satisfied()) {
    std::this_thread::sleep_for(pause);
    context.readStatus();  // The kernel that was to write the value may have trapped.
    pause = std::min(2 * pause, kLongestPause);
  }
}

auto fillerOf(Region region, const CUDA_MEMSET_NODE_PARAMS& shape, const Device& device) {
  require(&region.allocation->device == &device, "the memory belongs to another device");
  return [region = std::move(region), shape](runtime::Queue& queue) {
    fillRows(queue, region, narrowest(shape.value, shape.elementSize), shape.width * shape.elementSize, shape.height);
  };
}

}  // namespace

void checkFill(const Fill& fill) { regionOf(fill.shape); }

Stream::DeviceWork deviceWorkOf(const Fill& fill, const Device& device) {
  return fillerOf(regionOf(fill.shape).value(), fill.shape, device);
}

void queueWork(Stream& stream, const Fill& fill) {
  std::optional<Region> region = regionOf(fill.shape);
  if (!region) return;
  bool waits = fill.completion == Completion::Synchronous &&
               (region->hostCanTouch() || region->allocation->syncMemoryOperations ||
                (stream.context().flags & CU_CTX_SYNC_MEMOPS));
  stream.onDevice(fillerOf(std::move(*region), fill.shape, stream.context().device));
  if (waits) stream.context().synchronize({stream.tail()});
}

MemoryOperations batchOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters) {
  constexpr unsigned kMaxOperations = 256;
  requireFlags(parameters.flags, 0);
  require(parameters.count && parameters.count <= kMaxOperations, "a batch has from 1 to 256 operations");
  auto operations = requiredArray(parameters.paramArray, parameters.count);
  return {{operations.begin(), operations.end()}, parameters.ctx};
}

void checkMemoryOperations(const MemoryOperations& batch) { wordOperationsOf(batch); }

void queueWork(Stream& stream, const MemoryOperations& batch) {
  for (const WordOperation& operation : wordOperationsOf(batch)) {
    if (operation.condition) {
      stream.onHost([operation, &context = stream.context()] { pollUntilSatisfied(operation, context); });
    } else {
      CUDA_MEMCPY3D shape = linearCopy(CU_MEMORYTYPE_DEVICE, operation.word.rows.start, CU_MEMORYTYPE_HOST,
                                       addressOf(&operation.value), operation.bytes);
      queueWork(stream, Copy{shape, Completion::Asynchronous});
    }
  }
}

}  // namespace ferry::driver
