// The element types, on the device. Each is stored as T and computed as Wide<T>.
#pragma once

#define FERRY_DEVICE __attribute__((device, always_inline)) inline
#define FERRY_SHARED __attribute__((shared))

// Defines the kernel `name`, which passes its one argument to a function. A library has its own kBlockThreads.
#define FERRY_KERNEL_OF(threads, name, Argument, ...) \
  extern "C" __attribute__((global, launch_bounds(threads))) void name(Argument argument) { __VA_ARGS__(argument); }
#define FERRY_KERNEL(...) FERRY_KERNEL_OF(kBlockThreads, __VA_ARGS__)

namespace ferry::libraries {

struct BFloat {
  unsigned short bits;

  BFloat() = default;
  FERRY_DEVICE explicit BFloat(float value) {
    constexpr unsigned short kNan = 0x7fff;
    unsigned wide = __builtin_bit_cast(unsigned, value);
    bits = value != value ? kNan : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;  // To nearest, ties to even.
  }
  FERRY_DEVICE explicit operator float() const { return __builtin_bit_cast(float, unsigned{bits} << 16); }
};

template <class R>
struct Complex {
  R re, im;

  FERRY_DEVICE friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  FERRY_DEVICE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  FERRY_DEVICE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  FERRY_DEVICE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Scaled, so that the squares neither overflow nor vanish.
  FERRY_DEVICE friend Complex operator/(Complex a, Complex b) {
    R scale = __builtin_elementwise_abs(b.re) + __builtin_elementwise_abs(b.im);
    Complex unit{b.re / scale, -b.im / scale}, product = Complex{a.re / scale, a.im / scale} * unit;
    R square = unit.re * unit.re + unit.im * unit.im;
    return {product.re / square, product.im / square};
  }
};

// As the kernels' names have them.
using f16 = _Float16;
using bf16 = BFloat;
using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;
using i8 = signed char;
using i32 = int;

template <class T>
struct Traits {
  using Wide = T;
  using Real = T;
};
template <>
struct Traits<f16> {
  using Wide = float;
  using Real = f16;
};
template <>
struct Traits<bf16> {
  using Wide = float;
  using Real = bf16;
};
template <>
struct Traits<i8> {
  using Wide = i32;
  using Real = i8;
};
template <class R>
struct Traits<Complex<R>> {
  using Wide = Complex<R>;
  using Real = R;
};
template <class T>
using Wide = Traits<T>::Wide;
template <class T>
using Real = Traits<T>::Real;

// Any number as a complex one.
template <class R>
FERRY_DEVICE Complex<R> parts(R value) {
  return {value, 0};
}
template <class R>
FERRY_DEVICE Complex<R> parts(Complex<R> value) {
  return value;
}

template <class T>
FERRY_DEVICE T conjugateIf(bool, T value) {
  return value;
}
template <class R>
FERRY_DEVICE Complex<R> conjugateIf(bool condition, Complex<R> value) {
  return {value.re, condition ? -value.im : value.im};
}

template <class T>
FERRY_DEVICE T conjugate(T value) {
  return conjugateIf(true, value);
}

// Times a real number.
template <class T>
FERRY_DEVICE T scaled(T value, Real<T> factor) {
  if constexpr (__is_same(T, Real<T>)) {
    return value * factor;
  } else {
    return {value.re * factor, value.im * factor};
  }
}

template <class T>
FERRY_DEVICE Real<T> squaredMagnitude(T value) {
  return parts(value * conjugate(value)).re;
}

// BLAS measures a complex number so.
template <class T>
FERRY_DEVICE Real<T> sumOfParts(T value) {
  return __builtin_elementwise_abs(parts(value).re) + __builtin_elementwise_abs(parts(value).im);
}

}  // namespace ferry::libraries
