// Where the lanes of a load, a store or an atomic go.
#pragma once

#include <array>

#include "virtual_gpu/rdna/isa/statement.h"
#include "virtual_gpu/rdna/isa/wave.h"

namespace rdna {

// The only buffer is scratch, which RDNA 2 reaches through a descriptor.
enum class Space : uint8_t { Global, Flat, Scratch, Buffer, Lds };

using LanePointers = std::array<std::byte*, kLanes>;

// Which of the active lanes reach global memory, and of those which reach the host's fine-grained memory.
struct Reach {
  LaneMask global = 0, fineGrained = 0;
};

// glc, slc and dlc, or RDNA 4's scope and temporal hint.
struct CachePolicy {
  Caches::Misses misses{};  // For a load.
  bool returnsOldValue = false;
  bool systemScope = false;

  static CachePolicy of(Statement& statement);
};

struct Addressing {
  Space space;
  Operand perLane;
  Operand shared;
  Operand descriptor;
  int64_t offset = 0;

  // Reads what follows the data.
  void finish(Statement& statement);
  Reach locate(Wave& wave, unsigned bytes, Access access, LanePointers& pointers) const;

 private:
  bool locateInLds(const Wave& wave, uint32_t displacement, unsigned bytes, LanePointers& __restrict pointers) const;
  const Region* locateInOneRegion(Wave& wave, uint64_t displacement, unsigned bytes, Access access,
                                  LanePointers& __restrict pointers) const;
  void locateInBuffer(const Wave& wave, unsigned bytes, LanePointers& pointers) const;
};

}  // namespace rdna
