#include "virtual_gpu/rdna/isa/scoreboard.h"

#include <bit>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

constexpr const char* kPipeNames[kPipes] = {"vector memory", "LDS", "a message", "scalar memory"};

// Whether the instruction's result is sure to land after those that are in the pipe already.
bool writesAfter(const Footprint& instruction, Pipe pipe) {
  if (instruction.pipes != 1 << pipe) return false;
  return pipe == kLdsPipe || (pipe == kVectorMemoryPipe && model().loadsWriteInOrder);
}

}  // namespace

void Scoreboard::reset() {
  pending_ = {};
  for (InFlight& pipe : pipes_) {
    pipe.sent = pipe.first = pipe.end = 0;
    pipe.registers = {};
  }
}

void Scoreboard::check(const Footprint& instruction) {
  for (const Pipe pipe : {kVectorMemoryPipe, kLdsPipe, kMessagePipe, kScalarMemoryPipe}) {
    await(pipe, kMostInFlight);
    const auto forbid = [&](const RegisterSet& registers, const char* use) {
      if (!registers.intersects(pipes_[pipe].registers)) return;
      throw Fault{registers.nameOfFirstSharedWith(pipes_[pipe].registers) + " is " + use +
                  " before the wait for its value from " + kPipeNames[pipe]};
    };
    forbid(instruction.read, "read");
    if (!writesAfter(instruction, pipe)) forbid(instruction.written, "overwritten");
  }
}

void Scoreboard::send(const Footprint& instruction) {
  for (unsigned rest = instruction.pipes; rest != 0; rest &= rest - 1) {
    const auto number = static_cast<Pipe>(std::countr_zero(rest));
    InFlight& pipe = pipes_[number];
    if (instruction.hasResult) {
      if (pipe.end - pipe.first > kMostInFlight) retire(number, kMostInFlight);
      pipe.at(pipe.end++) = {pipe.sent, &instruction.written};
      pipe.registers |= instruction.written;
      pending_ |= instruction.written;
    }
    ++pipe.sent;
  }
}

void Scoreboard::retire(Pipe number, unsigned count) {
  // Scalar loads come back in any order, so only a count of zero says which have.
  if (number == kScalarMemoryPipe && count != 0) return;
  InFlight& pipe = pipes_[number];
  const uint64_t before = pipe.first;
  if (count == 0) pipe.first = pipe.end;
  while (pipe.first != pipe.end && pipe.sent - pipe.at(pipe.first).ticket > count) ++pipe.first;
  if (pipe.first == before) return;
  RegisterSet registers;
  for (uint64_t position = pipe.first; position != pipe.end; ++position) registers |= *pipe.at(position).registers;
  pipe.registers = registers;
  for (const InFlight& other : pipes_) registers |= other.registers;
  pending_ = registers;
}

}  // namespace rdna
