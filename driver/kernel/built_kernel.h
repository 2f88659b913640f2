// One variant of a kernel, built for a device: from the cache, on the calling thread, or in the background.
//
// A launch needs only the kernel's layout, which is known once the PTX has been translated. By then every fault of the
// kernel's own has been found. Code generation, which takes most of the time, can go on behind the launch while the
// program reaches its next kernels, and so uses all cores.
#pragma once

#include <future>

#include "driver/kernel/module.h"
#include "driver/stream/sync_point.h"

namespace ferry::driver {

// Whether a failure was the machine's and not the kernel's, so that it is worth trying again.
bool mayPass(const Outcome& outcome);

class BuiltKernel {
 public:
  // Returns once the layout is known. Unless `mayFinishLater`, the code is then ready too.
  static std::shared_ptr<const BuiltKernel> make(const std::shared_ptr<Module>& module, const abi::KernelFacts& facts,
                                                 const abi::Variant& variant, bool mayFinishLater);

  // What a launch must wait for; null if the build has ended.
  std::shared_ptr<SyncPoint> pending() const { return end_ && !end_->knownToHaveFinished() ? end_ : nullptr; }
  // Waits for the build to end, and throws if it failed.
  runtime::Kernel& native() const { return *native_.get(); }

  abi::KernelLayout layout;
  abi::Variant variant;

 private:
  std::shared_future<std::unique_ptr<runtime::Kernel>> native_;
  std::shared_ptr<SyncPoint> end_;
};

}  // namespace ferry::driver
