#include "virtual_gpu/rdna/isa/vector_alu.h"

#include <xmmintrin.h>

#include "virtual_gpu/rdna/isa/lane_shuffle.h"
#include "virtual_gpu/rdna/isa/vector_source.h"

namespace rdna {
namespace {

using Form = VectorOpcode::Form;

// Makes the host round as the wave does, for as long as it lives.
class RoundingScope {
 public:
  explicit RoundingScope(Mode::Rounding rounding) : directed_(rounding != Mode::Rounding::Nearest) {
    constexpr unsigned kHostModes[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO};
    if (directed_) _mm_setcsr(_MM_MASK_MASK | kHostModes[static_cast<size_t>(rounding)]);
  }
  ~RoundingScope() {
    if (directed_) _mm_setcsr(_MM_MASK_MASK);
  }

 private:
  bool directed_;
};

void clampToUnit(Type type, Lanes* words, bool nanToZero) {
  transformFloats(type, words, [nanToZero]<class T>(T value) {
    if (isNan(value)) return nanToZero ? fromBits<T>(0) : value;
    return fromBits<T>(isNegative(value) ? 0 : std::min(bitsOf(value), Format<T>::kOne));
  });
}

// One application of an opcode's function to all lanes.
struct Operation {
  VectorOpcode opcode;
  std::array<Source, kMaxSources> sources;
  unsigned sourceCount = 0;
  Operand destination;
  Operand flagDestination;
  bool toHighHalf = false;
  bool clamp = false;
  std::optional<SdwaField> field;
  std::optional<LaneShuffle> dpp;

  void declare(Footprint& footprint) const {
    using enum Operand::Part;
    for (unsigned i = 0; i < sourceCount; ++i) footprint.reads(sources[i].operand, sources[i].part());
    footprint.writes(destination, !is16Bit(opcode.result) || field ? Whole : toHighHalf ? High : Low);
  }

  // Returns the lanes to write.
  LaneMask compute(const Wave& wave, LaneResults& results) const {
    std::array<Staging, kMaxSources> staging;
    LaneSources words;
    LaneMask written = wave.exec();
    for (unsigned i = 0; i < sourceCount; ++i) {
      // A dot product's first operand gives two parameters.
      if (dpp && i < (opcode.form == Form::DotOfPairs ? 2 : 1)) {
        written = dpp->apply(wave.vgpr[sources[i].operand.index], staging[i][0], wave.exec());
        sources[i].modify(wave, staging[i]);
        words[i] = staging[i].data();
      } else {
        words[i] = sources[i].fetch(wave, staging[i]);
      }
    }
    {
      const RoundingScope scope(wave.mode.rounding(opcode.result));
      opcode.kernel(words, results, clamp);
    }
    if (wave.mode.flushesOutput(opcode.result)) flushDenormals(opcode.result, results.words.data());
    if (clamp) clampToUnit(opcode.result, results.words.data(), wave.mode.clampsNanToZero());
    return written;
  }

  void commit(Wave& wave, LaneResults& results, LaneMask written) const {
    if (field) {
      field->insert(results.words[0], wave.vgpr[destination.index]);
    } else if (is16Bit(opcode.result)) {
      const Lanes& old = wave.vgpr[destination.index];
      const uint32_t shift = toHighHalf ? 16 : 0, kept = toHighHalf ? 0xffff : 0xffff'0000;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        results.words[0][lane] = results.words[0][lane] << shift | (old[lane] & kept);
      }
    }
    if (opcode.result != Type::Flag) wave.writeLanes(destination.index, results.words[0], written);
    if (wordsOf(opcode.result) == 2) wave.writeLanes(destination.index + 1, results.words[1], written);
    if (opcode.setsFlag) {
      LaneMask flags = 0;
      for (unsigned lane = 0; lane < kLanes; ++lane) flags |= results.flag[lane] << lane;
      wave.sgpr[flagDestination.index] = flags & written;
    }
  }
};

Source readSource(Statement& statement, const Operation& operation, Type type) {
  if (statement.operandsLeft() != 0) return {statement.sourceWithSigns(type), type};
  if (operation.opcode.constant) return {Operand::constant(*operation.opcode.constant), type};
  return {type == Type::Flag ? Operand::scalar(kVcc) : operation.destination, type};
}

// VOP3P's modifiers for one half of the result: a bit for each operand.
struct HalfSelection {
  uint32_t high, negate;

  static HalfSelection ofLow(Statement& statement) { return {statement.mask("op_sel"), statement.mask("neg_lo")}; }
  static HalfSelection ofHigh(Statement& statement) {
    return {statement.mask("op_sel_hi", ~0U), statement.mask("neg_hi")};
  }

