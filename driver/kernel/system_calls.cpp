#include "driver/kernel/system_calls.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "abi/system_calls.h"
#include "driver/kernel/record_text.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

constexpr size_t kLeastOutputBytes = 64 << 10, kMostOutputBytes = 1 << 30;

// The ring of a FerryOutput, which kernels may be writing to.
class OutputRing {
 public:
  struct Record {
    uint64_t place;
    uint32_t bytes;
    uint32_t kind;
  };

  explicit OutputRing(FerryOutput& header) : start_(reinterpret_cast<char*>(&header + 1)), size_(header.mask + 1ul) {}

  uint64_t size() const { return size_; }

  // The records that are complete, oldest first.
  std::vector<Record> records() const {
    std::vector<Record> found;
    for (uint64_t offset = 0; offset < size_; offset += kFerryRecordAlignment) {
      uint64_t place = word(offset).load(std::memory_order_acquire) ^ FERRY_RECORD_STAMP;
      if ((place & (size_ - 1)) != offset || place >> kPlaceBits) continue;
      uint64_t second = word(offset + sizeof place).load();
      auto bytes = static_cast<uint32_t>(std::clamp<uint64_t>(second & UINT32_MAX, kFerryRecordHeaderBytes, size_));
      found.push_back({place, bytes, static_cast<uint32_t>(second >> 32)});
    }
    std::ranges::sort(found, {}, &Record::place);
    return found;
  }

  // Gives what follows the record's header, and unmarks it.
  std::string take(const Record& record) {
    std::string contents;
    for (uint64_t i = kFerryRecordHeaderBytes; i < record.bytes; ++i)
      contents += start_[(record.place + i) & (size_ - 1)];
    word(record.place).store(0);
    return contents;
  }

 private:
  static constexpr unsigned kPlaceBits = 48;

  std::atomic_ref<uint64_t> word(uint64_t place) const {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(start_ + (place & (size_ - 1))));
  }

  char* start_;
  uint64_t size_;
};

void writeAndFlush(std::FILE* file, const std::string& text) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
}

}  // namespace

Address SystemCalls::output(size_t bytes) {
  std::lock_guard lock(makingOutput_);
  if (!hasOutput_) {
    size_t ringBytes = std::bit_ceil(std::clamp(bytes, kLeastOutputBytes, kMostOutputBytes));
    counter_.emplace(device_, MemoryKind::Device, sizeof(uint64_t));
    device_.zeroNow(counter_->start, counter_->bytes);
    output_.emplace(device_, MemoryKind::Host, sizeof(FerryOutput) + ringBytes);
    std::fill_n(pointerTo<char>(output_->start), output_->bytes, 0);
    *pointerTo<FerryOutput>(output_->start) = {counter_->start, static_cast<unsigned>(ringBytes - 1)};
    hasOutput_ = true;
  }
  return output_->start;
}

Address SystemCalls::heap(size_t bytes) {
  std::lock_guard lock(makingHeap_);
  if (!hasHeap_) {
    uint64_t granules = std::min(bytes, device_.info().memoryBytes) / kFerryGranuleBytes + 1;
    heap_.emplace(device_, MemoryKind::Device, granules * kFerryGranuleBytes, nullptr);
    heapState_.emplace(device_, MemoryKind::Device,
                       sizeof(FerryHeap) + divideRoundingUp(granules, 64) * sizeof(uint64_t));
    FerryHeap header{heap_->start(), granules};
    device_.zeroNow(heapState_->start, heapState_->bytes);
    device_.copyNow(heapState_->start, addressOf(&header), sizeof header);
    hasHeap_ = true;
  }
  return heapState_->start;
}

void SystemCalls::checkChangeable(CUlimit which) const {
  require(which != CU_LIMIT_PRINTF_FIFO_SIZE || !hasOutput_, "a kernel that prints has already been launched");
  require(which != CU_LIMIT_MALLOC_HEAP_SIZE || !hasHeap_, "a kernel that allocates has already been launched");
}

void SystemCalls::flush() {
  if (!hasOutput_) return;
  std::lock_guard lock(flushMutex_);
  FerryOutput& header = *pointerTo<FerryOutput>(output_->start);
  if (!std::atomic_ref(header.written).exchange(0)) return;

  // A running thread may finish one record behind a scan and its next one ahead of it. To keep them in order, the
  // first scan only says how far to go.
  OutputRing ring(header);
  std::vector<OutputRing::Record> seen = ring.records();
  if (seen.empty()) return;
  uint64_t end = seen.back().place + seen.back().bytes;
  std::string printed, assertions;
  for (const OutputRing::Record& record : ring.records()) {
    if (record.place >= end) break;
    std::string contents = ring.take(record);
    if (end - record.place > ring.size()) continue;  // A later record has overwritten part of it.
    if (record.kind == kFerryAssertRecord) {
      assertions += assertionText(contents);
    } else {
      printed += printedText(contents);
    }
  }
  writeAndFlush(stdout, printed);
  writeAndFlush(stderr, assertions);
  if (end > flushedEnd_ + ring.size()) {
    log(LogLevel::Warning, "the oldest of what kernels printed was lost; raise CU_LIMIT_PRINTF_FIFO_SIZE");
  }
  flushedEnd_ = std::max(flushedEnd_, end);
}

}  // namespace ferry::driver
