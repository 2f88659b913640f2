#include <sys/mman.h>

#include "support/descriptor.h"
#include "tests/runtime/fixture.h"

namespace ferry::runtime {
namespace {

using testing::Each;
using testing::HasSubstr;
using Memory = DeviceTest;

TEST_F(Memory, ThatTheDeviceLacksIsRefusedAndNothingIsLost) {
  EXPECT_THAT(failureOf(Failure::OutOfMemory, [&] { allocate(2 * device().info().memoryBytes); }),
              HasSubstr(onHip() ? "hipMalloc failed: hipErrorOutOfMemory" : "zeMemAllocDevice failed"));
  EXPECT_EQ(download(upload({3}), 1), Words{3});
}

TEST_F(Memory, OfTheHostAndManagedHasOneAddressForBoth) {
  for (MemoryKind kind : {MemoryKind::Host, MemoryKind::Managed}) {
    std::span words(static_cast<uint32_t*>(pointer(allocate(32 * 4, kind))), 32);
    std::ranges::fill(words, 21);
    launch(*queue, kernel("add"), {.threads = 32}, {addressOf(words.data()), addressOf(words.data()), 32});
    queue->synchronize();
    EXPECT_THAT(words, Each(42));
  }
}

TEST_F(Memory, OfTheApplicationIsRegisteredForCopiesAndWhereItCanBeForKernels) {
  Words words(32, 4);
  const Address onDevice = device().registerHostMemory(words.data(), 32 * 4);
  EXPECT_EQ(onDevice == 0, std::getenv("FERRY_CPU_ARC_LIMITS") != nullptr);
  const Address reached = onDevice ? onDevice : upload(words);
  launch(*queue, kernel("add"), {.threads = 32}, {reached, reached, 32});
  if (!onDevice) queue->copy(addressOf(words.data()), reached, 32 * 4);
  queue->synchronize();
  device().unregisterHostMemory(words.data());
  EXPECT_THAT(words, Each(8));
}

TEST_F(Memory, ThatIsManagedAndSmallServesSystemCallsAfterAKernel) {
  const Address words = allocate(32 * 4, MemoryKind::Managed);
  queue->fill(words, 4, 4, 32 * 4);
  launch(*queue, kernel("add"), {.threads = 32}, {words, words, 32});
  queue->synchronize();
  const Descriptor file(memfd_create("words", MFD_CLOEXEC));
  EXPECT_EQ(write(file.get(), pointer(words), 32 * 4), 32 * 4);
}

TEST_F(Memory, ThatIsFreeShrinksByWhatIsAllocated) {
  constexpr uint64_t kBytes = 512 << 20;
  const std::optional<uint64_t> before = device().freeBytes();
  ASSERT_EQ(before.has_value(), testedDevice() != DeviceChoice::Cpu);
  if (!before) return;
  allocate(kBytes);
  EXPECT_LE(*before, device().info().memoryBytes);
  EXPECT_LE(device().freeBytes(), *before - kBytes);
}

TEST_F(Memory, ThatIsPhysicalKeepsItsContentsFromOneAddressToAnother) {
  uint64_t page = device().info().virtualMemoryGranularity;
  ASSERT_NE(page, 0U);
  Address start = device().reserveAddresses(2 * page, 0);
  EXPECT_EQ(start % page, 0U);
  std::unique_ptr<PhysicalMemory> first = device().createPhysicalMemory(page, false);
  std::unique_ptr<PhysicalMemory> second = device().createPhysicalMemory(page, false);
  auto whileMapped = [&](PhysicalMemory& low, PhysicalMemory& high, auto action) {
    device().map(start, page, low);
    device().map(start + page, page, high);
    for (Address part : {start, start + page}) device().setAccess(part, page, PageAccess::ReadWrite);
    action();
    queue->synchronize();
    for (Address part : {start, start + page}) device().unmap(part, page);
  };
  whileMapped(*first, *second, [&] {
    // The kernel's range spans both mappings.
    launch(*queue, kernel("ids"), {.threads = 32}, {start + page - 16 * 4, 0, 32});
  });
  whileMapped(*second, *first, [&] {
    EXPECT_EQ(download(start, 16), counting(16, 16));
    EXPECT_EQ(download(start + 2 * page - 16 * 4, 16), counting(16));
  });
  device().releaseAddresses(start, 2 * page);
}

}  // namespace
}  // namespace ferry::runtime
