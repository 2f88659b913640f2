#include "driver/kernel/record_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <utility>

#include "abi/system_calls.h"
#include "support/format.h"

namespace ferry::driver {
namespace {

// Past the end it reads zeros.
class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T take() {
    T value{};
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  std::string takeString() {
    if (!take<uint64_t>()) return "(null)";
    std::string text;
    while (char c = take<char>()) text += c;
    return text;
  }

 private:
  std::string_view rest_;
};

template <class T>
std::string convertOne(const std::string& conversion, T value) {
  constexpr int kLongest = 1 << 24;  // A stray width must not take all memory.
  std::string text(std::clamp(std::snprintf(nullptr, 0, conversion.c_str(), value), 0, kLongest), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

// `conversion` is complete but for its last letter, and has no length other than 'h'.
std::string convertArgument(const std::string& conversion, char letter, FerryArgument argument, RecordReader& record) {
  switch (argument) {
    case kFerryInt: return convertOne(conversion + letter, record.take<int>());
    case kFerryDouble: return convertOne(conversion + letter, record.take<double>());
    case kFerryString: return convertOne(conversion + letter, record.takeString().c_str());
    case kFerryLong: {
      auto value = record.take<long>();
      if (letter == 'n') return {};
      if (letter == 'p') return convertOne(conversion + letter, std::bit_cast<void*>(value));
      return convertOne(conversion + 'l' + letter, value);
    }
    default: return letter == '%' ? "%" : conversion + letter;
  }
}

}  // namespace

std::string printedText(std::string_view contents) {
  RecordReader record(contents);
  FerryFormatReader reader{};
  std::string text, conversion;
  while (char c = record.take<char>()) {
    FerryArgument argument = ferryReadFormat(&reader, c);
    if (argument == kFerryStar) {
      int number = record.take<int>();
      if (number < 0 && conversion.back() == '.') {
        conversion.pop_back();  // A negative precision counts as none.
      } else {
        conversion += std::to_string(number);
      }
    } else if (reader.inConversion) {
      if (!std::strchr("lLzjt", c)) conversion += c;
    } else if (conversion.empty()) {
      text += c;
    } else {
      text += convertArgument(std::exchange(conversion, {}), c, argument, record);
    }
  }
  return text + conversion;
}

std::string assertionText(std::string_view contents) {
  RecordReader record(contents);
  auto line = record.take<uint32_t>();
  auto block = record.take<std::array<uint32_t, 3>>(), thread = record.take<std::array<uint32_t, 3>>();
  std::string condition = record.takeString(), file = record.takeString(), function = record.takeString();
  return format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", file, line, function,
                block[0], block[1], block[2], thread[0], thread[1], thread[2], condition);
}

}  // namespace ferry::driver
