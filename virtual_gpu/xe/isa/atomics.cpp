#include "virtual_gpu/xe/isa/atomics.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "virtual_gpu/common/small_floats.h"
#include "virtual_gpu/xe/bits.h"

namespace xe {
namespace {

using virtual_gpu::Half;

double floatOf(uint64_t bits, unsigned bytes) {
  if (bytes == 2) return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  return bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t bitsOf(double value, unsigned bytes) {
  if (bytes == 2) return Half(value).bits;
  return bytes == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

template <auto compute>
uint64_t onUnsigned(uint64_t old, uint64_t operand, uint64_t, unsigned) {
  return compute(old, operand);
}

template <auto compute>
uint64_t onSigned(uint64_t old, uint64_t operand, uint64_t, unsigned bytes) {
  return compute(signExtend(old, 8 * bytes), signExtend(operand, 8 * bytes));
}

template <auto compute>
uint64_t onFloats(uint64_t old, uint64_t operand, uint64_t, unsigned bytes) {
  return bitsOf(compute(floatOf(old, bytes), floatOf(operand, bytes)), bytes);
}

uint64_t swapIfSame(uint64_t old, uint64_t expected, uint64_t wanted, unsigned) {
  return old == expected ? wanted : old;
}

uint64_t swapIfEqualFloat(uint64_t old, uint64_t expected, uint64_t wanted, unsigned bytes) {
  return floatOf(old, bytes) == floatOf(expected, bytes) ? wanted : old;
}

constexpr auto kLesser = [](auto a, auto b) { return std::min(a, b); };
constexpr auto kGreater = [](auto a, auto b) { return std::max(a, b); };

constexpr uint32_t kFirstAtomic = 8;
constexpr Atomic kAtomics[] = {
    {0, onUnsigned<[](uint64_t old, uint64_t) { return old + 1; }>},    // iinc
    {0, onUnsigned<[](uint64_t old, uint64_t) { return old - 1; }>},    // idec
    {0, onUnsigned<[](uint64_t old, uint64_t) { return old; }>},        // load
    {1, onUnsigned<[](uint64_t, uint64_t value) { return value; }>},    // store
    {1, onUnsigned<std::plus{}>},                                       // iadd
    {1, onUnsigned<std::minus{}>},                                      // isub
    {1, onSigned<kLesser>},                                             // smin
    {1, onSigned<kGreater>},                                            // smax
    {1, onUnsigned<kLesser>},                                           // umin
    {1, onUnsigned<kGreater>},                                          // umax
    {2, swapIfSame},                                                    // icas
    {1, onFloats<std::plus{}>},                                         // fadd
    {1, onFloats<std::minus{}>},                                        // fsub
    {1, onFloats<[](double a, double b) { return std::fmin(a, b); }>},  // fmin
    {1, onFloats<[](double a, double b) { return std::fmax(a, b); }>},  // fmax
    {2, swapIfEqualFloat},                                              // fcas
    {1, onUnsigned<std::bit_and{}>},                                    // and
    {1, onUnsigned<std::bit_or{}>},                                     // or
    {1, onUnsigned<std::bit_xor{}>},                                    // xor
};

}  // namespace

const Atomic* Atomic::find(uint32_t opcode) {
  return opcode - kFirstAtomic < std::size(kAtomics) ? &kAtomics[opcode - kFirstAtomic] : nullptr;
}

uint64_t Atomic::update(std::byte* element, unsigned bytes, uint64_t first, uint64_t second) const {
  const auto as = [&]<class Word>(Word) -> uint64_t {
    const std::atomic_ref word(*reinterpret_cast<Word*>(element));
    Word old = word;
    while (!word.compare_exchange_weak(old, apply(old, Word(first), Word(second), bytes))) continue;
    return old;
  };
  return bytes == 2 ? as(uint16_t{}) : bytes == 4 ? as(uint32_t{}) : as(uint64_t{});
}

}  // namespace xe
