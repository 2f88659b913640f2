// The vector ALU. An opcode is a function of one lane's sources, whose C++ types say how the registers are read.
// Encodings, modifiers, modes and EXEC are dealt with once, around the loop that is made from that function.
#pragma once

#include <array>
#include <functional>
#include <utility>

#include "virtual_gpu/rdna/isa/statement.h"
#include "virtual_gpu/rdna/isa/wave.h"

namespace rdna {

// An integer result before it is cut to a T: it wraps, or with the clamp modifier it saturates.
template <class T>
struct Exact {
  int64_t value;
};

template <class T>
constexpr Type kTypeOf<Exact<T>> = kTypeOf<T>;

// As a last parameter, the number of the lane.
enum class LaneNumber : uint32_t {};

template <>
inline constexpr Type kTypeOf<LaneNumber> = Type::None;

constexpr size_t kMaxSources = 5;

struct LaneResults {
  std::array<Lanes, 2> words;
  Lanes flag;
};

// Each source points to one register or two.
using LaneSources = std::array<const Lanes*, kMaxSources>;

struct VectorOpcode {
  // How the text's operands become the function's parameters.
  enum class Form : uint8_t {
    Plain,         // In order. One beyond the text is `constant`; else VCC if it is a bool; else the destination.
    WritesExec,    // The result goes to EXEC.
    Packed,        // The function is applied to each half of the registers.
    Mixed,         // Each f32 parameter may come from either half of a register instead.
    MixedToHigh,   // As Mixed, and the result goes to the high half.
    DotOfPairs,    // The first two operands each give two parameters.
    DotWithSigns,  // The last parameter has a bit for each operand whose elements are signed.
    Scalar,        // One lane, whatever EXEC holds. The result goes to a scalar register, or to SCC.
    ScalarOfHigh,  // As Scalar, from the high half of the source.
  };

  void (*kernel)(const LaneSources&, LaneResults&, bool clamp);
  std::array<Type, kMaxSources> sources;
  Type result;
  bool setsFlag;
  bool saturates;
  Form form = Form::Plain;
  std::optional<uint32_t> constant;

  constexpr VectorOpcode as(Form newForm, std::optional<uint32_t> newConstant = {}) const {
    return {kernel, sources, result, setsFlag, saturates, newForm, newConstant};
  }
};

std::function<void(Wave&)> bindVector(const VectorOpcode& opcode, Statement& statement);
// The two halves of a VOPD instruction.
std::function<void(Wave&)> bindDual(const VectorOpcode& xOpcode, Statement& x, const VectorOpcode& yOpcode,
                                    Statement& y);

namespace lanes {

template <class T>
T load(const Lanes* words, unsigned lane) {
  if constexpr (std::is_same_v<T, LaneNumber>) {
    return LaneNumber{lane};
  } else if constexpr (sizeof(T) == 8) {
    return fromBits<T>(words[0][lane] | uint64_t{words[1][lane]} << 32);
  } else {
    return fromBits<T>(words[0][lane]);
  }
}

template <class T>
void store(Lanes* words, unsigned lane, T value) {
  words[0][lane] = static_cast<uint32_t>(bitsOf(value));
  if constexpr (sizeof(T) == 8) words[1][lane] = bitsOf(value) >> 32;
}

template <class T>
void put(LaneResults& out, unsigned lane, T value, bool) {
  store(out.words.data(), lane, value);
}

inline void put(LaneResults& out, unsigned lane, bool flag, bool) { out.flag[lane] = flag; }

template <class T>
void put(LaneResults& out, unsigned lane, WithFlag<T> result, bool) {
  store(out.words.data(), lane, result.value);
  out.flag[lane] = result.flag;
}

template <class T>
void put(LaneResults& out, unsigned lane, Exact<T> result, bool clamp) {
  store(out.words.data(), lane, clamp ? saturated<T>(result.value) : static_cast<T>(result.value));
}

template <class T>
constexpr bool kSaturates = false;

template <class T>
constexpr bool kSaturates<Exact<T>> = true;

template <class Function, class Indices, class... A>
struct Loop;

template <class Function, size_t... I, class... A>
struct Loop<Function, std::index_sequence<I...>, A...> {
  static void run(const LaneSources& sources, LaneResults& __restrict out, bool clamp) {
#pragma clang loop unroll(disable) interleave(disable)
    for (unsigned lane = 0; lane < kLanes; ++lane) put(out, lane, Function{}(load<A>(sources[I], lane)...), clamp);
  }
};

template <class Function, class R, class... A>
constexpr VectorOpcode describe(R (Function::*)(A...) const) {
  return {Loop<Function, std::index_sequence_for<A...>, A...>::run,
          {kTypeOf<A>...},
          kTypeOf<R>,
          kSetsFlag<R>,
          kSaturates<R>};
}

}  // namespace lanes

// The function runs for inactive lanes too, so it must be defined for all values.
template <class Function>
constexpr VectorOpcode lanewise(Function) {
  return lanes::describe(&Function::operator());
}

}  // namespace rdna
