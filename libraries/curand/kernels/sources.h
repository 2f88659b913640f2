// How each generator's numbers become bits and uniform numbers, as in NVIDIA's library. Those are in (0, 1].
#pragma once

#include "libraries/common/kernels/numbers.h"
#include "libraries/curand/engines.h"

namespace ferry::curand {

// The middles of equal intervals.
template <class W>
FERRY_DEVICE W uniformOf(u32 bits) {
  return static_cast<W>(bits) * W(0x1p-32) + W(0x1p-33);
}
FERRY_DEVICE double uniformOf53(u64 bits) { return static_cast<double>(bits) * 0x1p-53 + 0x1p-54; }

// A source lasts for one draw.
template <class Engine>
struct Source {
  FERRY_DEVICE u32 bits() { return engine.next(); }

  Engine& engine;
};

template <>
struct Source<Philox> {
  FERRY_DEVICE u32 bits() {
    if (used % 4 == 0) block = engine.next();
    return block.words[used++ % 4];
  }

  Philox& engine;
  Philox::Block block{};
  int used = 0;
};

template <>
struct Source<Mrg> {
  FERRY_DEVICE u32 bits() { return static_cast<u32>(engine.next() * 1.000000048662); }  // Stretched to 32 bits.

  Mrg& engine;
};

template <class W, class Engine>
FERRY_DEVICE W uniform(Source<Engine>& source) {
  if constexpr (__is_same(Engine, Mrg)) {
    return static_cast<W>(source.engine.next() * 2.3283065498378288e-10);
  } else if constexpr (__is_same(W, float)) {
    return uniformOf<W>(source.bits());
  } else {
    const u64 low = source.bits();
    return uniformOf53(low ^ u64{source.bits()} << 21);
  }
}

// Of a coordinate of Sobol's sequence.
template <class W, class Word>
FERRY_DEVICE W middleOf(Word bits) {
  if constexpr (sizeof(Word) == 8 && sizeof(W) == 8) {
    return uniformOf53(bits >> 11);
  } else {
    return uniformOf<W>(bits >> (8 * sizeof(Word) - 32));
  }
}

}  // namespace ferry::curand
