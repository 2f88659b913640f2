// The kernels. Those whose names end in _primes also have the radices 11 and 13, which take more registers and code.
#include "libraries/cufft/kernels/pass.h"

namespace ferry::cufft {

template <class R, Form kFrom, Form kTo, bool kIsTwisted, int... kOtherRadices>
FERRY_DEVICE void transform(const Pass& pass) {
  const BlockOfPass<R, kFrom, kTo, kIsTwisted> block(pass);
  if constexpr (16 * sizeof(Point<R>) <= kButterflyBytes) {
    block.template run<16, 8, 4, 2, 3, 5, 7, 1, kOtherRadices...>();
  } else {
    block.template run<8, 4, 2, 3, 5, 7, 1, kOtherRadices...>();
  }
}

// Calls `access` with a number of the type that a side stores.
template <class R, class Access>
FERRY_DEVICE auto withStoredType(const Side& side, Access access) {
  if constexpr (__is_same(R, f32)) {
    if (side.storage == Storage::F16) return access(f16{});
    if (side.storage == Storage::Bf16) return access(bf16{});
  }
  return access(R{});
}

template <class R>
FERRY_DEVICE void copy(const Copy& copy) {
  const Size number = Size{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (number >= copy.points.count) return;
  const Line line = locate(copy.points, number);
  const Size index = line.mark;
  Complex<R> value{};
  if (index < copy.length) {
    value = withStoredType<R>(copy.from, [&]<class T>(T) {
      return read<R, T>(copy.from, copy.from.form, copy.from.base + line.from, index, copy.length);
    });
    if (copy.factors) value = value * entry<R>(copy.factors, index);
  }
  withStoredType<R>(copy.to, [&]<class T>(T) {
    writeAs<R, T>(copy.to.base + line.to + index * copy.to.stride, copy.to.form,
                  conjugateIf(copy.to.isConjugated, value));
  });
}

#define FERRY_PASS(name, R, from, to, isTwisted)                                \
  FERRY_KERNEL(name##_##R, Pass, transform<R, Form::from, Form::to, isTwisted>) \
  FERRY_KERNEL(name##_##R##_primes, Pass, transform<R, Form::from, Form::to, isTwisted, 11, 13>)

#define FERRY_KERNELS(R)                         \
  FERRY_PASS(c2c, R, Complex, Complex, false)    \
  FERRY_PASS(twisted, R, Complex, Complex, true) \
  FERRY_PASS(r2c, R, Real, Hermitian, false)     \
  FERRY_PASS(c2r, R, Hermitian, Real, false)     \
  FERRY_KERNEL(copy_##R, Copy, copy<R>)

FERRY_KERNELS(f32)
FERRY_KERNELS(f64)

}  // namespace ferry::cufft
