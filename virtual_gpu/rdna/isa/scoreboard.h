// Finds a missing s_waitcnt. Each instruction completes at once, but its result counts as in flight for as long as the
// wave's waits would let it be on a card.
#pragma once

#include <array>
#include <cstdint>

#include "virtual_gpu/rdna/isa/footprint.h"

namespace rdna {

class Scoreboard {
 public:
  // A wave stalls when a counter is this full, so to wait for this count is not to wait.
  static constexpr unsigned kMostInFlight = 63;

  void reset();

  // Throws a Fault if the instruction touches a result that is in flight. The footprint must outlive the wave.
  void issue(const Footprint& instruction) {
    if (instruction.touched.intersects(pending_)) check(instruction);
    if (instruction.pipes != 0) send(instruction);
  }

  // Waits until at most `count` instructions are in the pipe.
  void await(Pipe pipe, unsigned count) {
    if (pipes_[pipe].first != pipes_[pipe].end) retire(pipe, count);
  }

 private:
  struct Result {
    uint64_t ticket;  // How many instructions went down the pipe before this one.
    const RegisterSet* registers;
  };

  struct InFlight {
    uint64_t sent;
    uint64_t first, end;  // Positions in `ring`, before they wrap.
    RegisterSet registers;
    std::array<Result, kMostInFlight + 1> ring;

    Result& at(uint64_t position) { return ring[position % ring.size()]; }
  };

  void check(const Footprint& instruction);
  void send(const Footprint& instruction);
  void retire(Pipe pipe, unsigned count);

  RegisterSet pending_;
  std::array<InFlight, kPipes> pipes_;
};

}  // namespace rdna
