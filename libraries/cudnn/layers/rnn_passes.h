// Runs a recurrent network. A pass multiplies all of its input at once; each step is then a product with the state, and
// the cell's kernel.
#pragma once

#include "libraries/cudnn/layers/rnn_network.h"
#include "libraries/cudnn/layers/rnn_sequences.h"

namespace ferry::cudnn::layers {

// The caller's states, or their gradients, for all passes. Any may be absent.
struct OuterStates {
  Address h, c;
};

class RnnRun {
 public:
  // With no memory, it only measures what is needed.
  RnnRun(const Handle& handle, const Rnn& rnn, const RnnData& xData, bool isTraining, Address workspace = 0,
         Address reserve = 0);

  const Arena& workspace() const { return workspace_; }
  const Arena& reserve() const { return reserve_; }
  const ProductScratch& scratch() const { return scratch_; }

  void forward(Address weights, Address x, const RnnData& yData, Address y, OuterStates first, OuterStates last) const;
  // This leaves the gradients of the products in the reserve, and backwardWeights() reads nothing else.
  void backwardData(Address weights, const RnnData& yData, Address dy, Address dx, OuterStates last,
                    OuterStates first) const;
  void backwardWeights(Address gradients, Write write) const;

 private:
  // What a pass keeps for each packed row; RnnCell has the meanings. In inference all passes share one.
  struct Record {
    Matrix gates, oldH, memory, inputGradients, recurrentGradients;
    Matrix unprojected, projectedGradients;
  };

  Record takeRecord(Arena& arena) const;
  bool hasDropout() const;
  void dropOut(int layer, const Matrix& rows) const;
  void moveStates(int pass, OuterStates outer, bool isStoring) const;
  // The step that a pass takes in a given turn.
  int stepOf(int pass, int turn) const;
  Matrix columnsOf(int pass, const Matrix& bothDirections) const;
  void runCell(const char* kernel, const Record& record, const RnnWeights& weights, int step, const Matrix& input,
               const Matrix& output) const;
  void forwardPass(int pass, const RnnWeights& weights) const;
  void backwardPass(int pass, const RnnWeights& weights, const Matrix& dy, const Matrix& dx) const;

  const Handle& handle_;
  const Rnn& rnn_;
  const RnnData& xData_;
  bool isTraining_;
  Arena workspace_, reserve_;
  PackedOrder order_;
  ProductScratch scratch_{workspace_};
  Matrix h_, c_, stateProducts_, unprojectedGradients_;  // With a row for each slot.
  // Layers take turns with these, for whatever the reserve does not keep.
  std::array<Address, 2> buffers_;
  std::vector<Matrix> layerInputs_;  // And then the last layer's output.
  std::vector<Record> records_;
  Address dropoutKeys_ = 0;
};

}  // namespace ferry::cudnn::layers
