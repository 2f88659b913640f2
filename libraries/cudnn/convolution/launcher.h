// Runs the kernels of one convolution, and hands out its workspace.
#pragma once

#include <list>

#include "libraries/common/products/schedule.h"
#include "libraries/cudnn/convolution/images.h"

namespace ferry::cudnn::convolution {

class Launcher {
 public:
  // With no workplace it runs nothing, and only finds how much workspace that would take.
  Launcher(Arithmetic arithmetic, std::optional<Workplace> workplace);

  Arithmetic arithmetic() const { return arithmetic_; }
  size_t mostBytes() const { return mostBytes_; }

  // A copy of `area` pixels of each image, from `origin` on, with zeros around the source. It has no gaps, and its
  // channels are contiguous and padded to a multiple of `length`.
  Images pack(const Images& source, Point origin, Point area, int length);

  // What is taken from the workspace after `mark()` is given back by `release`.
  size_t mark() const { return usedBytes_; }
  void release(size_t mark) { usedBytes_ = mark; }

  void run(const std::string& kernel, const Schedule& schedule, WindowProduct arguments);

 private:
  Address take(size_t bytes);

  Arithmetic arithmetic_;
  std::optional<Workplace> workplace_;
  size_t usedBytes_ = 0, mostBytes_ = 0;
  std::list<Scratch> allocations_;  // For what the workspace has no room for.
};

}  // namespace ferry::cudnn::convolution
