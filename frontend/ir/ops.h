// The IR's operations, each described once. The builder, the verifier and the printer read this table.
#pragma once

#include <cstdint>
#include <string_view>

namespace ferry::ir {

// How an operation's operands and result are typed.
enum class Shape : uint8_t {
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

enum Trait : uint8_t {
  kPure = 0,
  kCommutes = 1 << 0,
  kReads = 1 << 1,       // The result depends on more than the operands.
  kActs = 1 << 2,        // Must be kept though its result is unused.
  kConverges = 1 << 3,   // Involves other threads.
  kTerminates = 1 << 4,  // Ends a block.
  kDivides = 1 << 5,     // Slow, and undefined by zero and on overflow.
};

// clang-format off
#define FERRY_IR_OPS(OP)                                                                                               \
  OP(Constant,   Nullary,      kPure)      /* The bits of `immediate`. */                                              \
  OP(Undefined,  Nullary,      kPure)                                                                                  \
  OP(ThreadIndex, Nullary,     kPure)      /* In the flat block. Its low five bits are the lane. */                    \
  OP(BlockIndex, Nullary,      kPure)      /* On axis `immediate`. */                                                  \
  OP(UnseenZero, Nullary,      kPure)      /* An i32 that no back end can tell is 0. */                                \
  OP(Hidden,     Nullary,      kPure)      /* abi::Hidden(immediate), as i64. */                                       \
  OP(SlotAddress, Nullary,     kPure)      /* Of Function::slots[immediate], in Space::Local. */                       \
  OP(DynamicShared, Nullary,   kPure)      /* Its address, in Space::Shared. */                                        \
  OP(Phi,        Own,          kPure)      /* An operand for each of the block's predecessors. */                      \
  OP(Read,       Nullary,      kReads)     /* Of Function::variables[immediate]. */                                    \
  OP(Write,      Own,          kActs)                                                                                  \
  OP(Add,        IntBinary,    kCommutes)                                                                              \
  OP(Sub,        IntBinary,    kPure)                                                                                  \
  OP(Mul,        IntBinary,    kCommutes)                                                                              \
  OP(UMulHi,     IntBinary,    kCommutes)                                                                              \
  OP(SMulHi,     IntBinary,    kCommutes)                                                                              \
  OP(UDiv,       IntBinary,    kDivides)                                                                               \
  OP(SDiv,       IntBinary,    kDivides)                                                                               \
  OP(URem,       IntBinary,    kDivides)                                                                               \
  OP(SRem,       IntBinary,    kDivides)                                                                               \
  OP(UMin,       IntBinary,    kCommutes)                                                                              \
  OP(UMax,       IntBinary,    kCommutes)                                                                              \
  OP(SMin,       IntBinary,    kCommutes)                                                                              \
  OP(SMax,       IntBinary,    kCommutes)                                                                              \
  OP(And,        Bitwise,      kCommutes)                                                                              \
  OP(Or,         Bitwise,      kCommutes)                                                                              \
  OP(Xor,        Bitwise,      kCommutes)                                                                              \
  OP(Shl,        Shift,        kPure)      /* As in PTX: a count past the width shifts all bits out. */                \
  OP(LShr,       Shift,        kPure)                                                                                  \
  OP(AShr,       Shift,        kPure)                                                                                  \
  OP(Popcount,   IntUnary,     kPure)                                                                                  \
  OP(Clz,        IntUnary,     kPure)      /* The width, for zero. */                                                  \
  OP(Eq,         IntCompare,   kCommutes)                                                                              \
  OP(Ne,         IntCompare,   kCommutes)                                                                              \
  OP(ULt,        IntCompare,   kPure)                                                                                  \
  OP(ULe,        IntCompare,   kPure)                                                                                  \
  OP(SLt,        IntCompare,   kPure)                                                                                  \
  OP(SLe,        IntCompare,   kPure)                                                                                  \
  OP(FAdd,       FloatBinary,  kCommutes)  /* Arithmetic is IEEE 754's, to nearest even, and never fused. */           \
  OP(FSub,       FloatBinary,  kPure)                                                                                  \
  OP(FMul,       FloatBinary,  kCommutes)                                                                              \
  OP(FDiv,       FloatBinary,  kPure)                                                                                  \
  OP(Fma,        FloatTernary, kPure)                                                                                  \
  OP(FSqrt,      FloatUnary,   kPure)                                                                                  \
  OP(FNeg,       FloatUnary,   kPure)                                                                                  \
  OP(FAbs,       FloatUnary,   kPure)                                                                                  \
  OP(FMin,       FloatBinary,  kCommutes)  /* As C's fmin: a quiet NaN loses, and zeros are not ordered. */            \
  OP(FMax,       FloatBinary,  kCommutes)                                                                              \
  OP(FRound,     FloatUnary,   kPure)      /* To an integral value, by `rounding`. */                                  \
  OP(FEq,        FloatCompare, kCommutes)  /* These four are false for a NaN. */                                       \
  OP(FNe,        FloatCompare, kCommutes)                                                                              \
  OP(FLt,        FloatCompare, kPure)                                                                                  \
  OP(FLe,        FloatCompare, kPure)                                                                                  \
  OP(FUnordered, FloatCompare, kCommutes)                                                                              \
  OP(Trunc,      Narrow,       kPure)                                                                                  \
  OP(ZExt,       Widen,        kPure)                                                                                  \
  OP(SExt,       Widen,        kPure)                                                                                  \
  OP(UToF,       IntToFloat,   kPure)      /* To nearest even. */                                                      \
  OP(SToF,       IntToFloat,   kPure)                                                                                  \
  OP(FToU,       FloatToInt,   kPure)      /* Towards zero; undefined out of range. */                                 \
  OP(FToS,       FloatToInt,   kPure)                                                                                  \
  OP(FConvert,   FloatToFloat, kPure)      /* To nearest even. */                                                      \
  OP(Bitcast,    Own,          kPure)                                                                                  \
  OP(Select,     Own,          kPure)                                                                                  \
  OP(Vector,     Own,          kPure)                                                                                  \
  OP(Extract,    Own,          kPure)      /* Lane `immediate`. */                                                     \
  OP(ToGeneric,  Own,          kPure)      /* From an address in `access.space`, Shared or Local. */                   \
  OP(SharedPointer, Own,       kPure)      /* From a shared address: a helper's `__local uint*`. */                    \
  OP(Load,       Own,          kReads)     /* address */                                                               \
  OP(Store,      Own,          kActs)      /* address, value */                                                        \
  OP(Atomic,     Own,          kReads | kActs)  /* AtomicOp(immediate) of address, value [, expected] */               \
  OP(KeepRolled, Nullary,      kActs)      /* A hint for the loop that it stands in. */                               \
  OP(Fence,      Nullary,      kActs)                                                                                  \
  OP(Call,       Own,          kPure)      /* Of the devicelib helper `callee`. */                                     \
  OP(CallReading, Own,         kReads)     /* Of a helper that reads global memory. */                                 \
  OP(CallActing, Own,          kReads | kActs)                                                                         \
  OP(ActiveMask, Nullary,      kReads | kConverges)                                                                    \
  /* A warp collective waits for the lanes in its first operand, the member mask, that have not exited. */             \
  OP(Shuffle,    Own,          kReads | kConverges)  /* mask, i32, lane */                                             \
  OP(Ballot,     Own,          kReads | kConverges)  /* mask, predicate; lanes outside the mask may vote too */        \
  OP(WarpSync,   Own,          kActs | kConverges)   /* mask */                                                        \
  OP(CallCollective, Own,      kReads | kConverges)  /* mask, ...; the helper gets the mask too */                     \
  OP(Barrier,    Nullary,      kActs | kConverges)   /* Of all threads of the block that have not exited. */           \
  OP(NamedBarrier, Own,        kReads | kActs | kConverges)  /* BarrierKind(immediate) of id, threads, predicate */    \
  OP(Switch,     Own,          kActs | kTerminates)  /* To the successor that an i32 indexes, or else the last. */     \
  OP(Branch,     Own,          kActs | kTerminates)  /* To the first successor if true. */                             \
  OP(Jump,       Nullary,      kActs | kTerminates)                                                                    \
  OP(Exit,       Nullary,      kActs | kTerminates)  /* `immediate` is set after a trap. */
// clang-format on

enum class Op : uint8_t {
#define OP(name, shape, traits) name,
  FERRY_IR_OPS(OP)
#undef OP
};

struct OpInfo {
  std::string_view name;
  Shape shape;
  uint8_t traits;
};

inline constexpr OpInfo kOps[] = {
#define OP(name, shape, traits) {#name, Shape::shape, traits},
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

// A generic or global address is an i64; the others are i32 offsets.
enum class Space : uint8_t { Generic, Global, Shared, Local, Param };
enum class Order : uint8_t { Weak, Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum class Scope : uint8_t { Block, Device, System };

// Memory is aligned to the size of what is accessed.
struct Access {
  Space space = Space::Global;
  Order order = Order::Weak;
  Scope scope = Scope::Device;
  bool invariant = false;  // Nothing writes it while the kernel runs.
  bool lockFree = false;   // Part of code that is known never to wait for another thread.
  int8_t stride = 0;       // Added to the address for each step of ThreadIndex.
  int32_t offset = 0;      // Added to the address.
};

// The high halves of generic addresses of shared and local memory. No x86-64 or GPU address has them.
inline constexpr uint64_t kSharedWindow = uint64_t{0x7e00'0001} << 32;
inline constexpr uint64_t kLocalWindow = uint64_t{0x7e00'0002} << 32;

}  // namespace ferry::ir
