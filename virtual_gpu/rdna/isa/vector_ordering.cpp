// The vector ALU's comparisons, minima and maxima, for every type.
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

// Each is at the position that is its set of Outcomes.
constexpr std::string_view kIntegerConditions[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
constexpr std::string_view kFloatConditions[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                 "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};

void addTest(Opcodes& table, std::string_view condition, std::string_view type, const VectorOpcode& opcode,
             std::optional<uint32_t> constant = {}) {
  table.add(spell("v_cmp_", condition, type), opcode.as(VectorOpcode::Form::Plain, constant));
  table.add(spell("v_cmpx_", condition, type), opcode.as(VectorOpcode::Form::WritesExec, constant));
}

// The bit of v_cmp_class's mask: two kinds of NaN, then from -infinity up to +infinity.
template <class T>
unsigned classOf(T value) {
  if (isNan(value)) return isSignalling(value) ? 0 : 1;
  const unsigned size = isInfinite(value) ? 3 : biasedExponent(value) != 0 ? 2 : magnitudeBits(value) != 0;
  return isNegative(value) ? 5 - size : 6 + size;
}

template <class T>
void addComparisons(Opcodes& table, std::string_view type) {
  const VectorOpcode compare = lanewise([](T a, T b, uint32_t condition) { return satisfies(a, b, condition); });
  const auto conditions =
      std::is_integral_v<T> ? std::span<const std::string_view>(kIntegerConditions) : kFloatConditions;
  for (uint32_t i = 0; i < conditions.size(); ++i) addTest(table, conditions[i], type, compare, i);
  if constexpr (!std::is_integral_v<T>) {
    // It takes bits, because it sees denormals in every mode.
    addTest(table, "class", type,
            lanewise([](BitsOf<T> a, uint32_t mask) { return hasLane(mask, classOf(fromBits<T>(a))); }));
  }
}

template <class T, T kMin(T, T), T kMax(T, T)>
T median(T a, T b, T c) {
  if constexpr (!std::is_integral_v<T>) {
    if (isNan(a) || isNan(b) || isNan(c)) return kMin(kMin(a, b), c);
  }
  return kMax(kMin(a, b), kMin(kMax(a, b), c));
}

// The words of which the mnemonics are made. There may be no median.
struct ExtremeNames {
  std::string_view min, max, median;
};

template <class T, T kMin(T, T), T kMax(T, T)>
void addExtremes(Opcodes& table, ExtremeNames names, std::string_view type) {
  const auto add = [&](std::string_view first, std::string_view second, const VectorOpcode& opcode) {
    table.add(spell("v_", spell(first, second), type), opcode);
  };
  const VectorOpcode least = lanewise([](T a, T b) { return kMin(a, b); });
  const VectorOpcode greatest = lanewise([](T a, T b) { return kMax(a, b); });
  add(names.min, "", least);
  add(names.max, "", greatest);
  if constexpr (sizeof(T) == 2) {
    add("pk_", names.min, least.as(VectorOpcode::Form::Packed));
    add("pk_", names.max, greatest.as(VectorOpcode::Form::Packed));
  }
  if constexpr (sizeof(T) <= 4) {
    add(names.min, "3", lanewise([](T a, T b, T c) { return kMin(kMin(a, b), c); }));
    add(names.max, "3", lanewise([](T a, T b, T c) { return kMax(kMax(a, b), c); }));
    if (!names.median.empty())
      add(names.median, "3", lanewise([](T a, T b, T c) { return median<T, kMin, kMax>(a, b, c); }));
  }
  if constexpr (sizeof(T) == 4 || std::is_same_v<T, Half>) {
    add(names.min, names.max, lanewise([](T a, T b, T c) { return kMax(kMin(a, b), c); }));
    add(names.max, names.min, lanewise([](T a, T b, T c) { return kMin(kMax(a, b), c); }));
  }
}

template <class T>
void addOrdered(Opcodes& table, std::string_view type) {
  addComparisons<T>(table, type);
  addExtremes<T, minimum, maximum>(table, {"min", "max", "med"}, type);
  if constexpr (!std::is_integral_v<T>) {
    addExtremes<T, extremeNumber<false>, extremeNumber<true>>(table, {"min", "max", "med"}, spell("_num", type));
    addExtremes<T, extremeOrNan<false>, extremeOrNan<true>>(table, {"minimum", "maximum"}, type);
  }
}

}  // namespace

void addVectorOrdering(Opcodes& table) {
  addOrdered<int16_t>(table, "_i16");
  addOrdered<uint16_t>(table, "_u16");
  addOrdered<int32_t>(table, "_i32");
  addOrdered<uint32_t>(table, "_u32");
  addComparisons<int64_t>(table, "_i64");
  addComparisons<uint64_t>(table, "_u64");
  addOrdered<Half>(table, "_f16");
  addOrdered<float>(table, "_f32");
  addOrdered<double>(table, "_f64");
}

}  // namespace rdna
