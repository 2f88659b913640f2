// What a recurrent network does between its matrix products.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

template <class T>
FERRY_DEVICE void packRows(const RnnPacking& packing) {
  unsigned index = threadNumber();
  const unsigned column = takeCoordinate(index, packing.width), slot = takeCoordinate(index, packing.order.slots);
  const unsigned step = index;
  if (step >= packing.order.steps) return;
  const unsigned* firstRows = arrayAt<unsigned>(packing.order.firstRows);
  const Size row = firstRows[step] + slot, sequence = arrayAt<int>(packing.order.sequences)[slot];
  const bool isPadding = row >= firstRows[step + 1], isOuterPadded = packing.stepStride != 0;
  const Size outerRow = isOuterPadded ? step * packing.stepStride + sequence * packing.sequenceStride : row;
  T* packed = arrayAt<T>(packing.packed) + row * packing.width + column;
  T* outer = arrayAt<T>(packing.outer) + outerRow * packing.width + column;
  if (!isPadding) {
    *(packing.isUnpacking ? outer : packed) = *(packing.isUnpacking ? packed : outer);
  } else if (packing.isUnpacking && isOuterPadded) {
    *outer = fromBits<T>(packing.fillBits);
  }
}

template <class T>
FERRY_DEVICE void moveStates(const RnnStates& states) {
  unsigned slot = threadNumber();
  const unsigned unit = takeCoordinate(slot, states.hiddenSize);
  if (slot >= states.order.slots) return;
  const Size sequence = arrayAt<int>(states.order.sequences)[slot];
  const auto move = [&]<class Inner>(Inner, Address inner, Address outer, Size width) {
    if (!inner || unit >= width) return;
    if (!states.isStoring)
      return store<Inner>(inner, slot * width + unit, loadOrZero<T>(outer, sequence * width + unit));
    if (outer) store<T>(outer, sequence * width + unit, load<Inner>(inner, slot * width + unit));
  };
  move(T{}, states.h, states.outerH, states.outputSize);
  move(Wide<T>{}, states.c, states.outerC, states.hiddenSize);
}

// The hidden unit that a thread computes. An LSTM's gates are input, forget, candidate and output; a GRU's are reset,
// update and candidate.
template <class T, class W = Wide<T>>
struct Unit {
  FERRY_DEVICE explicit Unit(const RnnCell& cell)
      : cell(cell),
        index(threadNumber()),
        row(threadNumber() / cell.hiddenSize),
        column(threadNumber() % cell.hiddenSize),
        gates(cell.mode == CUDNN_LSTM  ? 4
              : cell.mode == CUDNN_GRU ? 3
                                       : 1) {}

  FERRY_DEVICE Size inRow(int gate) const { return Size{gate} * cell.hiddenSize + column; }
  FERRY_DEVICE Size at(int gate) const { return row * gates * cell.hiddenSize + inRow(gate); }
  FERRY_DEVICE Size outputAt() const { return row * cell.outputStride + column; }
  FERRY_DEVICE W& gate(int gate) const { return arrayAt<W>(cell.gates)[at(gate)]; }
  FERRY_DEVICE bool isProjected() const { return cell.outputSize < cell.hiddenSize; }

  FERRY_DEVICE W fromInput(int number) const {
    const W product = cell.skippedInput ? load<T>(cell.skippedInput, index) : gate(number);
    return product + loadOrZero<T>(cell.inputBias, inRow(number));
  }
  FERRY_DEVICE W fromState(int number) const {
    return load<W>(cell.recurrent, at(number)) + loadOrZero<T>(cell.recurrentBias, inRow(number));
  }
  FERRY_DEVICE W sum(int number) const { return fromInput(number) + fromState(number); }

  FERRY_DEVICE void remember(W value) const {
    if (cell.memory) store<W>(cell.memory, index, value);
  }

  // Returns the gradient by the input's product.
  FERRY_DEVICE W setGradient(int number, W gradient, W recurrentFactor = 1) const {
    store<T>(cell.inputGradients, at(number), gradient);
    if (cell.mode == CUDNN_GRU) store<T>(cell.recurrentGradients, at(number), gradient * recurrentFactor);
    return gradient;
  }

  const RnnCell& cell;
  Size index, row, column;
  int gates;
};

template <class T, class W = Wide<T>>
FERRY_DEVICE W stepLstm(const Unit<T>& unit) {
  const W input = sigmoid(unit.sum(0)), forget = sigmoid(unit.sum(1)), candidate = hyperbolicTangent(unit.sum(2));
  const W output = sigmoid(unit.sum(3));
  unit.gate(0) = input, unit.gate(1) = forget, unit.gate(2) = candidate, unit.gate(3) = output;
  W& c = arrayAt<W>(unit.cell.c)[unit.index];
  unit.remember(c);
  c = forget * clamped(c, unit.cell.clip) + input * candidate;  // NVIDIA's library clips it where it is read.
  return output * hyperbolicTangent(clamped(c, unit.cell.clip));
}

