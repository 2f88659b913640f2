#include "libraries/cufft/passes.h"

#include <algorithm>
#include <bit>
#include <span>

#include "libraries/cufft/factors.h"
#include "libraries/cufft/roots.h"

namespace ferry::cufft {
namespace {

// Where the sub-transform with this number starts, after those stages. Its digits lie in reverse order.
int positionOf(int number, std::span<const Stage> earlier) {
  int position = 0;
  for (const Stage& stage : earlier) {
    position += number % stage.radix * stage.step;
    number /= stage.radix;
  }
  return position;
}

const char* familyOf(const Pass& pass) {
  if (pass.fineRoots) return "twisted";
  return pass.from.form == Form::Real ? "r2c" : pass.to.form == Form::Real ? "c2r" : "c2c";
}

// Splits the axis in two: `outer` parts, each of `inner` neighbouring points. The inner stays the axis.
void splitAxis(Array& array, size_t axis, Size inner) { array.strides.push_back(array.strides[axis] * inner); }

}  // namespace

PreparedPass::PreparedPass(Size length, Size whole, Precision precision) {
  pass_.length = static_cast<int>(length);
  prepareStages(precision);
  if (whole > length) prepareTwist(whole, precision);
}

// Butterflies are in the order of their first results, so that the last stage's stores coalesce. Neighbours then lie
// the first stage's step apart. That step and the pitch of lines are odd, which puts them in different banks.
void PreparedPass::prepareStages(Precision precision) {
  const std::vector<int> radices = radicesOf(pass_.length, precision);
  std::vector<Butterfly> butterflies;
  Roots twiddles;
  int transforms = 1;  // That the earlier stages have cut a line into.
  for (int radix : radices) {
    const int columns = pass_.length / transforms / radix;
    const std::span<const Stage> earlier(pass_.stages, pass_.stageCount);
    pass_.stages[pass_.stageCount++] = {.radix = radix,
                                        .butterflies = pass_.length / radix,
                                        .step = earlier.empty() ? columns | 1 : columns,
                                        .columns = columns,
                                        .table = butterflies.size() * sizeof(Butterfly),
                                        .twiddles = twiddles.size() * bytesOfPoint(precision)};
    for (int column = 0; column < columns; ++column) {
      for (int number = 0; number < transforms; ++number)
        butterflies.push_back(
            {static_cast<uint16_t>(positionOf(number, earlier) + column), static_cast<uint16_t>(column)});
    }
    for (Size row = 1; row < radix; ++row) {
      for (Size column = 0; column < columns; ++column)
        twiddles.push_back(rootOfUnity(row * column, Size{radix} * columns));
    }
    transforms *= radix;
    hasLargePrimes_ |= radix == 11 || radix == 13;
  }
  pass_.pitch = pass_.stages[0].radix * pass_.stages[0].step | 1;
  butterflies_ = DeviceBuffer(butterflies);
  twiddles_ = upload(twiddles, precision);
  for (Stage& stage : std::span(pass_.stages, pass_.stageCount)) {
    stage.table += butterflies_.address();
    stage.twiddles += twiddles_.address();
  }
}

void PreparedPass::prepareTwist(Size whole, Precision precision) {
  pass_.fineBits = std::bit_width<Address>(whole) / 2;
  const Size fine = Size{1} << pass_.fineBits;
  Roots roots;
  for (Size k = 0; k < fine; ++k) roots.push_back(rootOfUnity(k, whole));
  for (Size k = 0; k < whole; k += fine) roots.push_back(rootOfUnity(k, whole));
  roots_ = upload(roots, precision);
  pass_.fineRoots = roots_.address();
  pass_.coarseRoots = roots_.address() + fine * bytesOfPoint(precision);
}

void PreparedPass::run(const Launcher& launcher, const Lines& lines, const Side& from, const Side& to) const {
  Pass pass = pass_;
  pass.from = from, pass.to = to, pass.lines = lines;
  const Size points = pointsInBlock(launcher.precision), padded = points + points / 4;  // Within 48 KiB.
  pass.linesPerBlock =
      static_cast<int>(std::min<Size>({points / pass.length, padded / pass.pitch, kBlockThreads, lines.count}));
  const Line& nextLine = lines.dimensions[0].stride;
  for (int i = 0; i < pass.stageCount; ++i) {
    Stage& stage = pass.stages[i];
    stage.isLineFastest = i == 0 ? nextLine.from < from.stride : nextLine.to < to.stride;
    stage.fastest = stage.isLineFastest ? pass.linesPerBlock : stage.butterflies;
    stage.reciprocal = groupsOf(Size{1} << 31, stage.fastest);
  }
  launcher.launch(familyOf(pass), hasLargePrimes_ ? "_primes" : "", groupsOf(lines.count, pass.linesPerBlock),
                  bytesOfPoint(launcher.precision) * pass.linesPerBlock * pass.pitch, &pass);
}

Passes::Passes(Size length, Precision precision) {
  for (Size part : lengthsOfPasses(length, precision)) {
    passes_.emplace_back(part, length, precision);
    length /= part;
  }
}

void Passes::run(const Launcher& launcher, Shape shape, Array from, Array to, Array work) const {
  const size_t axis = shape.axis;
  work.isConjugated = false;
  for (const PreparedPass& pass : std::span(passes_).first(passes_.size() - 1)) {
    const Size rows = pass.length(), columns = shape.length() / rows;
    const size_t down = shape.extents.size();
    shape.extents[axis] = columns;
    shape.extents.push_back(rows);
    splitAxis(from, axis, columns);
    splitAxis(work, axis, columns);
    pass.run(launcher, linesOf({shape.extents, down}, from, work, axis), from.along(down), work.along(down));
    from = work;
    // Result k of row r is the whole line's result r + rows * k.
    splitAxis(to, axis, 1);
    to.strides[axis] *= rows;
  }
  passes_.back().run(launcher, linesOf(shape, from, to), from.along(axis), to.along(axis));
}

}  // namespace ferry::cufft
