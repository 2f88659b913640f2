#include "libraries/cufft/transform.h"

#include <algorithm>
#include <limits>

namespace ferry::cufft {
namespace {

// The spectrum's, in which the outer axes are transformed.
Form spectrumOf(const Types& types) { return types.from == Form::Complex ? Form::Complex : Form::Hermitian; }

// Room for either side, at the computed precision.
Size bytesOfCopy(const Problem& problem) {
  return problem.shapeOf(Form::Complex).points() * bytesOfPoint(problem.types.precision);
}

// A block reads its lines before it writes them. In place that is enough, unless a result lands in another line.
bool linesStayPut(const Problem& problem, const Array& from, const Array& to) {
  const Shape source = problem.shapeOf(from.form), target = problem.shapeOf(to.form);
  Size nearestLine = std::numeric_limits<Size>::max();
  for (size_t i = 0; i < source.axis; ++i) {
    if (source.extents[i] == 1) continue;
    if (from.strides[i] != to.strides[i]) return false;
    nearestLine = std::min(nearestLine, from.strides[i]);
  }
  return (from.form == to.form && from.strides.back() == to.strides.back()) ||
         std::max(source.length() * from.strides.back(), target.length() * to.strides.back()) <= nearestLine;
}

// As batches do that lie less than their size apart.
bool overlapsItself(const Array& array, const Shape& shape) {
  Size span = 1;
  for (size_t i : nearestFirst(array, array)) {
    if (shape.extents[i] > 1 && array.strides[i] < span) return true;
    span += (shape.extents[i] - 1) * array.strides[i];
  }
  return false;
}

Array withForm(Array array, Form form) {
  array.form = form;
  return array;
}

}  // namespace

Transform::Transform(Problem problem) : problem_(std::move(problem)) {
  for (Size length : problem_.lengths) axes_.emplace_back(length, problem_.types.precision);
}

// The passes take only f32 and f64, so 16-bit arrays are copied at both ends.
Size Transform::workBytes(const Problem& problem) {
  const Types& types = problem.types;
  Size most = AxisTransform::workBytes(problem.shapeOf(Form::Complex), types.from == Form::Complex, types.precision);
  for (Shape shape = problem.shapeOf(spectrumOf(types)); --shape.axis > 0;)
    most = std::max(most, AxisTransform::workBytes(shape, true, types.precision));
  return most + (types.storage == Storage::AsComputed ? 0 : 2 * bytesOfCopy(problem));
}

void Transform::run(Address input, Address output, bool isInverse, CUstream stream, Address work) const {
  const Types& types = problem_.types;
  const Launcher launcher{types.precision, stream};
  const Array from = problem_.arrayOf(types.from, problem_.input, input, input == output);
  const Array to = problem_.arrayOf(types.to, problem_.output, output, input == output);
  const auto dense = [&](const Array& model, Address base) {
    return withForm(denseLike(model, problem_.shapeOf(model.form), types.precision, base), model.form);
  };
  const auto copy = [&](const Array& source, const Array& target) {
    launcher.copy(problem_.shapeOf(source.form), source, target, problem_.lengths.back());
  };

  const Size copyBytes = bytesOfCopy(problem_);
  if (types.storage != Storage::AsComputed) {
    const Array wideFrom = dense(from, work), wideTo = dense(to, work + copyBytes);
    copy(from, wideFrom);
    runAxes(launcher, wideFrom, wideTo, isInverse, work + 2 * copyBytes);
    copy(wideTo, to);
  } else if ((input == output && !linesStayPut(problem_, from, to)) ||
             (to.form == Form::Real && axes_.size() > 1 && overlapsItself(from, problem_.shapeOf(from.form)))) {
    // Writing would spoil input that is still needed. That is rare, so the work area has no room for this copy.
    const Scratch scratch(stream, copyBytes);
    const Array saved = dense(from, scratch.address());
    copy(from, saved);
    runAxes(launcher, saved, to, isInverse, work);
  } else {
    runAxes(launcher, from, to, isInverse, work);
  }
}

// The last axis goes from one array to the other. The outer ones are done in place, on a side that is complex. So a
// transform to real numbers in several dimensions overwrites its input, as the manual allows.
void Transform::runAxes(const Launcher& launcher, const Array& from, const Array& to, bool isInverse,
                        Address work) const {
  const auto runOuterAxes = [&](const Array& side) {
    const Array spectrum = withForm(side, Form::Complex).conjugatedIf(isInverse);
    for (Shape shape = problem_.shapeOf(side.form); --shape.axis > 0;) {
      if (shape.length() > 1) axes_[shape.axis - 1].run(launcher, shape, spectrum, spectrum, work);
    }
  };
  if (to.form == Form::Real) runOuterAxes(from);
  axes_.back().run(launcher, problem_.shapeOf(Form::Complex), from.conjugatedIf(isInverse), to.conjugatedIf(isInverse),
                   work);
  if (to.form != Form::Real) runOuterAxes(to);
}

}  // namespace ferry::cufft
