#include "libraries/cudnn/layers/rnn_passes.h"

#include <algorithm>

#include "libraries/cudnn/layers/elements.h"

namespace ferry::cudnn::layers {

RnnRun::RnnRun(const Handle& handle, const Rnn& rnn, const RnnData& xData, bool isTraining, Address workspace,
               Address reserve)
    : handle_(handle),
      rnn_(rnn),
      xData_(xData),
      isTraining_(isTraining),
      workspace_(workspace),
      reserve_(reserve),
      order_(xData, workspace_) {
  require(xData.type == rnn.type && xData.width == rnn.inputSize);
  const Size rows = order_.rows(), slots = order_.slots(), widest = std::max(rnn.widthBefore(0), rnn.widthBefore(1));
  checkedCount(rows * checkedCount(std::max(rnn.gateWidth(), widest)));
  h_ = takeMatrix(workspace_, rnn.type, slots, rnn.outputSize);
  if (rnn.cell == CUDNN_LSTM) c_ = takeMatrix(workspace_, wideType(rnn.type), slots, rnn.hiddenSize);
  stateProducts_ = takeMatrix(workspace_, wideType(rnn.type), slots, rnn.gateWidth());
  if (rnn.isProjected()) unprojectedGradients_ = takeMatrix(workspace_, rnn.type, slots, rnn.hiddenSize);
  for (Address& buffer : buffers_) buffer = workspace_.take(rows, widest, bytesOf(rnn.type));

  for (int layer = 0; layer <= rnn.layers; ++layer) {
    const Size width = rnn.widthBefore(layer);
    layerInputs_.push_back(isTraining && layer < rnn.layers ? takeMatrix(reserve_, rnn.type, rows, width)
                                                            : Matrix{buffers_[layer % 2], rnn.type, rows, width});
  }
  if (isTraining) {
    for (int pass = 0; pass < rnn.passes(); ++pass) records_.push_back(takeRecord(reserve_));
    dropoutKeys_ = reserve_.take(1, rnn.layers, sizeof(RandomWord));
  } else {
    records_.assign(rnn.passes(), takeRecord(workspace_));
  }
}

RnnRun::Record RnnRun::takeRecord(Arena& arena) const {
  const Type type = rnn_.type, wide = wideType(type);
  const auto takeIf = [&](bool isNeeded, Type elements, Size columns) {
    return isNeeded ? takeMatrix(arena, elements, order_.rows(), columns) : Matrix{};
  };
  const bool isGru = rnn_.cell == CUDNN_GRU;
  Record record{.gates = takeIf(true, wide, rnn_.gateWidth()),
                .oldH = takeIf(isTraining_, type, rnn_.outputSize),
                .memory = takeIf(isTraining_ && rnn_.gates() > 1, wide, rnn_.hiddenSize),
                .inputGradients = takeIf(isTraining_, type, rnn_.gateWidth()),
                .recurrentGradients = takeIf(isTraining_ && isGru, type, rnn_.gateWidth()),
                .unprojected = takeIf(rnn_.isProjected(), type, rnn_.hiddenSize),
                .projectedGradients = takeIf(isTraining_ && rnn_.isProjected(), type, rnn_.outputSize)};
  if (!isGru) record.recurrentGradients = record.inputGradients;
  return record;
}

bool RnnRun::hasDropout() const { return isTraining_ && rnn_.dropout && rnn_.dropout->rate > 0; }

// In place, on what enters a layer or on its gradient.
void RnnRun::dropOut(int layer, const Matrix& rows) const {
  applyDropout(handle_, *rnn_.dropout, dropoutKeys_ + layer * sizeof(RandomWord), rows.tensor(), rows.address,
               rows.tensor(), rows.address);
}

void RnnRun::moveStates(int pass, OuterStates outer, bool isStoring) const {
  const Size slots = order_.slots();
  const auto ofPass = [&](Address all, Size width) {
    return Matrix{all, rnn_.type, rnn_.passes() * slots, width}.rowsFrom(pass * slots, slots).address;
  };
  const RnnStates states{order_.onDevice(),
                         h_.address,
                         c_.address,
                         ofPass(outer.h, rnn_.outputSize),
                         ofPass(outer.c, rnn_.hiddenSize),
                         checkedCount(rnn_.outputSize),
                         checkedCount(rnn_.hiddenSize),
                         isStoring};
  launchThreads(handle_, kernelName("moveStates", rnn_.type), slots * rnn_.hiddenSize, &states);
}

// A sequence that is not running keeps its state, so in reverse each starts at its own end.
int RnnRun::stepOf(int pass, int turn) const { return pass % rnn_.directions() ? order_.steps() - 1 - turn : turn; }

Matrix RnnRun::columnsOf(int pass, const Matrix& bothDirections) const {
  return bothDirections.columnsFrom(Size{pass % rnn_.directions()} * rnn_.outputSize, rnn_.outputSize);
}

// `input` has the rows of all steps, and `output` those of this one.
void RnnRun::runCell(const char* kernel, const Record& record, const RnnWeights& weights, int step, const Matrix& input,
                     const Matrix& output) const {
  const auto atStep = [&](const Matrix& matrix) { return order_.rowsOf(matrix, step).address; };
  const RnnCell cell{.mode = rnn_.cell,
                     .rows = checkedCount(output.rows),
                     .hiddenSize = checkedCount(rnn_.hiddenSize),
                     .outputSize = checkedCount(rnn_.outputSize),
                     .gates = atStep(record.gates),
                     .recurrent = stateProducts_.address,
                     .inputBias = weights.inputBias.address,
                     .recurrentBias = weights.recurrentBias.address,
                     .skippedInput = weights.input ? 0 : atStep(input),
                     .h = h_.address,
                     .c = c_.address,
                     .output = output.address,
                     .outputStride = output.rowStride,
                     .oldH = atStep(record.oldH),
                     .memory = atStep(record.memory),
                     .inputGradients = atStep(record.inputGradients),
                     .recurrentGradients = atStep(record.recurrentGradients),
                     .clip = rnn_.clipMode == CUDNN_RNN_CLIP_MINMAX ? rnn_.clip : Clamp{}};
  launchThreads(handle_, kernelName(kernel, rnn_.type), output.rows * rnn_.hiddenSize, &cell);
}

void RnnRun::forwardPass(int pass, const RnnWeights& weights) const {
  const Record& record = records_[pass];
  const int layer = pass / rnn_.directions();
  const Matrix x = layerInputs_[layer], y = columnsOf(pass, layerInputs_[layer + 1]);
  if (weights.input) multiply(handle_, x, weights.input.transposed(), record.gates);
  for (int turn = 0; turn < order_.steps(); ++turn) {
    const int step = stepOf(pass, turn);
    const Matrix h = h_.rowsFrom(0, order_.rowsIn(step));
    const Matrix output = order_.rowsOf(weights.projection ? record.unprojected : y, step);
    multiply(handle_, h, weights.recurrent.transposed(), stateProducts_.rowsFrom(0, h.rows));
    runCell("cellForward", record, weights, step, x, output);
    if (weights.projection) multiply(handle_, output, weights.projection.transposed(), h);
  }
  if (weights.projection) multiply(handle_, record.unprojected, weights.projection.transposed(), y);
}

void RnnRun::forward(Address weights, Address x, const RnnData& yData, Address y, OuterStates first,
                     OuterStates last) const {
  order_.uploadTables(handle_);
  order_.pack(handle_, xData_, x, layerInputs_.front());
  for (int layer = 0, pass = 0; layer < rnn_.layers; ++layer) {
    if (layer > 0 && hasDropout()) {
      drawMask(handle_, *rnn_.dropout, dropoutKeys_ + layer * sizeof(RandomWord));
      dropOut(layer, layerInputs_[layer]);
    }
    for (int direction = 0; direction < rnn_.directions(); ++direction, ++pass) {
      moveStates(pass, first, false);
      forwardPass(pass, rnn_.weightsOf(pass, weights));
      moveStates(pass, last, true);
    }
  }
  order_.unpack(handle_, layerInputs_.back(), yData, y, yData.fillBits);
}

// h_ and c_ hold gradients here. The pass adds to dx.
void RnnRun::backwardPass(int pass, const RnnWeights& weights, const Matrix& dy, const Matrix& dx) const {
  const Record& record = records_[pass];
  for (int turn = order_.steps() - 1; turn >= 0; --turn) {
    const int step = stepOf(pass, turn);
    const Matrix dh = h_.rowsFrom(0, order_.rowsIn(step));
    Matrix output = order_.rowsOf(dy, step);
    if (weights.projection) {
      const Matrix sum = order_.rowsOf(record.projectedGradients, step);
      const Tensor sumTensor = sum.tensor(), outputTensor = output.tensor();
      runMap(handle_, {Map::Add, sum.address, output.address, dh.address}, {&sumTensor, &outputTensor, &sumTensor});
      output = unprojectedGradients_.rowsFrom(0, dh.rows);
      multiply(handle_, sum, weights.projection, output);
    }
    runCell("cellBackward", record, weights, step, dx, output);
    multiply(handle_, order_.rowsOf(record.recurrentGradients, step), weights.recurrent, dh,
             rnn_.cell == CUDNN_GRU ? Write::Add : Write::Set);
  }
  if (weights.input) multiply(handle_, record.inputGradients, weights.input, dx, Write::Add);
}

void RnnRun::backwardData(Address weights, const RnnData& yData, Address dy, Address dx, OuterStates last,
                          OuterStates first) const {
  const auto gradientBefore = [&](int layer) {
    return Matrix{buffers_[layer % 2], rnn_.type, order_.rows(), rnn_.widthBefore(layer)};
  };
  order_.uploadTables(handle_);
  order_.pack(handle_, yData, dy, gradientBefore(rnn_.layers));
  for (int layer = rnn_.layers - 1; layer >= 0; --layer) {
    clear(handle_, gradientBefore(layer));
    for (int pass = layer * rnn_.directions(); pass < (layer + 1) * rnn_.directions(); ++pass) {
      moveStates(pass, last, false);
      backwardPass(pass, rnn_.weightsOf(pass, weights), columnsOf(pass, gradientBefore(layer + 1)),
                   gradientBefore(layer));
      moveStates(pass, first, true);
    }
    if (layer > 0 && hasDropout()) dropOut(layer, gradientBefore(layer));
  }
  order_.unpack(handle_, gradientBefore(0), xData_, dx, 0);
}

void RnnRun::backwardWeights(Address gradients, Write write) const {
  for (int pass = 0; pass < rnn_.passes(); ++pass) {
    const Record& record = records_[pass];
    const RnnWeights weights = rnn_.weightsOf(pass, gradients);
    const auto ofMatrix = [&](const Matrix& matrix, const Matrix& productGradients, const Matrix& factors) {
      if (matrix) multiply(handle_, productGradients.transposed(), factors, matrix, write);
    };
    ofMatrix(weights.input, record.inputGradients, layerInputs_[pass / rnn_.directions()]);
    ofMatrix(weights.recurrent, record.recurrentGradients, record.oldH);
    ofMatrix(weights.projection, record.projectedGradients, record.unprojected);
    if (weights.inputBias) sumRows(handle_, record.inputGradients, weights.inputBias, write);
    if (weights.recurrentBias) sumRows(handle_, record.recurrentGradients, weights.recurrentBias, write);
  }
}

}  // namespace ferry::cudnn::layers
