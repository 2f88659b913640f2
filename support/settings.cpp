#include "support/settings.h"

#include <charconv>
#include <cstdlib>
#include <utility>

#include "support/format.h"
#include "support/text.h"

namespace ferry {
namespace {

class SettingsReader {
 public:
  SettingsReader(const std::function<const char*(const char*)>& lookUp, std::vector<std::string>& problems)
      : lookUp_(lookUp), problems_(problems) {}

  std::string text(const char* name) const {
    const char* value = lookUp_(name);
    return value ? value : "";
  }

  template <class Value, size_t Count>
  void choice(const char* name, Value& result, const std::pair<std::string_view, Value> (&choices)[Count]) {
    std::string given = lowerCase(text(name)), known;
    if (given.empty()) return;
    for (const auto& [word, value] : choices) {
      if (word == given) {
        result = value;
        return;
      }
      known += format("{}{}", known.empty() ? "" : ", ", word);
    }
    problems_.push_back(format("{} is \"{}\", but must be one of: {}", name, text(name), known));
  }

  void count(const char* name, uint32_t& result) {
    std::string given = text(name);
    if (given.empty()) return;
    uint32_t value = 0;
    auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
    if (error == std::errc() && !*end) {
      result = value;
    } else {
      problems_.push_back(format("{} is \"{}\", but must be a whole number", name, given));
    }
  }

  void size(const char* name, uint64_t& result) {
    std::string given = lowerCase(text(name));
    if (given.empty()) return;
    uint32_t count = 0;
    auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), count);
    std::string_view unit = end + (*end == ' ');
    size_t power = unit.empty() ? 0 : std::string_view("bkmg").find(unit[0]);
    std::string_view tail = unit.substr(!unit.empty());
    if (error == std::errc() && power != unit.npos && (tail.empty() || (power && (tail == "b" || tail == "ib")))) {
      result = uint64_t{count} << (10 * power);
    } else {
      problems_.push_back(format("{} is \"{}\", but must be a whole size such as 500M or 2G, or 0", name, text(name)));
    }
  }

 private:
  const std::function<const char*(const char*)>& lookUp_;
  std::vector<std::string>& problems_;
};

std::string cacheDirectory(const SettingsReader& reader) {
  if (std::string chosen = reader.text("FERRY_CACHE_DIR"); !chosen.empty()) return chosen;
  if (std::string base = reader.text("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/ferry";
  std::string home = reader.text("HOME");
  return home.empty() ? "" : home + "/.cache/ferry";
}

}  // namespace

Settings readSettings(const std::function<const char*(const char*)>& lookUp) {
  Settings result;
  SettingsReader reader(lookUp, result.problems);
  reader.choice("FERRY_DEVICE", result.device, kDeviceChoices);
  reader.choice("FERRY_LOG", result.logLevel,
                {{"off", LogLevel::Off},
                 {"error", LogLevel::Error},
                 {"warning", LogLevel::Warning},
                 {"info", LogLevel::Info},
                 {"debug", LogLevel::Debug}});
  reader.choice<uint32_t>("FERRY_COMPUTE_CAPABILITY", result.computeCapability,
                          {{"5.0", 50},
                           {"5.2", 52},
                           {"6.0", 60},
                           {"6.1", 61},
                           {"7.0", 70},
                           {"7.5", 75},
                           {"8.0", 80},
                           {"8.6", 86},
                           {"8.9", 89}});
  reader.choice<bool>("FERRY_SHARED_LIMIT", result.reportsHardwareShared, {{"cuda", false}, {"hardware", true}});
  result.cacheDir = cacheDirectory(reader);
  reader.size("FERRY_CACHE_SIZE", result.cacheBytes);
  result.traceFile = reader.text("FERRY_TRACE");
  result.dumpDir = reader.text("FERRY_DUMP_DIR");
  result.dumpKernel = reader.text("FERRY_DUMP_KERNEL");
  reader.count("FERRY_DUMP_COUNT", result.dumpCount);
  result.amdPasses = reader.text("FERRY_AMD_PASSES");
  return result;
}

const Settings& settings() {
  // Never destroyed: applications call CUDA from their own destructors.
  static const Settings& instance = *new Settings(readSettings(std::getenv));
  return instance;
}

}  // namespace ferry
