// Divides a product among blocks, and runs it.
#pragma once

#include <string>

#include "libraries/common/launch.h"
#include "libraries/common/products/arguments.h"

namespace ferry::libraries {

// What a product's inputs are, and how they are multiplied.
struct Arithmetic {
  const char *name, *input;  // As in the kernels' names.
  int inputBytes, sumBytes;

  bool operator==(const Arithmetic& other) const { return std::string_view(name) == other.name; }
  int chunkLength() const { return kChunkBytes / inputBytes; }
  // An alpha or a beta.
  Scalar factor(int value) const;
};

constexpr Arithmetic kF16{"f16", "f16", 2, 4}, kBf16{"bf16", "bf16", 2, 4}, kTf32{"tf32", "f32", 4, 4};
constexpr Arithmetic kF32{"f32", "f32", 4, 4}, kF64{"f64", "f64", 8, 8}, kI8{"i8", "i8", 1, 4};

// For f32 inputs that may be rounded: tf32, if that is faster on the current device.
Arithmetic fastestForF32();

struct Extents {
  Size m, n, k, batches;
};

// Refuses extents that the kernels cannot index.
void requireIndexable(const Extents& extents);

// Whether neighbours are contiguous, `length` at a time, in runs that are aligned to a chunk. They run along the
// columns.
bool isInRuns(const Matrix& matrix, Size columns, int length, int elementBytes);

// Where a call runs, and the memory that its caller has lent it.
struct Workplace {
  CUstream stream;
  Address workspace;
  size_t workspaceBytes;
};

class Schedule {
 public:
  // For `blocks` blocks in each batch. If the device would have fewer than `blocksPerMultiprocessor`, k is split too.
  Schedule(Arithmetic arithmetic, const Extents& extents, Size blocks, int blocksPerMultiprocessor);
  static Schedule inTiles(Arithmetic arithmetic, const Extents& extents, bool hasLargeTile, bool maySplit = true);

  // The arithmetic and the tile, as in the kernels' names.
  std::string variant() const;
  size_t scratchBytes() const;
  // Enough for any product of plain matrices, on the current device.
  static size_t mostScratchBytes();

  // `product` is the kernel's argument, or a part of it. This fills in its extents, and may change the rest.
  void run(CUkernel kernel, const void* argument, Product& product, const Workplace& workplace) const;

 private:
  struct Pass {
    Size blocks, splits;
    unsigned sharedBytes;
  };

  void launch(CUkernel kernel, const void* argument, Product& product, Pass pass, CUstream stream) const;

  Arithmetic arithmetic_;
  Extents extents_;
  Size blocks_, splits_, depthPerSplit_;
  const char* tile_ = "";
  unsigned sharedBytes_ = 0;
};

// One of common/kernels/products.cu.
CUkernel productKernel(const std::string& name);

}  // namespace ferry::libraries