template <class T, class W = Wide<T>>
FERRY_DEVICE W stepGru(const Unit<T>& unit) {
  const W reset = sigmoid(unit.sum(0)), update = sigmoid(unit.sum(1)), state = unit.fromState(2);
  const W candidate = hyperbolicTangent(unit.fromInput(2) + reset * state);
  unit.gate(0) = reset, unit.gate(1) = update, unit.gate(2) = candidate;
  unit.remember(state);
  return (1 - update) * candidate + update * load<T>(unit.cell.h, unit.index);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE W stepPlain(const Unit<T>& unit) {
  const W sum = unit.sum(0);
  return unit.gate(0) = unit.cell.mode == CUDNN_RNN_TANH ? hyperbolicTangent(sum) : larger<W>(0, sum);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void cellForward(const RnnCell& cell) {
  const Unit<T> unit(cell);
  if (unit.row >= cell.rows) return;
  if (const Size at = unit.row * cell.outputSize + unit.column; cell.oldH && unit.column < cell.outputSize) {
    arrayAt<T>(cell.oldH)[at] = arrayAt<T>(cell.h)[at];
  }
  const W h = cell.mode == CUDNN_LSTM ? stepLstm(unit) : cell.mode == CUDNN_GRU ? stepGru(unit) : stepPlain(unit);
  store<T>(cell.output, unit.outputAt(), h);
  if (!unit.isProjected()) store<T>(cell.h, unit.index, h);
}

// These return the sum of the gradients by the input's products.

template <class T, class W = Wide<T>>
FERRY_DEVICE W unstepLstm(const Unit<T>& unit, W dh) {
  const W input = unit.gate(0), forget = unit.gate(1), candidate = unit.gate(2), output = unit.gate(3);
  const W stored = load<W>(unit.cell.memory, unit.index), oldC = clamped(stored, unit.cell.clip);
  const W c = forget * oldC + input * candidate;
  const W squashed = hyperbolicTangent(clamped(c, unit.cell.clip));
  W& carried = arrayAt<W>(unit.cell.c)[unit.index];
  const W dc = carried + (isInside(c, unit.cell.clip) ? dh * output * (1 - squashed * squashed) : 0);
  carried = isInside(stored, unit.cell.clip) ? dc * forget : 0;
  return unit.setGradient(0, dc * candidate * input * (1 - input)) +
         unit.setGradient(1, dc * oldC * forget * (1 - forget)) +
         unit.setGradient(2, dc * input * (1 - candidate * candidate)) +
         unit.setGradient(3, dh * squashed * output * (1 - output));
}

template <class T, class W = Wide<T>>
FERRY_DEVICE W unstepGru(const Unit<T>& unit, W dh) {
  const W reset = unit.gate(0), update = unit.gate(1), candidate = unit.gate(2);
  const W state = load<W>(unit.cell.memory, unit.index), oldH = load<T>(unit.cell.oldH, unit.index);
  const W dCandidate = dh * (1 - update) * (1 - candidate * candidate);
  store<T>(unit.cell.h, unit.index, dh * update);  // The product with the recurrent weights is added to this.
  return unit.setGradient(0, dCandidate * state * reset * (1 - reset)) +
         unit.setGradient(1, dh * (oldH - candidate) * update * (1 - update)) + unit.setGradient(2, dCandidate, reset);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE W unstepPlain(const Unit<T>& unit, W dh) {
  const W h = unit.gate(0);
  return unit.setGradient(0, unit.cell.mode == CUDNN_RNN_TANH ? dh * (1 - h * h) : h > 0 ? dh : 0);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void cellBackward(const RnnCell& cell) {
  const Unit<T> unit(cell);
  if (unit.row >= cell.rows) return;
  const W dh = load<T>(cell.output, unit.outputAt()) + (unit.isProjected() ? 0 : load<T>(cell.h, unit.index));
  const W dx = cell.mode == CUDNN_LSTM  ? unstepLstm(unit, dh)
               : cell.mode == CUDNN_GRU ? unstepGru(unit, dh)
                                        : unstepPlain(unit, dh);
  if (cell.skippedInput) store<T>(cell.skippedInput, unit.index, load<T>(cell.skippedInput, unit.index) + dx);
}

}  // namespace ferry::cudnn::layers
