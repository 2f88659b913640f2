#include "support/settings.h"

#include <gmock/gmock.h>

#include <map>

namespace ferry {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Settings settingsFrom(const std::map<std::string, std::string>& variables) {
  return readSettings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

TEST(Settings, IgnoreLetterCase) {
  Settings read = settingsFrom({{"FERRY_DEVICE", "AMD-Sim"}, {"FERRY_LOG", "Debug"}});
  EXPECT_EQ(read.device, DeviceChoice::AmdSim);
  EXPECT_EQ(read.logLevel, LogLevel::Debug);
  EXPECT_THAT(read.problems, ElementsAre());
}

TEST(Settings, AWrongValueNamesTheRightOnes) {
  Settings read = settingsFrom({{"FERRY_DEVICE", "nvidia"}});
  EXPECT_EQ(read.device, DeviceChoice::Auto);
  EXPECT_THAT(read.problems,
              ElementsAre(HasSubstr("\"nvidia\", but must be one of: auto, intel, amd, cpu, amd-sim, intel-sim")));
}

TEST(Settings, SizesTakeUnits) {
  for (const char* size : {"512M", "512 mb", "512MiB", "524288k", "536870912"}) {
    EXPECT_EQ(settingsFrom({{"FERRY_CACHE_SIZE", size}}).cacheBytes, 512 << 20) << size;
  }
  for (const char* size : {"-1", "1.5G", "lots", "5X", "2Gigs"}) {
    EXPECT_THAT(settingsFrom({{"FERRY_CACHE_SIZE", size}}).problems, ElementsAre(HasSubstr("500M or 2G"))) << size;
  }
}

TEST(Settings, TheCacheFollowsTheBaseDirectorySpecification) {
  EXPECT_EQ(settingsFrom({{"HOME", "/h"}}).cacheDir, "/h/.cache/ferry");
  EXPECT_EQ(settingsFrom({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cacheDir, "/x/ferry");
  EXPECT_EQ(settingsFrom({{"XDG_CACHE_HOME", "/x"}, {"FERRY_CACHE_DIR", "c"}}).cacheDir, "c");
  EXPECT_EQ(settingsFrom({}).cacheDir, "");
}

}  // namespace
}  // namespace ferry
