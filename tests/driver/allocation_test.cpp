// Small allocations are carved from large ones.
#include <algorithm>
#include <fstream>
#include <map>
#include <random>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

using Allocating = Driver;

long mappingCount() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

TEST_F(Allocating, PiecesNeverOverlapAndKeepTheirContents) {
  std::mt19937 random(1);
  std::map<CUdeviceptr, std::pair<size_t, unsigned char>> live;
  for (int step = 0; step < 1500; ++step) {
    if (live.size() > 40 && random() % 2) {
      auto doomed = std::next(live.begin(), static_cast<long>(random() % live.size()));
      auto [bytes, value] = doomed->second;
      unsigned char ends[2];
      ASSERT_OK(cuMemcpyDtoH(&ends[0], doomed->first, 1));
      ASSERT_OK(cuMemcpyDtoH(&ends[1], doomed->first + bytes - 1, 1));
      ASSERT_THAT(ends, testing::Each(value));
      ASSERT_OK(cuMemFree(doomed->first));
      live.erase(doomed);
      continue;
    }
    size_t bytes = 1 + random() % (size_t{2} << random() % 21);
    auto value = static_cast<unsigned char>(step);
    CUdeviceptr start = 0;
    ASSERT_OK(cuMemAlloc(&start, bytes));
    ASSERT_EQ(start % 512, 0U);
    auto next = live.lower_bound(start);
    ASSERT_TRUE(next == live.end() || start + bytes <= next->first);
    ASSERT_TRUE(next == live.begin() || std::prev(next)->first + std::prev(next)->second.first <= start);
    ASSERT_OK(cuMemsetD8(start, value, bytes));
    live[start] = {bytes, value};
  }
}

TEST_F(Allocating, EveryKindSharesMappings) {
  constexpr int kCount = 2000;
  long before = mappingCount();
  std::vector<CUdeviceptr> device(kCount), managed(kCount), pooled(kCount);
  std::vector<void*> pinned(kCount);
  for (int i = 0; i < kCount; ++i) {
    ASSERT_OK(cuMemAlloc(&device[i], 100));
    ASSERT_OK(cuMemAllocManaged(&managed[i], 100, CU_MEM_ATTACH_GLOBAL));
    ASSERT_OK(cuMemAllocAsync(&pooled[i], 100, nullptr));
    ASSERT_OK(cuMemAllocHost(&pinned[i], 100));
  }
  // Neighbours that remain could share a mapping by chance.
  for (int i = 0; i < kCount; i += 2) {
    for (CUdeviceptr start : {device[i], managed[i], pooled[i]}) ASSERT_OK(cuMemFree(start));
    ASSERT_OK(cuMemFreeHost(pinned[i]));
  }
  EXPECT_LT(mappingCount(), before + kCount / 10);
  for (int i = 1; i < kCount; i += 2) ASSERT_OK(cuMemFree(pooled[i]));
}

TEST_F(Allocating, FreedPiecesMergeAndGoBackToTheDevice) {
  // Memory that nothing touches takes no pages.
  auto exhaust = [](size_t largest, size_t smallest, std::vector<CUdeviceptr>& held) {
    size_t total = 0;
    for (size_t bytes = largest; bytes >= smallest; bytes /= 2) {
      for (CUdeviceptr start = 0; cuMemAlloc(&start, bytes) == CUDA_SUCCESS; total += bytes) held.push_back(start);
    }
    return total;
  };
  constexpr size_t kRoom = 32 << 20;
  CUdeviceptr room = 0;
  ASSERT_OK(cuMemAlloc(&room, kRoom));
  std::vector<CUdeviceptr> ballast, pieces;
  exhaust(1 << 30, 1 << 20, ballast);
  ASSERT_OK(cuMemFree(room));
  EXPECT_GE(exhaust(64 << 10, 64 << 10, pieces), kRoom);
  std::ranges::shuffle(pieces, std::mt19937(1));
  for (CUdeviceptr piece : pieces) ASSERT_OK(cuMemFree(piece));
  EXPECT_EQ(cuMemAlloc(&room, kRoom), CUDA_SUCCESS);
}

TEST_F(Allocating, MemoryHasNoFabricHandles) {
  CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_FABRIC, {CU_MEM_LOCATION_TYPE_DEVICE}};
  size_t bytes = 0;
  ASSERT_OK(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUmemGenericAllocationHandle memory = 0;
  EXPECT_EQ(cuMemCreate(&memory, bytes, &properties, 0), CUDA_ERROR_NOT_SUPPORTED);
}

}  // namespace
}  // namespace ferry::test
