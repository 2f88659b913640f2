#include "driver/trace/arguments.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "driver/kernel/library.h"
#include "driver/trace/signatures.h"
#include "support/numbers.h"
#include "support/text.h"

namespace ferry::driver::trace {
namespace {

// The program's pointers may be bad, and tracing must not crash where the call did not. Gives as much as is readable.
std::string peek(Address address, size_t bytes) {
  constexpr size_t kPageBytes = 4096;
  std::string copy(bytes, '\0');
  size_t head = std::min(bytes, kPageBytes - address % kPageBytes);
  iovec to{copy.data(), bytes}, from[] = {{pointerTo(address), head}, {pointerTo(address + head), bytes - head}};
  copy.resize(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, from, std::size(from), 0), 0));
  return copy;
}

// One character of UTF-8, or else one byte. The C library's decoders would follow the application's locale.
uint32_t takeCharacter(std::string_view& text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t length = std::countl_one(lead);
  uint32_t c = lead & lowBits(7 - std::min<size_t>(length, 7));
  bool valid = length >= 2 && length <= 4 && length <= text.size();
  for (size_t i = 1; valid && i < length; ++i) {
    valid = (text[i] & 0xc0) == 0x80;
    c = c << 6 | (text[i] & 0x3f);
  }
  valid = valid && c >= 0x80 && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
  text.remove_prefix(valid ? length : 1);
  return valid ? c : lead;
}

std::string describeAddress(Address address) { return address ? format("{:#x}", address) : "null"; }

std::string describeText(Address address) {
  constexpr size_t kLongest = 1000;
  std::string text = peek(address, kLongest);
  return text.empty() ? describeAddress(address) : quote(text.c_str());
}

std::string describeKernel(uint64_t handle) {
  if (auto function = tryFind<Function>(std::bit_cast<CUfunction>(handle))) return quote(function->facts.name);
  if (auto kernel = tryFind<LibraryKernel>(std::bit_cast<CUkernel>(handle))) return quote(kernel->facts.name);
  return describeAddress(handle);
}

std::string describeValue(const Type& type, const void* value, bool followOutputs);

// Most fields of most structures are 0, so those are left out.
std::string describeStructure(const Type& type, const char* bytes) {
  std::vector<std::string> shown;
  for (const Field& field : type.fields) {
    const char* value = bytes + field.offset;
    if (std::all_of(value, value + field.type->bytes, std::logical_not())) continue;
    shown.push_back(format("{}={}", field.name, describeValue(*field.type, value, false)));
  }
  return "{" + join(shown) + "}";
}

std::string describeValue(const Type& type, const void* value, bool followOutputs) {
  using enum Type::Kind;
  uint64_t bits = 0;
  std::memcpy(&bits, value, std::min(type.bytes, sizeof bits));
  switch (type.kind) {
    case Signed: return std::to_string(signExtend(bits, 8 * type.bytes));
    case Unsigned: return std::to_string(bits);
    case Real: return format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case Address: return describeAddress(bits);
    case Kernel: return describeKernel(bits);
    case Text: return describeText(bits);
    case Structure: return describeStructure(type, static_cast<const char*>(value));
    case Enumeration: {
      auto known = std::ranges::find(type.enumerators, static_cast<int64_t>(bits), &Enumerator::value);
      return known == type.enumerators.end() ? std::to_string(bits) : known->name;
    }
    case Input:
    case Output: {
      std::string target = type.kind == Input || followOutputs ? peek(bits, type.target->bytes) : "";
      if (target.empty() || target.size() < type.target->bytes) return describeAddress(bits);
      return "[" + describeValue(*type.target, target.data(), false) + "]";
    }
    case Opaque: break;
  }
  return "?";
}

}  // namespace

Arguments decodeArguments(std::string_view symbol, const void* const* addresses, bool succeeded) {
  auto all = signatures();
  auto found =
      std::ranges::lower_bound(all, symbol, {}, [](const Signature& next) { return std::string_view(next.symbol); });
  Arguments arguments;
  if (found == all.end() || found->symbol != symbol) return arguments;
  for (const Field& parameter : found->parameters) {
    arguments.emplace_back(parameter.name, describeValue(*parameter.type, *addresses++, succeeded));
  }
  return arguments;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    uint32_t c = takeCharacter(text);
    if (c == '"' || c == '\\') quoted += '\\';
    if (c >= ' ' && c <= '~') {
      quoted += static_cast<char>(c);
    } else if (c <= 0xffff) {
      quoted += format("\\u{:04x}", c);
    } else {
      quoted += format("\\u{:04x}\\u{:04x}", 0xd800 + ((c - 0x10000) >> 10), 0xdc00 + (c & 0x3ff));
    }
  }
  return quoted + '"';
}

}  // namespace ferry::driver::trace
