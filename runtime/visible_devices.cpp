#include "runtime/visible_devices.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "support/format.h"

namespace ferry::runtime {
namespace {

std::string uuidName(const std::array<uint8_t, 16>& uuid) {
  std::string name = "GPU";
  for (size_t i = 0; i < uuid.size(); ++i) {
    bool startsGroup = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    name += format("{}{:02x}", startsGroup ? "-" : "", uuid[i]);
  }
  return name;
}

std::optional<size_t> deviceNamed(std::string_view entry, std::span<const std::array<uint8_t, 16>> uuids) {
  entry.remove_prefix(std::min(entry.find_first_not_of(' '), entry.size()));
  if (entry.starts_with("GPU-")) {
    auto matches = [&](const auto& uuid) { return uuidName(uuid).starts_with(entry); };
    if (std::ranges::count_if(uuids, matches) != 1) return std::nullopt;
    return std::ranges::find_if(uuids, matches) - uuids.begin();
  }
  size_t index = 0;
  if (std::from_chars(entry.begin(), entry.end(), index).ec != std::errc() || index >= uuids.size()) return {};
  return index;
}

}  // namespace

std::vector<size_t> visibleDevices(std::string_view list, std::span<const std::array<uint8_t, 16>> uuids) {
  std::vector<size_t> visible;
  while (!list.empty()) {
    std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    std::optional<size_t> index = deviceNamed(entry, uuids);
    if (!index) break;
    if (std::ranges::count(visible, *index)) return {};
    visible.push_back(*index);
  }
  return visible;
}

void leaveOutIntegratedGpus(Discovery& found) {
  const auto isIntegrated = [](const auto& device) { return device->info().integrated; };
  if (std::ranges::all_of(found.devices, isIntegrated)) return;
  for (const auto& device : found.devices) {
    if (isIntegrated(device))
      found.absences.push_back(format("{}: it is integrated, and there is a discrete GPU", device->info().name));
  }
  std::erase_if(found.devices, isIntegrated);
}

}  // namespace ferry::runtime
