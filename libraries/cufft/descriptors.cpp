#include "libraries/cufft/descriptors.h"

#include <map>
#include <mutex>

#include "libraries/common/device_buffer.h"
#include "libraries/cufft/entry.h"

namespace ferry::cufft {
namespace {

struct Allocation {
  cudaLibXtDesc descriptor{};
  cudaXtDesc parts{};
  std::vector<DeviceBuffer> memory;
  CUcontext context = nullptr;  // To free them in, since the thread may have none.
};

struct Allocations {
  std::mutex mutex;
  std::map<const cudaLibXtDesc*, std::unique_ptr<Allocation>> byDescriptor;
};

Allocations& allocations() {
  static auto& all = *new Allocations;  // Never destroyed: calls arrive during exit too.
  return all;
}

std::unique_ptr<Allocation> takeAllocation(const cudaLibXtDesc* descriptor) {
  std::lock_guard lock(allocations().mutex);
  auto found = allocations().byDescriptor.extract(descriptor);
  require(!found.empty());
  return std::move(found.mapped());
}

}  // namespace

cudaLibXtDesc* allocateDescriptor(std::span<const Device> devices, const Distribution& distribution,
                                  cufftXtSubFormat format) {
  auto allocation = std::make_unique<Allocation>();
  auto& [descriptor, parts, memory, context] = *allocation;
  descriptor = {.descriptor = &parts, .library = LIB_FORMAT_CUFFT, .subFormat = format};
  context = devices.front().context;
  for (const Device& device : devices) {
    const ContextScope scope(device.context);
    const int i = parts.nGPUs++;
    parts.GPUs[i] = device.number;
    parts.size[i] = distribution.bytesOn(i, format);
    parts.data[i] = reinterpret_cast<void*>(memory.emplace_back(parts.size[i]).address());
  }
  std::lock_guard lock(allocations().mutex);
  allocations().byDescriptor[&descriptor] = std::move(allocation);
  return &descriptor;
}

void freeDescriptor(cudaLibXtDesc* descriptor) {
  if (!descriptor) return;
  const std::unique_ptr<Allocation> allocation = takeAllocation(descriptor);
  const ContextScope scope(allocation->context);
  allocation->memory.clear();
}

Parts::Parts(const cudaLibXtDesc& descriptor, std::span<const Device> devices, const Order& order) : order_(order) {
  const cudaXtDesc& parts = given(descriptor.descriptor);
  require(parts.nGPUs == std::ssize(devices));
  for (int i = 0; i < parts.nGPUs; ++i) {
    const Order::Range range = order.rangeOf(i, parts.nGPUs);
    require(parts.size[i] >= static_cast<size_t>(order.rows) * range.bytes && (parts.data[i] || range.bytes == 0));
    parts_.push_back({reinterpret_cast<Address>(parts.data[i]), range});
  }
}

void Parts::gatherTo(Address whole) const {
  for (const auto& [address, range] : parts_)
    copyRuns({address, range.bytes}, {whole + range.offset, order_.rowBytes()}, range.bytes,
             static_cast<size_t>(order_.rows));
}

void Parts::scatterFrom(Address whole) const {
  for (const auto& [address, range] : parts_)
    copyRuns({whole + range.offset, order_.rowBytes()}, {address, range.bytes}, range.bytes,
             static_cast<size_t>(order_.rows));
}

}  // namespace ferry::cufft
