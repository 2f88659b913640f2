#include "virtual_gpu/xe/isa/scoreboard.h"

#include <algorithm>
#include <utility>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/instruction.h"
#include "virtual_gpu/xe/model.h"

namespace xe {
namespace {

// An annotation reaches this far back. A result that is further back in its pipe counts as written.
constexpr uint64_t kGreatestDistance = 7;

[[noreturn]] void reportHazard(std::string_view use, size_t number, std::string_view otherUse,
                               const Instruction& other) {
  fault("it {} r{} with no wait for `{}`, which {} it", use, number, other.text, otherUse);
}

// A distance that names no pipe is in the one that would have made the instruction's sources.
Pipe inferPipe(const Instruction& instruction) {
  if (instruction.usage.unit > Unit::Systolic || instruction.operands.size() < 2) return Pipe::All;
  const auto sources = std::span(instruction.operands).subspan(1);
  if (std::ranges::count(sources, Type::DF, &Operand::type)) return Pipe::Long;
  return std::ranges::all_of(sources, isFloat, &Operand::type) ? Pipe::Float : Pipe::Integer;
}

void requireWithinFile(const Operand& operand, uint32_t bytes) {
  const auto start = static_cast<uint32_t>(operand.offset);
  const uint32_t end = start < kAccumulators ? kMaxRegisters * model().registerBytes()
                       : start < kFlags      ? kFlags
                                             : alignUp(start + 1, kMaxRegisterBytes);
  if (start + bytes > end) fault("an operand runs past the end of its register file");
}

}  // namespace

void Footprint::add(uint32_t offset, uint32_t count) {
  const uint32_t size = model().registerBytes();
  while (count) {
    const auto number = static_cast<uint8_t>(offset / size);
    const uint32_t part = std::min(count, size - offset % size);
    if (!registers[number]) parts.push_back({number, 0});
    registers.set(number);
    std::ranges::find(parts, number, &Part::number)->bytes |= lowBits(part) << offset % size;
    offset += part;
    count -= part;
  }
}

void Footprint::addLanes(const Operand& operand, unsigned lanes) {
  for (unsigned lane = 0; lane < lanes && operand.kind == Operand::Kind::Direct; ++lane) {
    const uint32_t size = xe::bytesOf(operand.type), start = operand.region.element(lane) * size;
    requireWithinFile(operand, start + size);
    if (operand.isGeneral()) add(operand.offset + start, size);
  }
}

void Footprint::addBytes(const Operand& operand, uint32_t count) {
  if (operand.kind == Operand::Kind::Direct) requireWithinFile(operand, count);
  if (operand.isGeneral()) add(operand.offset, count);
}

uint64_t Footprint::bytesOf(size_t number) const { return std::ranges::find(parts, number, &Part::number)->bytes; }

void Scoreboard::reset() {
  awaitTokens(0, busy_);
  chain_ = {};
  drainPipes();
}

void Scoreboard::awaitTokens(uint32_t sourcesRead, uint32_t resultsWritten) {
  const uint32_t awaited = (sourcesRead | resultsWritten) & busy_;
  if (!awaited) return;
  std::array<uint64_t, kUnits> readUpTo{};
  for (uint32_t left = awaited; left; left &= left - 1) {
    const InFlight& token = tokens_[std::countr_zero(left)];
    uint64_t& turn = readUpTo[static_cast<size_t>(token.holder->usage.unit)];
    turn = std::max(turn, token.turn);
  }
  busy_ &= ~resultsWritten;
  beingRead_ = beingWritten_ = {};
  for (uint32_t left = busy_; left; left &= left - 1) {
    InFlight& token = tokens_[std::countr_zero(left)];
    if (token.turn <= readUpTo[static_cast<size_t>(token.holder->usage.unit)]) token.read = {};
    beingRead_ |= token.read;
    beingWritten_ |= token.written;
  }
}

void Scoreboard::awaitDistance(const Instruction& instruction) {
  const Waits& waits = instruction.waits;
  const Pipe awaited = waits.pipe == Pipe::Inferred ? inferPipe(instruction) : waits.pipe;
  for (unsigned pipe = 0; pipe < kPipes; ++pipe) {
    if ((awaited == Pipe::All || awaited == Pipe(pipe)) && issued_[pipe] >= waits.distance)
      retired_[pipe] = std::max(retired_[pipe], issued_[pipe] - waits.distance + 1);
  }
}

void Scoreboard::checkTokens(const Instruction& instruction, uint32_t channels) const {
  const Usage& usage = instruction.usage;
  for (uint32_t left = busy_; left; left &= left - 1) {
    const InFlight& token = tokens_[std::countr_zero(left)];
    if (!(token.channels & channels)) continue;
    const Usage& other = token.holder->usage;
    const auto check = [&](const Footprint& mine, std::string_view use, const RegisterSet& pending,
                           const Footprint& theirs, std::string_view otherUse) {
      for (const Footprint::Part& part : mine.parts) {
        // The earlier links of a chain use whole registers.
        const uint64_t bytes = theirs.registers[part.number] ? theirs.bytesOf(part.number) : ~uint64_t{0};
        if (pending[part.number] && (part.bytes & bytes)) reportHazard(use, part.number, otherUse, *token.holder);
      }
    };
    const bool inOrder = usage.unit == other.unit;
    check(usage.read, "reads", token.written, other.written, "writes");
    if (!inOrder) check(usage.written, "writes", token.read, other.read, "reads");
    if (!inOrder || usage.unit > Unit::Systolic) check(usage.written, "writes", token.written, other.written, "writes");
  }
}

void Scoreboard::checkDistances(const Instruction& instruction, uint32_t channels) const {
  for (const Footprint::Part& part : instruction.usage.read.parts) {
    const Write& write = writes_[part.number];
    if (!(write.bytes & part.bytes) || !(write.channels & channels)) continue;
    const auto pipe = static_cast<size_t>(*write.writer->usage.pipe);
    if (write.turn > retired_[pipe] && issued_[pipe] - write.turn < kGreatestDistance)
      reportHazard("reads", part.number, "writes", *write.writer);
  }
}

void Scoreboard::issue(const Instruction& instruction, uint32_t active) {
  const uint32_t channels = instruction.noMask ? ~0U : active;
  const Usage& usage = instruction.usage;
  const Waits& waits = instruction.waits;
  // To take a token is to wait for its last holder.
  awaitTokens(waits.sourcesRead, waits.resultsWritten | (waits.token ? 1U << *waits.token : 0));
  if (waits.distance) awaitDistance(instruction);

  if (((usage.read.registers & beingWritten_) | (usage.written.registers & (beingRead_ | beingWritten_))).any())
    checkTokens(instruction, active);
  checkDistances(instruction, active);

  if (usage.pipe) {
    const uint64_t turn = ++issued_[static_cast<size_t>(*usage.pipe)];
    for (const Footprint::Part& part : usage.written.parts)
      writes_[part.number] = {part.bytes, turn, channels, &instruction};
  } else if (waits.token || usage.unit == Unit::Systolic) {
    chain_ = {chain_.read | usage.read.registers, chain_.written | usage.written.registers, channels, &instruction,
              ++tokensTaken_};
    if (!waits.token) return;
    const InFlight& token = tokens_[*waits.token] = std::exchange(chain_, {});
    busy_ |= 1U << *waits.token;
    beingRead_ |= token.read;
    beingWritten_ |= token.written;
  }
}

}  // namespace xe
