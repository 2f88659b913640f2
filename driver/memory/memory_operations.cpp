#include "driver/memory/memory_operations.h"

#include <chrono>
#include <thread>

#include "driver/memory/copy.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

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

}  // namespace

MemoryOperations batchOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters) {
  constexpr unsigned kMaxOperations = 256;
  requireFlags(parameters.flags, 0);
  require(parameters.count && parameters.count <= kMaxOperations, "a batch has from 1 to 256 operations");
  auto operations = requiredArray(parameters.paramArray, parameters.count);
  return {{operations.begin(), operations.end()}, parameters.ctx};
}

void check(const MemoryOperations& batch) { wordOperationsOf(batch); }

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
