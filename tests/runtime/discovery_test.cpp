#include <unistd.h>

#include "runtime/hip/hip.h"
#include "runtime/level_zero/intel_gpus.h"
#include "runtime/visible_devices.h"
#include "tests/runtime/fixture.h"

namespace ferry::runtime {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(VisibleDevices, FollowCudasRules) {
  const std::array<uint8_t, 16> uuids[] = {{0xab, 0xcd, 0, 0, 0x12}, {0xab, 0xee}, {0x01}};
  EXPECT_THAT(visibleDevices("2,0", uuids), ElementsAre(2, 0));
  EXPECT_THAT(visibleDevices("1, 2", uuids), ElementsAre(1, 2));
  EXPECT_THAT(visibleDevices("0,2,-1,1", uuids), ElementsAre(0, 2));
  EXPECT_THAT(visibleDevices("1,3,0", uuids), ElementsAre(1));
  EXPECT_THAT(visibleDevices("GPU-abe,GPU-abcd0000-12", uuids), ElementsAre(1, 0));
  for (const char* none : {"", "-1", "x", "GPU-ab", "GPU-ff", "0,1,0"}) {
    EXPECT_THAT(visibleDevices(none, uuids), IsEmpty()) << none;
  }
}

// The versions are those of compute-runtime's platforms.h.
TEST(Targets, OfIntelGpusComeFromTheirIpVersions) {
  const std::pair<uint32_t, const char*> kGpus[] = {
      {0x03000000, "tgllp"}, {0x03028000, "tgllp"}, {0x030dc008, "dg2"}, {0x030e4000, "dg2"}, {0x030f0007, "pvc"},
      {0x030f4007, "pvc"},   {0x0311c004, "mtl"},   {0x03128004, "mtl"}, {0x05004000, "bmg"}, {0x05008000, "bmg"},
      {0x05010004, "lnl"},   {0x07800004, "ptl"},   {0x0780c001, "ptl"}, {0x08c2c000, "ptl"}};
  for (const auto& [version, target] : kGpus) {
    EXPECT_EQ(level_zero::recogniseIntelGpu("", version, 0x1234).target, target) << std::hex << version;
    EXPECT_TRUE(abi::findTarget(target));
  }
  EXPECT_THAT(failureOf(Failure::Unsupported, [] { level_zero::recogniseIntelGpu("UHD 630", 0x02408009, 0x3e92); }),
              HasSubstr("UHD 630 is older than Tiger Lake"));
}

TEST(Targets, OfIntelGpusComeFromTheirPciIdsUnderAnOldDriver) {
  const std::pair<uint32_t, const char*> kGpus[] = {{0x9a49, "tgllp"}, {0x56a0, "dg2"}, {0x0bd5, "pvc"},
                                                    {0x7d55, "mtl"},   {0xe20b, "bmg"}, {0x1234, "spirv"},
                                                    {0, "spirv"}};
  for (const auto& [id, target] : kGpus) EXPECT_EQ(level_zero::recogniseIntelGpu("", 0, id).target, target);
}

TEST(Targets, OfAmdGpusComeFromTheirArchitectureAndNeedWavesOf32) {
  EXPECT_EQ(hip::targetOfAmdGpu("Radeon", "gfx1010:xnack-", 32), abi::findTarget("gfx1010"));
  EXPECT_THAT(failureOf(Failure::Unsupported, [] { hip::targetOfAmdGpu("Instinct MI210", "gfx90a:sramecc+", 64); }),
              AllOf(HasSubstr("Instinct MI210 (gfx90a)"), HasSubstr("waves of 64")));
  EXPECT_THAT(failureOf(Failure::Unsupported, [] { hip::targetOfAmdGpu("Radeon", "gfx1399", 32); }),
              HasSubstr("cannot compile for Radeon (gfx1399)"));
}

TEST(VirtualMemory, IsNotOfferedWhereHipRefusesASecondMapping) {
  for (int version : {50'221'153, 60'342'134, 71'400'000}) EXPECT_TRUE(hip::virtualMemoryWorksIn(version)) << version;
  for (int version : {70'051'831, 70'226'015, 71'300'000}) EXPECT_FALSE(hip::virtualMemoryWorksIn(version)) << version;
}

TEST(Devices, DescribeThemselves) {
  const DeviceInfo& info = device().info();
  EXPECT_THAT(info.runtime, testing::StartsWith(onHip() ? "HIP 6." : "Level Zero 1."));
  EXPECT_THAT(info.target.name, testing::MatchesRegex(onHip() ? "gfx1100" : onIntelGpu() ? "bmg|dg2" : "cpu"));
  EXPECT_GT(info.clockKilohertz, 0U);
  EXPECT_GT(info.memoryClockKilohertz, 0U);
  EXPECT_EQ(info.maxThreadsPerBlock, abi::kMaxThreadsPerBlock);
  EXPECT_GE(info.threadsPerMultiprocessor, info.maxThreadsPerBlock);
  EXPECT_GE(info.sharedBytesPerBlock, 64U << 10);
  EXPECT_NE(info.uuid, decltype(info.uuid){});
  EXPECT_EQ(std::getenv("ZE_ENABLE_ALT_DRIVERS"), nullptr);
}

class Listed final : public Device {
 public:
  Listed(const char* name, bool integrated) : info_{.name = name, .integrated = integrated} {}
  const DeviceInfo& info() const override { return info_; }

