#include "driver/memory/staging.h"

namespace ferry::driver {
namespace {

class StagingBuffer final : public PlainAllocation {
 public:
  StagingBuffer(Device& device, uint64_t bytes)
      : PlainAllocation(std::make_unique<Buffer>(device, MemoryKind::Host, bytes), nullptr) {
    device.bytesStaged += bytes;
  }
  ~StagingBuffer() override { device.bytesStaged -= bytes; }
};

}  // namespace

std::shared_ptr<Allocation> tryStagingBuffer(Context& context, uint64_t bytes) try {
  constexpr uint64_t kBudgetBytes = 64 << 20;
  Device& device = context.device;
  if (device.bytesStaged >= kBudgetBytes) context.releaseFinished();
  return device.bytesStaged < kBudgetBytes ? std::make_shared<StagingBuffer>(device, bytes) : nullptr;
} catch (const Error& error) {
  if (error.failure() != Failure::OutOfMemory) throw;
  return nullptr;
}

}  // namespace ferry::driver
