#include "runtime/level_zero/intel_gpus.h"

#include <algorithm>
#include <ranges>

#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

using enum LargeRegisterFile;

struct Family {
  uint32_t firstIpVersion;
  std::string_view pciIds;  // Their high bytes.
  IntelGpu gpu;
};

constexpr Family kFamilies[] = {
    // Tiger Lake, Iris Xe MAX, Rocket Lake, Alder Lake, Raptor Lake.
    {ipVersionOf(12, 0), "\x9a\x49\x4c\x46\xa7", {"tgllp", NotByOption, false}},
    // Arc A-series, Flex.
    {ipVersionOf(12, 55), "\x4f\x56", {"dg2", OnRequest, false}},
    // Data Center GPU Max.
    {ipVersionOf(12, 60), "\x0b", {"pvc", IfCompilerChooses, true, false}},
    // Data Center GPU Max 1550VG.
    {ipVersionOf(12, 61), "", {"pvc", IfCompilerChooses, true, false, false}},
    // Meteor Lake, Arrow Lake.
    {ipVersionOf(12, 70), "\x7d", {"mtl", OnRequest, false}},
    // Arc B-series.
    {ipVersionOf(20, 1), "\xe2", {"bmg", IfCompilerChooses}},
    // Lunar Lake.
    {ipVersionOf(20, 4), "\x64", {"lnl", IfCompilerChooses}},
    // Panther Lake, Wildcat Lake, Nova Lake, and whatever follows.
    {ipVersionOf(30, 0), "\xb0", {"ptl"}},
};

}  // namespace

IntelGpu recogniseIntelGpu(std::string_view name, uint32_t ipVersion, uint32_t pciId) {
  const bool givesIpVersion = ipVersion >= ipVersionOf(1, 0);
  for (const Family& family : kFamilies | std::views::reverse) {
    if (givesIpVersion ? ipVersion >= family.firstIpVersion
                       : std::ranges::count(family.pciIds, static_cast<char>(pciId >> 8)) != 0)
      return family.gpu;
  }
  if (givesIpVersion) fail(Failure::Unsupported, "{} is older than Tiger Lake", name);
  return {};
}

}  // namespace ferry::runtime::level_zero
