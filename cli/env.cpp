#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/output.h"

namespace ferry::cli {
namespace {

// Between two of `quote`, with each character that is special there between `before` and `after`.
std::string inQuotes(std::string_view text, char quote, std::string_view special, std::string_view before,
                     std::string_view after = "") {
  std::string result(1, quote);
  for (char c : text)
    result += special.find(c) == special.npos ? std::string(1, c) : format("{}{}{}", before, c, after);
  return result + quote;
}

}  // namespace

int printEnvironment(const std::string& syntax) {
  nlohmann::ordered_json object;
  for (const std::string& name : prepareEnvironment()) {
    const std::string value = std::getenv(name.c_str());
    if (syntax == "sh") say("export {}={}", name, inQuotes(value, '\'', "'", "'\\", "'"));
    if (syntax == "fish") say("set -gx {} {}", name, inQuotes(value, '\'', "'\\", "\\"));
    if (syntax == "systemd") say("{}={}", name, inQuotes(value, '"', "\"\\`$", "\\"));
    object[name] = value;
  }
  if (syntax == "json") say("{}", object.dump(2));
  return 0;
}

}  // namespace ferry::cli
