// How the vector ALU reads a source for all lanes.
#pragma once

#include <array>
#include <optional>

#include "virtual_gpu/rdna/isa/sdwa.h"
#include "virtual_gpu/rdna/isa/vector_alu.h"

namespace rdna {

using Staging = std::array<Lanes, 2>;

template <class T, class Function>
void transformAs(Lanes* words, Function function) {
  for (unsigned lane = 0; lane < kLanes; ++lane) lanes::store(words, lane, function(lanes::load<T>(words, lane)));
}

template <class Function>
void transformFloats(Type type, Lanes* words, Function function) {
  if (type == Type::F16) transformAs<Half>(words, function);
  if (type == Type::F32) transformAs<float>(words, function);
  if (type == Type::F64) transformAs<double>(words, function);
}

inline void flushDenormals(Type type, Lanes* words) {
  transformFloats(type, words, [](auto value) { return flushed(value); });
}

struct Source {
  Operand operand;
  Type type = Type::None;
  bool high = false;     // A 16-bit value comes from the high half.
  bool widened = false;  // An f16 stands for an f32 parameter.
  std::optional<SdwaField> field;

  Operand::Part part() const {
    if (!is16Bit(type) || field) return operand.part;
    return high ? Operand::Part::High : Operand::Part::Low;
  }

  [[gnu::always_inline]] const Lanes* fetch(const Wave& wave, Staging& staging) const {
    if (operand.isVector() && !isModified(wave)) return &wave.vgpr[operand.index];
    copy(wave, staging);
    if (isModified(wave)) modify(wave, staging);
    return staging.data();
  }

  bool isModified(const Wave& wave) const {
    return high || widened || field || operand.absolute || operand.negate || wave.mode.flushesInput(type);
  }

  [[gnu::always_inline]] void copy(const Wave& wave, Staging& staging) const {
    if (operand.isVector()) {
      staging[0] = wave.vgpr[operand.index];
      if (wordsOf(type) == 2) staging[1] = wave.vgpr[operand.index + 1];
      return;
    }
    const uint64_t value = wave.readScalar(operand);
    if (type == Type::Flag) {
      for (unsigned lane = 0; lane < kLanes; ++lane) staging[0][lane] = hasLane(value, lane);
      return;
    }
    staging[0].fill(static_cast<uint32_t>(value));
    if (wordsOf(type) == 2) staging[1].fill(value >> 32);
  }

  void modify(const Wave& wave, Staging& staging) const {
    if (field) field->extract(staging[0], operand.signExtends);
    const uint32_t sign = is16Bit(type) ? 0x8000 : 0x8000'0000;
    const uint32_t cleared = operand.absolute ? sign : 0, flipped = operand.negate ? sign : 0, shift = high ? 16 : 0;
    for (uint32_t& word : staging[wordsOf(type) - 1]) word = (word >> shift & ~cleared) ^ flipped;
    if (wave.mode.flushesInput(type)) flushDenormals(type, staging.data());
    if (widened) transformAs<Half>(staging.data(), [](Half value) { return static_cast<float>(value); });
  }
};

}  // namespace rdna
