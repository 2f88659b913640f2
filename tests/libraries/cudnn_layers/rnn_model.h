// A recurrent network as the manual's formulas give it, one sequence at a time.
#pragma once

#include "tests/libraries/cudnn_layers/fixture.h"

struct RnnCase {
  cudnnRNNMode_t cell;
  cudnnRNNDataLayout_t layout;
  Sizes lengths;
  int layers = 2, directions = 2, input = 3, hidden = 4, output = hidden, steps = 4;
  cudnnRNNBiasMode_t biases = CUDNN_RNN_DOUBLE_BIAS;
  bool skipsInput = false, hasStates = true;
  double clip = INFINITY;
  float dropout = 0;

  int batch() const { return lengths.size(); }
  int gates() const { return cell == CUDNN_LSTM ? 4 : cell == CUDNN_GRU ? 3 : 1; }

  int rowOf(int step, int sequence) const {
    if (layout == CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED) return sequence * steps + step;
    if (layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED) return step * batch() + sequence;
    for (int length : lengths) sequence += std::min(length, step);
    return sequence;
  }

  int rows() const { return layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED ? rowOf(steps, 0) : steps * batch(); }
};

struct RnnModel {
  // Offsets in the weights; -1 for what is absent.
  struct Part {
    long matrix, bias;
  };

  static constexpr double kPadding = 0.5;

  Values affine(int pass, int part, const Values& vector, int rows) const {
    const auto [matrix, bias] = parts[pass][part];
    Values result = matrix < 0 ? vector : Values(rows);
    for (int row = 0; row < rows; ++row) {
      if (matrix >= 0)
        result[row] = std::inner_product(vector.begin(), vector.end(), &weights[matrix + row * vector.size()], 0.0);
      if (bias >= 0) result[row] += weights[bias + row];
    }
    return result;
  }

  void advance(int pass, const Values& input, Values& h, double* c) const {
    std::vector<Values> terms;
    for (int part = 0; part < 2 * is.gates(); ++part)
      terms.push_back(affine(pass, part, part < is.gates() ? input : h, is.hidden));
    Values next(is.hidden);
    for (int unit = 0; unit < is.hidden; ++unit) {
      const auto sum = [&](int gate) { return terms[gate][unit] + terms[is.gates() + gate][unit]; };
      const auto gate = [&](int number) { return 1 / (1 + std::exp(-sum(number))); };
      if (is.cell == CUDNN_LSTM) {
        c[unit] = gate(1) * std::clamp(c[unit], -is.clip, is.clip) + gate(0) * std::tanh(sum(2));
        next[unit] = gate(3) * std::tanh(std::clamp(c[unit], -is.clip, is.clip));
      } else if (is.cell == CUDNN_GRU) {
        next[unit] = std::lerp(std::tanh(terms[2][unit] + gate(0) * terms[5][unit]), h[unit], gate(1));
      } else {
        next[unit] = is.cell == CUDNN_RNN_TANH ? std::tanh(sum(0)) : std::max(sum(0), 0.0);
      }
    }
    h = is.output < is.hidden ? affine(pass, 8, next, is.output) : next;
  }

  // y, hy and cy.
  std::array<Values, 3> run() const {
    const int width = is.directions * is.output;
    Values rows = x, hy = hx, cy = cx;
    for (int layer = 0, pass = 0; layer < is.layers; ++layer) {
      const int inputWidth = layer == 0 ? is.input : width;
      Values y(is.rows() * width, kPadding);
      for (int direction = 0; direction < is.directions; ++direction, ++pass) {
        for (int sequence = 0; sequence < is.batch(); ++sequence) {
          const int state = pass * is.batch() + sequence, length = is.lengths[sequence];
          const auto first = hy.begin() + state * is.output;
          Values h(first, first + is.output);
          for (int turn = 0; turn < length; ++turn) {
            const int row = is.rowOf(direction ? length - 1 - turn : turn, sequence);
            const auto input = rows.begin() + row * inputWidth;
            advance(pass, {input, input + inputWidth}, h, &cy[state * is.hidden]);
            std::ranges::copy(h, &y[row * width + direction * is.output]);
          }
          std::ranges::copy(h, first);
        }
      }
      rows = y;
      for (size_t i = 0; layer == 0 && i < mask.size(); ++i) rows[i] *= mask[i];
    }
    return {rows, hy, cy};
  }

  RnnCase is;
  Values x, hx, cx, weights;
  Values mask;  // Of the dropout after the first layer.
  std::vector<std::vector<Part>> parts;
};
