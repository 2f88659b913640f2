#include "passes/matrices/units.h"

namespace ferry::ir::passes::matrices {

bool Unit::multiplies(MatrixInput input) const {
  return input == MatrixInput::Tf32 ? hasTf32 : input != MatrixInput::And && input != MatrixInput::Xor;
}

const Unit* unitOf(const abi::Target& target) {
  // WMMA. Lanes p and p + 16 supply line p of each operand. RDNA 3 gives the halves of the wave alternate rows of its
  // result, and RDNA 4 gives each eight in a run.
  static const Unit rdna3{.a = {{{X0, X1, X2, X3, K1}, {K0, K2}}, true},
                          .b = {{{X2, X0, X1, X3, K1}, {K0, K2}}, true},
                          .tiles = 2,
                          .int8Slices = 1,
                          .hasTf32 = false};
  static const Unit rdna4{.a = {{{X0, X1, X2, X3, K1}, {K0, K2}}},
                          .b = {{{X0, X1, X3, X2, K1}, {K0, K2}}},
                          .tiles = 2,
                          .int8Slices = 1,
                          .hasTf32 = false};
  // dpas. It takes A as eight words of k, each for all of its lines, and B as eight lines of eight words. Xe-HPC has 16
  // lines of A. Xe-HPG has 8, so each half of the warp makes a product of its own.
  static const Unit xeHpg{.a = {{{X0, X1, X2, K1, X3}, {K0, K2}}},
                          .b = {{{K1, K0, K2, X2, X1}, {X0}}, true},
                          .tiles = 1,
                          .int8Slices = 2,
                          .hasTf32 = false};
  static const Unit xeHpc{.a = {{{X0, X1, X2, X3, K1}, {K0, K2}}},
                          .b = {{{K1, K0, K2, X2, X0}, {X1}}},
                          .tiles = 1,
                          .int8Slices = 2,
                          .hasTf32 = true};
  switch (target.has.matrixUnit) {
    case abi::MatrixUnit::Rdna3: return &rdna3;
    case abi::MatrixUnit::Rdna4: return &rdna4;
    case abi::MatrixUnit::XeHpg: return &xeHpg;
    case abi::MatrixUnit::XeHpc: return &xeHpc;
    case abi::MatrixUnit::None: break;
  }
  return nullptr;
}

}  // namespace ferry::ir::passes::matrices
