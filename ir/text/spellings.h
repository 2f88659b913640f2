// The words that the printer and the parser share. Each list is in the order of its enumeration.
#pragma once

#include <span>
#include <string_view>

#include "ir/function.h"

namespace ferry::ir::text {

using Words = std::span<const std::string_view>;

inline constexpr std::string_view kScalars[] = {"void", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64", "ptr"};
inline constexpr std::string_view kStages[] = {"variables", "ssa",     "addressed", "reducible",
                                               "flushed",   "exiting", "lock_step", "laid_out"};
inline constexpr std::string_view kRoundings[] = {"nearest", "zero", "down", "up"};
inline constexpr std::string_view kSpaces[] = {"generic", "global", "shared", "local", "param"};
inline constexpr std::string_view kOrders[] = {"weak", "relaxed", "acquire", "release", "acq_rel", "sequential"};
inline constexpr std::string_view kScopes[] = {"block", "device", "system"};

inline constexpr std::string_view kAxes[] = {"x", "y", "z"};
inline constexpr std::string_view kAtomics[] = {"add",  "fadd", "and",  "or",       "xor", "umin",
                                                "umax", "smin", "smax", "exchange", "cas"};
inline constexpr std::string_view kBarrierKinds[] = {"sync", "arrive", "count"};
inline constexpr std::string_view kTileOrders[] = {"rows", "transposed"};
inline constexpr std::string_view kMatrixInputs[] = {"f16", "bf16", "tf32", "uu", "us", "su", "ss", "and", "xor"};
inline constexpr std::string_view kHiddens[] = {
    "grid_x",    "grid_y",        "grid_z",         "block_x",         "block_y",
    "block_z",   "first_block_x", "first_block_y",  "first_block_z",   "dynamic_shared_bytes",
    "variables", "status",        "grid_workspace", "output",          "heap",
    "grid_id",   "timer",         "clock_rate",     "shared_overflow", "shared_overflow_bytes",
    "children"};
static_assert(std::size(kHiddens) == static_cast<size_t>(abi::kLastHidden) + 1);

// The words for each value of an immediate. There are none for one that is written as a number.
constexpr Words wordsFor(Immediate kind) {
  switch (kind) {
    case Immediate::Axis: return kAxes;
    case Immediate::Hidden: return kHiddens;
    case Immediate::Atomic: return kAtomics;
    case Immediate::Barrier: return kBarrierKinds;
    case Immediate::Tiles: return kTileOrders;
    case Immediate::Matrix: return kMatrixInputs;
    default: return {};
  }
}

// Calls `visit(name, field)` for each of a function's plain numbers and flags. Each is a line of the text's header.
template <class AnyFunction, class Visit>
void forEachField(AnyFunction& function, Visit visit) {
  visit("parameter_bytes", function.parameterBytes);
  visit("shared_bytes", function.sharedBytes);
  visit("dynamic_shared_alignment", function.dynamicSharedAlignment);
  visit("shared_overflow_start", function.sharedOverflowStart);
  visit("max_threads", function.maxThreads);
  visit("row_length", function.rowLength);
  visit("sub_group_size", function.subGroupSize);
  visit("flushes_everywhere", function.flushesEverywhere);
  visit("layout.hidden_offset", function.layout.hiddenOffset);
  visit("layout.arguments_in_memory", function.layout.argumentsInMemory);
  visit("layout.shared_argument", function.layout.sharedArgument);
  visit("layout.static_shared_bytes", function.layout.staticSharedBytes);
  visit("layout.local_bytes", function.layout.localBytes);
  visit("layout.sub_group_size", function.layout.subGroupSize);
  visit("layout.uses_matrix_unit", function.layout.usesMatrixUnit);
}

}  // namespace ferry::ir::text
