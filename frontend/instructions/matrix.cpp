#include "frontend/instructions/matrix.h"

#include <cstdio>

#include "support/format.h"

namespace ferry::frontend {
namespace matrix {

Shape shapeOf(const Lowering& in) {
  Shape shape{};
  for (unsigned group = 0;
       std::sscanf(std::string(in.modifier(group)).c_str(), "m%un%uk%u", &shape.m, &shape.n, &shape.k) != 3;) {
    ++group;  // Every rule that comes here has a shape.
  }
  return shape;
}

ir::Value callHelper(Lowering& in, std::string_view helper, ir::Type result,
                     std::initializer_list<ir::Value> operands) {
  std::vector<ir::Value> arguments{everyLane(in), in.lane()};
  arguments.insert(arguments.end(), operands);
  return in.call(Lowering::intern(format("ferry_mma_{}", helper)), result, arguments, ir::Op::CallCollective);
}

Registers registersOf(Lowering& in, unsigned operand, unsigned count) {
  Registers registers = in.sources(operand);
  if (registers.size() != count) {
    in.invalid(format("operand {} must have {} registers, not {}", operand + 1, count, registers.size()));
  }
  for (ir::Value& value : registers) value = in.asInteger(value);
  return registers;
}

namespace {

constexpr std::string_view kLoad = "={b32}, [], u32?", kStore = "[], {b32}, u32?";
constexpr std::string_view kProduct = "={b32}, {b32}, {b32}, {b32}", kWideProduct = "={f64}, {f64}, {f64}, {f64}";
constexpr std::string_view kSparseProduct = "={b32}, {b32}, {b32}, {b32}, b32, #";

constexpr Rule kMatrixRules[] = {
    {"ldmatrix.sync.aligned.m8n8(.x1|.x2|.x4){.trans}{<shared>}.b16", "={b32}, []", loadTiles, 75},
    {"stmatrix.sync.aligned.m8n8(.x1|.x2|.x4){.trans}{<shared>}.b16", "[], {b32}", storeTiles, 90},
    {"movmatrix.sync.aligned.m8n8.trans.b16", "=b32, b32", transposeTile, 75},

    {"mma.sync.aligned.m8n8k4<layout><layout><sum>.f16.f16<sum>", kProduct, multiplyQuadPairs, 70},
    {"mma.sync.aligned(.m16n8k8|.m16n8k16).row.col<sum>.f16.f16<sum>", kProduct, multiplyDense, 75},
    {"mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.bf16.bf16.f32", kProduct, multiplyDense, 80},
    {"mma.sync.aligned(.m16n8k4|.m16n8k8).row.col.f32.tf32.tf32.f32", kProduct, multiplyDense, 80},
    {"mma.sync.aligned(.m16n8k16|.m16n8k32).row.col<sum><fp8><fp8><sum>", kProduct, multiplyDense, 89},
    {"mma.sync.aligned.m8n8k4.row.col{<rnd>}.f64.f64.f64.f64", kWideProduct, multiplyDense, 80},
    {"mma.sync.aligned(.m16n8k4|.m16n8k8|.m16n8k16).row.col{<rnd>}.f64.f64.f64.f64", kWideProduct, multiplyDense, 90},
    {"mma.sync.aligned(.m8n8k16|.m16n8k16|.m16n8k32).row.col{.satfinite}.s32<int8><int8>.s32", kProduct, multiplyDense,
     75},
    {"mma.sync.aligned(.m8n8k32|.m16n8k32|.m16n8k64).row.col{.satfinite}.s32<int4><int4>.s32", kProduct, multiplyDense,
     75},
    {"mma.sync.aligned(.m8n8k128|.m16n8k128|.m16n8k256).row.col(.xor|.and).popc.s32.b1.b1.s32", kProduct, multiplyDense,
     75},

    {"mma<sparse>.sync.aligned(.m16n8k16|.m16n8k32).row.col<sum>.f16.f16<sum>", kSparseProduct, multiplySparse, 80},
    {"mma<sparse>.sync.aligned(.m16n8k16|.m16n8k32).row.col.f32.bf16.bf16.f32", kSparseProduct, multiplySparse, 80},
    {"mma<sparse>.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.tf32.tf32.f32", kSparseProduct, multiplySparse, 80},
    {"mma<sparse>.sync.aligned.m16n8k64.row.col.f32<fp8><fp8>.f32", kSparseProduct, multiplySparse, 89},
    {"mma<sparse>.sync.aligned(.m16n8k32|.m16n8k64).row.col{.satfinite}.s32<int8><int8>.s32", kSparseProduct,
     multiplySparse, 80},
    {"mma<sparse>.sync.aligned(.m16n8k64|.m16n8k128).row.col{.satfinite}.s32<int4><int4>.s32", kSparseProduct,
     multiplySparse, 80},

    {"wmma.load.sync{.aligned}{.global|<shared>}(.a|.b)<layout><k16>(.f16|.bf16|.s8|.u8)", kLoad, loadFragment, 70},
    {"wmma.load.sync{.aligned}{.global|<shared>}(.a|.b)<layout>.m16n16k8.tf32", kLoad, loadFragment, 80},
    {"wmma.load.sync{.aligned}{.global|<shared>}.a.row.m8n8k32<int4>", kLoad, loadFragment, 75},
    {"wmma.load.sync{.aligned}{.global|<shared>}.b.col.m8n8k32<int4>", kLoad, loadFragment, 75},
    {"wmma.load.sync{.aligned}{.global|<shared>}.a.row.m8n8k128.b1", kLoad, loadFragment, 75},
    {"wmma.load.sync{.aligned}{.global|<shared>}.b.col.m8n8k128.b1", kLoad, loadFragment, 75},
    {"wmma.load.sync{.aligned}{.global|<shared>}.c<layout><k16>(.f16|.f32|.s32)", kLoad, loadFragment, 70},
    {"wmma.load.sync{.aligned}{.global|<shared>}.c<layout>.m16n16k8.f32", kLoad, loadFragment, 80},
    {"wmma.load.sync{.aligned}{.global|<shared>}.c<layout>(.m8n8k32|.m8n8k128).s32", kLoad, loadFragment, 75},
    {"wmma.load.sync{.aligned}{.global|<shared>}(.a|.b|.c)<layout>.m8n8k4.f64", "={f64}, [], u32?", loadFragment, 80},

    {"wmma.store.d.sync{.aligned}{.global|<shared>}<layout><k16>(.f16|.f32|.s32)", kStore, storeFragment, 70},
    {"wmma.store.d.sync{.aligned}{.global|<shared>}<layout>.m16n16k8.f32", kStore, storeFragment, 80},
    {"wmma.store.d.sync{.aligned}{.global|<shared>}<layout>(.m8n8k32|.m8n8k128).s32", kStore, storeFragment, 75},
    {"wmma.store.d.sync{.aligned}{.global|<shared>}<layout>.m8n8k4.f64", "[], {f64}, u32?", storeFragment, 80},

    {"wmma.mma.sync{.aligned}<layout><layout><k16>.f32.bf16.bf16.f32", kProduct, multiplyFragments, 80},
    {"wmma.mma.sync{.aligned}<layout><layout><k16><sum><sum>", kProduct, multiplyFragments, 70},
    {"wmma.mma.sync{.aligned}<layout><layout><k16>{.satfinite}.s32<int8><int8>.s32", kProduct, multiplyFragments, 72},
    {"wmma.mma.sync{.aligned}<layout><layout>.m16n16k8.f32.tf32.tf32.f32", kProduct, multiplyFragments, 80},
    {"wmma.mma.sync{.aligned}<layout><layout>.m8n8k4{<rnd>}.f64.f64.f64.f64", kWideProduct, multiplyFragments, 80},
    {"wmma.mma.sync{.aligned}.row.col.m8n8k32{.satfinite}.s32<int4><int4>.s32", kProduct, multiplyFragments, 75},
    {"wmma.mma.sync{.aligned}.row.col.m8n8k128(.xor|.and).popc.s32.b1.b1.s32", kProduct, multiplyFragments, 75},
};

}  // namespace
}  // namespace matrix

Rules matrixRules() { return matrix::kMatrixRules; }

}  // namespace ferry::frontend
