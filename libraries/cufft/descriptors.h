// Arrays that lie across several devices. A program may also fill in a descriptor itself, around memory of its own.
#pragma once

#include <span>

#include "libraries/common/devices.h"
#include "libraries/cufft/distribution.h"

namespace ferry::cufft {

cudaLibXtDesc* allocateDescriptor(std::span<const Device> devices, const Distribution& distribution,
                                  cufftXtSubFormat format);
void freeDescriptor(cudaLibXtDesc* descriptor);

// A descriptor's memory, checked to hold an array in this order.
class Parts {
 public:
  Parts(const cudaLibXtDesc& descriptor, std::span<const Device> devices, const Order& order);

  // The whole array is in the natural order, on the host or on any device.
  void gatherTo(Address whole) const;
  void scatterFrom(Address whole) const;

 private:
  struct Part {
    Address address;
    Order::Range range;
  };

  Order order_;
  std::vector<Part> parts_;
};

}  // namespace ferry::cufft
