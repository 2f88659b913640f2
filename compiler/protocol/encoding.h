// Values as bytes, for the helper's socket and for the cache. Both ends are one build of Ferry, so there are no tags
// and no versions: a struct is its fields in order, which structured bindings enumerate, as in Boost.PFR.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "support/bytes.h"
#include "support/error.h"

namespace ferry::compiler {
namespace encoding {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr size_t countFields() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return countFields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <class Struct>
auto fieldsOf(Struct& value) {
#define FERRY_FIELDS(count, ...)                                       \
  if constexpr (countFields<std::remove_const_t<Struct>>() == count) { \
    auto& [__VA_ARGS__] = value;                                       \
    return std::tie(__VA_ARGS__);                                      \
  }
  FERRY_FIELDS(1, a)
  FERRY_FIELDS(2, a, b)
  FERRY_FIELDS(3, a, b, c)
  FERRY_FIELDS(4, a, b, c, d)
  FERRY_FIELDS(5, a, b, c, d, e)
  FERRY_FIELDS(6, a, b, c, d, e, f)
  FERRY_FIELDS(7, a, b, c, d, e, f, g)
  FERRY_FIELDS(8, a, b, c, d, e, f, g, h)
  FERRY_FIELDS(9, a, b, c, d, e, f, g, h, i)
  FERRY_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  FERRY_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  FERRY_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  FERRY_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  FERRY_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
#undef FERRY_FIELDS
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Sequence = requires(T sequence) { sequence.resize(0); };
template <class T>
concept Optional = requires(T optional) { optional.has_value(); };

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (Scalar<T>) {
    bytes += bytesOf(value);
  } else if constexpr (Optional<T>) {
    put(bytes, value.has_value());
    if (value) put(bytes, *value);
  } else if constexpr (Sequence<T>) {
    put(bytes, value.size());
    if constexpr (sizeof value[0] == 1) {
      bytes.append(reinterpret_cast<const char*>(value.data()), value.size());
    } else {
      for (const auto& element : value) put(bytes, element);
    }
  } else {
    std::apply([&](const auto&... fields) { (put(bytes, fields), ...); }, fieldsOf(value));
  }
}

[[noreturn]] inline void failToDecode() {
  fail(Failure::CompilerFailed, "ferry-compile and this library are from different builds of Ferry; reinstall it");
}

inline std::string_view take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) failToDecode();
  bytes.remove_prefix(count);
  return {bytes.data() - count, count};
}

template <class T>
void get(std::string_view& bytes, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = take(bytes, 1)[0] != 0;
  } else if constexpr (Scalar<T>) {
    value = *valueAt<T>(take(bytes, sizeof value));
  } else if constexpr (Optional<T>) {
    bool present = false;
    get(bytes, present);
    if (present) get(bytes, value.emplace());
  } else if constexpr (Sequence<T>) {
    size_t size = 0;
    get(bytes, size);
    if constexpr (sizeof value[0] == 1) {
      std::string_view elements = take(bytes, size);
      value.resize(size);
      if (size) elements.copy(reinterpret_cast<char*>(value.data()), size);
    } else {
      while (value.size() < size) get(bytes, value.emplace_back());
    }
  } else {
    std::apply([&](auto&... fields) { (get(bytes, fields), ...); }, fieldsOf(value));
  }
}

}  // namespace encoding

template <class... T>
std::string encode(const T&... values) {
  std::string bytes;
  (encoding::put(bytes, values), ...);
  return bytes;
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  encoding::get(bytes, value);
  if (!bytes.empty()) encoding::failToDecode();
  return value;
}

}  // namespace ferry::compiler
