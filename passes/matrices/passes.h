// The passes that lower LoadTiles and MatrixProduct for a target. docs/matrices.md explains the whole.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Makes calls of devicelib/matrix.cl of the operations that the target has no matrix unit for.
void lowerPortableMatrices(Function& function, const abi::Target& target);

// Spares a loop's saturating products their additions, for as many iterations as cannot overflow.
void peelSaturation(Function& function);

// For a unit of 16 columns: makes one product of each two that share their A. One with no partner wastes half the unit.
void pairProducts(Function& function, const abi::Target& target);

// Makes each MatrixProduct a UnitProduct, and keeps its fragments in the unit's layouts from their loads on, and around
// loops. Only a value that is needed in PTX's layout is converted. Each LoadTiles becomes plain loads.
void useMatrixUnits(Function& function, const abi::Target& target);

}  // namespace ferry::ir::passes
