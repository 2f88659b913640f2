// Device memory that lasts as long as a plan or a handle does.
#pragma once

#include <memory>
#include <vector>

#include "libraries/common/calls.h"
#include "libraries/common/operands.h"

namespace ferry::libraries {

class DeviceBuffer {
 public:
  DeviceBuffer() = default;

  explicit DeviceBuffer(size_t bytes) {
    CUdeviceptr address = 0;
    if (bytes) check(cuMemAlloc(&address, bytes));
    memory_.reset(reinterpret_cast<void*>(address));
  }

  // Any stream may read the values once this returns.
  template <class T>
  explicit DeviceBuffer(const std::vector<T>& values) : DeviceBuffer(values.size() * sizeof(T)) {
    if (values.empty()) return;
    check(cuMemcpyHtoD(address(), values.data(), values.size() * sizeof(T)));
    check(cuStreamSynchronize(nullptr));
  }

  Address address() const { return reinterpret_cast<Address>(memory_.get()); }

 private:
  struct Free {
    void operator()(void* memory) const { cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); }
  };

  std::unique_ptr<void, Free> memory_;
};

}  // namespace ferry::libraries