  Source apply(Source source, unsigned position) const {
    source.high = source.operand.usesHighHalf(is16Bit(source.type) && hasLane(high, position));
    source.operand.negate ^= hasLane(negate, position);
    return source;
  }
};

void readSources(Statement& statement, Operation& operation) {
  const VectorOpcode& opcode = operation.opcode;
  auto& sources = operation.sources;
  if (opcode.form == Form::DotOfPairs) {
    const HalfSelection low = HalfSelection::ofLow(statement), high = HalfSelection::ofHigh(statement);
    for (unsigned position = 0; position < 2; ++position) {
      const Source pair = readSource(statement, operation, opcode.sources[0]);
      sources[operation.sourceCount++] = low.apply(pair, position);
      sources[operation.sourceCount++] = high.apply(pair, position);
    }
    sources[operation.sourceCount++] = low.apply(readSource(statement, operation, opcode.sources.back()), 2);
    operation.toHighHalf = operation.destination.usesHighHalf(hasLane(low.high, 3));
    return;
  }
  const bool mixed = opcode.form == Form::Mixed || opcode.form == Form::MixedToHigh;
  const uint32_t halves = mixed ? statement.mask("op_sel_hi") : 0;
  const HalfSelection selection{
      opcode.form == Form::Packed ? 0 : statement.mask("op_sel", opcode.form == Form::ScalarOfHigh), 0};
  for (unsigned& i = operation.sourceCount; i < kMaxSources && opcode.sources[i] != Type::None; ++i) {
    sources[i] =
        selection.apply(readSource(statement, operation, hasLane(halves, i) ? Type::F16 : opcode.sources[i]), i);
    sources[i].widened = hasLane(halves, i);
    sources[i].field = SdwaField::ofSource(statement, i);
  }
  operation.toHighHalf = opcode.form == Form::MixedToHigh ||
                         operation.destination.usesHighHalf(hasLane(selection.high, operation.sourceCount));
}

Operation readOperation(const VectorOpcode& opcode, Statement& statement) {
  Operation operation{opcode};
  if (opcode.form == Form::DotWithSigns) operation.opcode.constant = statement.mask("neg_lo");
  if (opcode.result != Type::Flag) operation.destination = statement.destinationOrHalf();
  if (opcode.setsFlag) {
    operation.flagDestination = opcode.form == Form::WritesExec ? Operand::scalar(kExec)
                                : opcode.form == Form::Scalar   ? Operand::scalar(kScc)
                                                                : statement.destination();
  }
  readSources(statement, operation);
  const bool floating = opcode.result == Type::F16 || opcode.result == Type::F32 || opcode.result == Type::F64;
  operation.clamp = (floating || opcode.saturates) && statement.flag("clamp");
  operation.field = SdwaField::ofDestination(statement);
  operation.dpp = parseDpp(statement);
  return operation;
}

// Both read their sources before either writes.
std::function<void(Wave&)> together(const Operation& first, const Operation& second, Footprint& footprint) {
  first.declare(footprint);
  second.declare(footprint);
  return [first, second](Wave& wave) {
    LaneResults firstResults, secondResults;
    const LaneMask firstWritten = first.compute(wave, firstResults),
                   secondWritten = second.compute(wave, secondResults);
    first.commit(wave, firstResults, firstWritten);
    second.commit(wave, secondResults, secondWritten);
  };
}

std::function<void(Wave&)> inOneLane(const Operation& operation) {
  return [operation](Wave& wave) {
    LaneResults results;
    operation.compute(wave, results);
    if (operation.opcode.setsFlag) return wave.writeScalar(operation.flagDestination, results.flag[0]);
    wave.writeScalar(operation.destination, results.words[0][0]);
  };
}

}  // namespace

std::function<void(Wave&)> bindVector(const VectorOpcode& opcode, Statement& statement) {
  const Operation operation = readOperation(opcode, statement);
  if (opcode.form != Form::Packed) {
    operation.declare(statement.footprint());
    if (opcode.form == Form::Scalar || opcode.form == Form::ScalarOfHigh) return inOneLane(operation);
    return [operation](Wave& wave) {
      LaneResults results;
      operation.commit(wave, results, operation.compute(wave, results));
    };
  }
  const auto half = [&](HalfSelection selection, bool toHighHalf) {
    Operation part = operation;
    for (unsigned i = 0; i < part.sourceCount; ++i) part.sources[i] = selection.apply(part.sources[i], i);
    part.toHighHalf = toHighHalf;
    return part;
  };
  return together(half(HalfSelection::ofLow(statement), false), half(HalfSelection::ofHigh(statement), true),
                  statement.footprint());
}

std::function<void(Wave&)> bindDual(const VectorOpcode& xOpcode, Statement& x, const VectorOpcode& yOpcode,
                                    Statement& y) {
  return together(readOperation(xOpcode, x), readOperation(yOpcode, y), x.footprint());
}

}  // namespace rdna