  MOCK_METHOD(Address, allocate, (MemoryKind, uint64_t), (override));
  MOCK_METHOD(void, free, (MemoryKind, Address), (override));
  MOCK_METHOD(Address, registerHostMemory, (void*, uint64_t), (override));
  MOCK_METHOD(void, unregisterHostMemory, (void*), (override));
  MOCK_METHOD(Address, reserveAddresses, (uint64_t, Address), (override));
  MOCK_METHOD(void, releaseAddresses, (Address, uint64_t), (override));
  MOCK_METHOD(std::unique_ptr<PhysicalMemory>, createPhysicalMemory, (uint64_t, bool), (override));
  MOCK_METHOD(std::unique_ptr<PhysicalMemory>, importPhysicalMemory, (Descriptor, uint64_t), (override));
  MOCK_METHOD(bool, sharesPhysicalMemory, (), (override));
  MOCK_METHOD(ExportedMemory, exportMemory, (Address), (override));
  MOCK_METHOD(Address, importMemory, (const ExportedMemory&), (override));
  MOCK_METHOD(void, closeImport, (Address), (override));
  MOCK_METHOD(bool, canReach, (const Device&), (const, override));
  MOCK_METHOD(void, reach, (Device&), (override));
  MOCK_METHOD(void, map, (Address, uint64_t, PhysicalMemory&), (override));
  MOCK_METHOD(void, setAccess, (Address, uint64_t, PageAccess), (override));
  MOCK_METHOD(void, unmap, (Address, uint64_t), (override));
  MOCK_METHOD(std::unique_ptr<Kernel>, load, (std::string_view, const abi::KernelLayout&), (override));
  MOCK_METHOD(std::unique_ptr<Kernel>, loadNative, (std::string_view, const abi::KernelLayout&), (override));
  MOCK_METHOD(std::unique_ptr<Queue>, createQueue, (int), (override));

 private:
  DeviceInfo info_;
};

TEST(Discovery, LeavesOutAnIntegratedGpuOnlyBesideADiscreteOne) {
  Discovery found;
  found.devices.push_back(std::make_unique<Listed>("UHD 770", true));
  leaveOutIntegratedGpus(found);
  EXPECT_EQ(found.devices.size(), 1U);
  found.devices.push_back(std::make_unique<Listed>("Radeon", false));
  leaveOutIntegratedGpus(found);
  ASSERT_EQ(found.devices.size(), 1U);
  EXPECT_EQ(found.devices[0]->info().name, "Radeon");
  EXPECT_THAT(found.absences, ElementsAre(HasSubstr("UHD 770: it is integrated")));
}

// Prints what a fresh process finds.
void printDiscovery(DeviceChoice choice) {
  Discovery found = discoverDevices(choice);
  for (const auto& device : found.devices) std::fprintf(stderr, "found %s\n", device->info().target.name.c_str());
  for (const std::string& absence : found.absences) std::fprintf(stderr, "%s\n", absence.c_str());
}

TEST(Discovery, FallsBackToTheCpuAndSaysWhy) {
  if (!access("/dev/dri", F_OK) || !access("/dev/dxg", F_OK)) GTEST_SKIP() << "this machine may have a GPU";
  EXPECT_IN_NEW_PROCESS(printDiscovery(DeviceChoice::Auto),
                        AllOf(HasSubstr("kernels run on the CPU"), HasSubstr("found cpu\n"),
                              HasSubstr("intel: there is no /dev/dri"), HasSubstr("amd: there is no /dev/kfd")));
}

TEST(Discovery, HidesDevicesAndSaysWhy) {
  EXPECT_IN_NEW_PROCESS((setenv("CUDA_VISIBLE_DEVICES", "1", true), printDiscovery(testedDevice())),
                        AllOf(HasSubstr("CUDA_VISIBLE_DEVICES=\"1\" hides it"), Not(HasSubstr("found "))));
}

}  // namespace
}  // namespace ferry::runtime
