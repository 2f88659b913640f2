// A batch of sequences, as the caller lays it out and as a recurrent network packs it (see RnnOrder).
#pragma once

#include <vector>

#include "libraries/cudnn/layers/matrices.h"

namespace ferry::cudnn::layers {

struct RnnData {
  Type type;
  cudnnRNNDataLayout_t layout;
  int steps, width;
  std::vector<int> lengths;  // Empty until it is set.
  unsigned long long fillBits;
};

class PackedOrder {
 public:
  // The tables take room in the workspace.
  PackedOrder(const RnnData& data, Arena& workspace);

  // Before any of the calls that launch kernels.
  void uploadTables(const Handle& handle) const;

  int slots() const { return static_cast<int>(order_.slots); }
  int steps() const { return steps_; }  // Of the longest sequence.
  Size rows() const { return firstRows_.back(); }
  Size rowsIn(int step) const { return firstRows_[step + 1] - firstRows_[step]; }
  Matrix rowsOf(const Matrix& packed, int step) const { return packed.rowsFrom(firstRows_[step], rowsIn(step)); }
  const RnnOrder& onDevice() const { return order_; }

  void pack(const Handle& handle, const RnnData& data, Address outer, const Matrix& packed) const;
  void unpack(const Handle& handle, const Matrix& packed, const RnnData& data, Address outer,
              unsigned long long fillBits) const;

 private:
  void move(const Handle& handle, const RnnData& data, RnnPacking packing) const;

  std::vector<int> sequences_, firstRows_;
  int steps_;
  RnnOrder order_;
};

}  // namespace ferry::cudnn::layers
