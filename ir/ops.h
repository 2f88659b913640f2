// The IR's operations, each described once. The builder, the verifier, the printer and the parser read this table.
#pragma once

#include <cstdint>
#include <string_view>

namespace ferry::ir {

// How an operation's operands and result are typed.
enum class Typing : uint8_t {
  Nullary,
  IntUnary,
  IntBinary,
  Bitwise,  // As IntBinary, or on Bool.
  Shift,    // An integer and an i32 count.
  IntCompare,
  FloatUnary,
  FloatBinary,
  FloatTernary,
  FloatCompare,
  Narrow,
  Widen,
  IntToFloat,
  FloatToInt,
  FloatToFloat,
  Own,  // The verifier has a rule for this operation alone.
};

// What Instruction::immediate holds.
enum class Immediate : uint8_t {
  None,
  Bits,
  Axis,      // 0, 1 or 2.
  Element,   // An index into a vector.
  Variable,  // An index into Function::variables.
  Slot,      // An index into Function::slots.
  Hidden,    // An abi::Hidden.
  Atomic,    // An AtomicOp.
  Barrier,   // A BarrierKind.
  Tiles,     // A TileOrder.
  Matrix,    // A MatrixInput.
};

enum Trait : uint8_t {
  kPure = 0,
  kCommutative = 1 << 0,
  kReads = 1 << 1,       // The result depends on more than the operands.
  kEffects = 1 << 2,     // Has side effects, so it is kept though its result is unused.
  kConvergent = 1 << 3,  // Communicates with other threads, so it matters which of them run it together.
  kTerminator = 1 << 4,
  kDivision = 1 << 5,  // Slow, and undefined by zero and on overflow.
};

// clang-format off
#define FERRY_IR_OPS(OP)                                                                                               \
  OP(Constant,        Nullary,      Bits,     kPure)                                                                   \
  OP(Undefined,       Nullary,      None,     kPure)                                                                   \
  OP(LocalId,         Nullary,      Axis,     kPure)         /* In the work-group: see Function::rowLength. */         \
  OP(BlockIndex,      Nullary,      Axis,     kPure)                                                                   \
  OP(OpaqueZero,      Nullary,      None,     kPure)         /* An i32 that no back end can tell is 0. */              \
  OP(Hidden,          Nullary,      Hidden,   kPure)         /* A hidden argument, as i64. */                          \
  OP(SlotAddress,     Nullary,      Slot,     kPure)         /* In Space::Local. */                                    \
  OP(DynamicShared,   Nullary,      None,     kPure)         /* Its address, in Space::Shared. */                      \
  OP(Phi,             Own,          None,     kPure)         /* An operand for each of the block's predecessors. */    \
  OP(Read,            Own,          Variable, kReads)                                                                  \
  OP(Write,           Own,          Variable, kEffects)                                                                \
  OP(Add,             IntBinary,    None,     kCommutative)  /* Integer arithmetic wraps. */                           \
  OP(Sub,             IntBinary,    None,     kPure)                                                                   \
  OP(Mul,             IntBinary,    None,     kCommutative)                                                            \
  OP(UMulHi,          IntBinary,    None,     kCommutative)                                                            \
  OP(SMulHi,          IntBinary,    None,     kCommutative)                                                            \
  OP(UDiv,            IntBinary,    None,     kDivision)                                                               \
  OP(SDiv,            IntBinary,    None,     kDivision)                                                               \
  OP(URem,            IntBinary,    None,     kDivision)                                                               \
  OP(SRem,            IntBinary,    None,     kDivision)                                                               \
  OP(SAddSat,         IntBinary,    None,     kPure)         /* See ProductOperand. */                                 \
  OP(UMin,            IntBinary,    None,     kCommutative)                                                            \
  OP(UMax,            IntBinary,    None,     kCommutative)                                                            \
  OP(SMin,            IntBinary,    None,     kCommutative)                                                            \
  OP(SMax,            IntBinary,    None,     kCommutative)                                                            \
  OP(And,             Bitwise,      None,     kCommutative)                                                            \
  OP(Or,              Bitwise,      None,     kCommutative)                                                            \
  OP(Xor,             Bitwise,      None,     kCommutative)                                                            \
  OP(Shl,             Shift,        None,     kPure)         /* As in PTX, a count past the width shifts all out. */   \
  OP(LShr,            Shift,        None,     kPure)                                                                   \
  OP(AShr,            Shift,        None,     kPure)                                                                   \
  OP(Popcount,        IntUnary,     None,     kPure)                                                                   \
  OP(Clz,             IntUnary,     None,     kPure)         /* The width, for zero. */                                \
  OP(Eq,              IntCompare,   None,     kCommutative)                                                            \
  OP(Ne,              IntCompare,   None,     kCommutative)                                                            \
  OP(ULt,             IntCompare,   None,     kPure)                                                                   \
  OP(ULe,             IntCompare,   None,     kPure)                                                                   \
  OP(SLt,             IntCompare,   None,     kPure)                                                                   \
  OP(SLe,             IntCompare,   None,     kPure)                                                                   \
  OP(FAdd,            FloatBinary,  None,     kCommutative)  /* IEEE 754's, to nearest even, and never fused. */       \
  OP(FSub,            FloatBinary,  None,     kPure)                                                                   \
  OP(FMul,            FloatBinary,  None,     kCommutative)                                                            \
  OP(FDiv,            FloatBinary,  None,     kPure)                                                                   \
  OP(Fma,             FloatTernary, None,     kPure)                                                                   \
  OP(FSqrt,           FloatUnary,   None,     kPure)                                                                   \
  OP(FNeg,            FloatUnary,   None,     kPure)                                                                   \
  OP(FAbs,            FloatUnary,   None,     kPure)                                                                   \
  OP(FMin,            FloatBinary,  None,     kCommutative)  /* As C's fmin: a quiet NaN loses; zeros are equal. */    \
  OP(FMax,            FloatBinary,  None,     kCommutative)                                                            \
  OP(FRound,          FloatUnary,   None,     kPure)         /* To an integral value, by `rounding`. */                \
  OP(FEq,             FloatCompare, None,     kCommutative)  /* These four are false for a NaN. */                     \
  OP(FNe,             FloatCompare, None,     kCommutative)                                                            \
  OP(FLt,             FloatCompare, None,     kPure)                                                                   \
  OP(FLe,             FloatCompare, None,     kPure)                                                                   \
  OP(FUnordered,      FloatCompare, None,     kCommutative)                                                            \
  OP(Trunc,           Narrow,       None,     kPure)                                                                   \
  OP(ZExt,            Widen,        None,     kPure)                                                                   \
  OP(SExt,            Widen,        None,     kPure)                                                                   \
  OP(UToF,            IntToFloat,   None,     kPure)         /* To nearest even. */                                    \
  OP(SToF,            IntToFloat,   None,     kPure)                                                                   \
  OP(FToU,            FloatToInt,   None,     kPure)         /* Towards zero; undefined out of range. */               \
  OP(FToS,            FloatToInt,   None,     kPure)                                                                   \
  OP(FConvert,        FloatToFloat, None,     kPure)         /* To nearest even. */                                    \
  OP(Bitcast,         Own,          None,     kPure)                                                                   \
  OP(Select,          Own,          None,     kPure)                                                                   \
  OP(Vector,          Own,          None,     kPure)                                                                   \
  OP(Extract,         Own,          Element,  kPure)                                                                   \
  OP(ToGeneric,       Own,          None,     kPure)         /* From an address in `access.space`: Shared or Local. */ \
  OP(SharedPointer,   Own,          None,     kPure)         /* From a shared address: a helper's `__local uint*`. */  \
  OP(Load,            Own,          None,     kReads)        /* address */                                             \
  OP(TableEntry,      Own,          None,     kPure)         /* The i64 at an i32 index in Function::table. */         \
  OP(Store,           Own,          None,     kEffects)      /* address, value */                                      \
  OP(Atomic,          Own,          Atomic,   kReads | kEffects)  /* address, value [, expected] */                    \
  OP(NoUnroll,        Nullary,      None,     kEffects)      /* A hint for the loop that it stands in. */              \
  OP(AwaitCopies,     Nullary,      None,     kEffects)      /* See Access::asynchronous. */                           \
  OP(Fence,           Nullary,      None,     kEffects)                                                                \
  OP(Call,            Own,          None,     kPure)         /* Of the devicelib helper `callee`. */                   \
  OP(CallReading,     Own,          None,     kReads)        /* Of a helper that reads global memory. */               \
  OP(CallWithEffects, Own,          None,     kReads | kEffects)  /* With an `access.order`, a loop can wait on it. */ \
  OP(ActiveMask,      Nullary,      None,     kReads | kConvergent)                                                    \
  /* A warp collective waits for the lanes in its first operand, the member mask, that have not exited. */             \
  OP(Shuffle,         Own,          None,     kReads | kConvergent)    /* mask, i32, lane */                           \
  OP(Ballot,          Own,          None,     kReads | kConvergent)    /* mask, predicate; other lanes may vote too */ \
  OP(WarpSync,        Own,          None,     kEffects | kConvergent)  /* mask */                                      \
  OP(CallCollective,  Own,          None,     kReads | kConvergent)    /* mask, ...; the helper gets the mask too */   \
  /* The whole warp runs these, whatever the mask. Fragments have PTX's layouts: see docs/matrices.md. */              \
  OP(LoadTiles,       Own,          Tiles,    kReads | kConvergent)    /* mask, shared address; as ldmatrix */         \
  OP(MatrixProduct,   Own,          Matrix,   kReads | kConvergent)    /* See ProductOperand. */                       \
  OP(UnitProduct,     Own,          Matrix,   kReads | kConvergent)    /* The same, in a matrix unit's layouts. */     \
  /* Of all threads of the block that have not exited. If `access.space` is Shared, it orders only that memory. */     \
  OP(Barrier,         Nullary,      None,     kEffects | kConvergent)                                                  \
  OP(NamedBarrier,    Own,          Barrier,  kReads | kEffects | kConvergent)  /* id, threads, predicate */           \
  OP(Switch,          Own,          None,     kEffects | kTerminator)  /* To the successor indexed, else the last. */  \
  OP(Branch,          Own,          None,     kEffects | kTerminator)  /* To the first successor if true. */           \
  OP(Jump,            Nullary,      None,     kEffects | kTerminator)                                                  \
  OP(Exit,            Nullary,      None,     kEffects | kTerminator)                                                  \
  OP(Trap,            Nullary,      None,     kEffects | kTerminator)  /* An Exit after an error has been reported. */
// clang-format on

enum class Op : uint8_t {
#define OP(name, typing, immediate, traits) name,
  FERRY_IR_OPS(OP)
#undef OP
};

struct OpInfo {
  std::string_view name;
  Typing typing;
  Immediate immediate;
  uint8_t traits;
};

inline constexpr OpInfo kOps[] = {
#define OP(name, typing, immediate, traits) {#name, Typing::typing, Immediate::immediate, traits},
    FERRY_IR_OPS(OP)
#undef OP
};

constexpr const OpInfo& infoOf(Op op) { return kOps[static_cast<int>(op)]; }

enum class Rounding : uint8_t { NearestEven, TowardZero, Down, Up };

// On i32 and i64, but FAdd on f32.
enum class AtomicOp : uint8_t { Add, FAdd, And, Or, Xor, UMin, UMax, SMin, SMax, Exchange, CompareExchange };

// A NamedBarrier whose thread count is zero waits for the whole block. Its result is the number of true predicates
// for Count, and is otherwise meaningless.
enum class BarrierKind : uint8_t { Sync, Arrive, Count };

enum class TileOrder : uint8_t { Rows, Transposed };

// The elements of A and B. Floats are summed in f32 and the rest in i32. And and Xor count the bits of that operation.
enum class MatrixInput : uint8_t { F16, Bf16, Tf32, U8U8, U8S8, S8U8, S8S8, And, Xor };

// A product adds A times B to C, one tile of 16x8 or two side by side. It has one slice or two. For each, A has a word
// of the lane's upper and lower row, and B a word for each tile.
//
// One that saturates starts from zero. Each element of its result is then used once, as the right operand of a SAddSat
// whose left operand was computed before the product.
enum ProductOperand : uint8_t { kProductMask, kProductA, kProductB, kProductC };

// A generic or global address is an i64; the others are i32 offsets.
enum class Space : uint8_t { Generic, Global, Shared, Local, Param };
enum class Order : uint8_t { Weak, Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum class Scope : uint8_t { Block, Device, System };

// Memory is aligned to the size of what is accessed.
struct Access {
  Space space = Space::Global;
  Order order = Order::Weak;
  Scope scope = Scope::Device;
  bool invariant = false;     // Nothing writes it while the kernel runs.
  bool lockFree = false;      // Part of code that is known never to wait for another thread.
  bool asynchronous = false;  // A store that may happen at any time up to the next AwaitCopies.
  int8_t stride = 0;          // Added to the address for each step of LocalId on axis 0.
  int32_t offset = 0;         // Added to the address.

  bool operator==(const Access&) const = default;
};

// The high halves of generic addresses of shared and local memory. They are 2^60 from each other, and further from any
// x86-64 or GPU address, so that no index leads from one space into another.
inline constexpr uint64_t kSharedWindow = uint64_t{0x7e00'0001} << 32;
inline constexpr uint64_t kLocalWindow = uint64_t{0x6e00'0001} << 32;

}  // namespace ferry::ir
