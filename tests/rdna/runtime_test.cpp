#include <gmock/gmock.h>
#include <hsa/hsa_ext_amd.h>

#include "tests/rdna/gpu.h"

namespace rdna_test {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr size_t kPage = 4096;

void* createStream() {
  constexpr unsigned kNonBlocking = 1;
  void* stream = nullptr;
  must("hipStreamCreateWithFlags", &stream, kNonBlocking);
  return stream;
}

TEST(Progress, WavesOfAGroupTakeTurns) { EXPECT_THAT(run("waitForWave", std::vector<Inputs>(128)), Each(5)); }

TEST(Progress, CooperativeGroupsAreAllResident) {
  constexpr unsigned kThreads = 32 * 64;
  const size_t faults = faultsSoFar();
  uint32_t* counter = allocate("hipMalloc", 4);
  must("hipMemset", counter, 0, sizeof *counter);
  Launch launch("arriveAndWait", std::vector(kThreads, Inputs{addressOf(counter), kThreads, 1}),
                {.groupSize = 64, .cooperative = true});
  EXPECT_THAT(launch.results(), Each(kThreads));
  EXPECT_EQ(faultsSoFar(), faults) << "HIP may launch a kernel of its own first";
}

TEST(Progress, AKernelThatWaitsForTheHostHoldsUpNoOtherStream) {
  uint32_t* flag = allocate("hipHostMalloc", 4);
  *flag = 0;
  Launch waiting("arriveAndWait", {{addressOf(flag), 1, 0}}, {.stream = createStream()});
  Launch other("divideU32", std::vector(4096, Inputs{6, 3}), {.groupSize = 64, .stream = createStream()});
  EXPECT_THAT(other.results(), Each(2));
  std::atomic_ref(*flag).store(7);
  EXPECT_THAT(waiting.results(), Each(7));
}

TEST(Dispatch, GivesEachThreadItsCoordinates) {
  constexpr unsigned kSide = 3, kThreads = 729;
  uint32_t* out = allocate("hipHostMalloc", kThreads * sizeof(uint64_t));
  void* arguments[] = {&out, &out};
  must("hipModuleLaunchKernel", probe("coordinates"), kSide, kSide, kSide, kSide, kSide, kSide, 0, nullptr, arguments,
       nullptr);
  must("hipDeviceSynchronize");
  const auto digits = [](uint64_t index) {
    uint64_t packed = 0;
    for (unsigned shift = 0; index != 0; shift += 8, index /= kSide) packed |= index % kSide << shift;
    return packed;
  };
  EXPECT_THAT(std::span(reinterpret_cast<uint64_t*>(out), kThreads),
              testing::ElementsAreArray(tabulate(kThreads, digits)));
}

TEST(HostMemory, ManagedMemoryHasOneAddress) {
  uint32_t* memory = allocate("hipMallocManaged", 3 * kPage);
  memory[kPage / 2] = 40;
  must("hipMemPrefetchAsync", memory, kPage, 0, nullptr);
  EXPECT_EQ(runOne("addAtAddress", {addressOf(memory + kPage / 2), 2}), 40);
  EXPECT_EQ(memory[kPage / 2], 42);
  must("hipFree", memory);
}

TEST(HostMemory, LargePageableCopiesComeBack) {
  const auto values = tabulate(1 << 19, [](uint64_t i) { return i * i; });
  const size_t bytes = values.size() * sizeof values[0];
  uint32_t *first = allocate("hipMalloc", bytes), *second = allocate("hipMalloc", bytes);
  std::vector<uint64_t> back(values.size());
  must("hipMemcpyHtoD", first, values.data(), bytes);
  must("hipMemcpyDtoD", second, first, bytes);
  must("hipMemcpyDtoH", back.data(), second, bytes);
  EXPECT_TRUE(back == values);
}

TEST(Faults, AnAccessMustLieInAnAllocation) {
  uint32_t* memory = allocate("hipMalloc", kPage);
  EXPECT_EQ(runOne("writeAddress", {addressOf(memory) + kPage - 4, 3}), 3);
  EXPECT_THAT(faultOf("readAddress", addressOf(memory) + kPage - 2), HasSubstr("outside every allocation"));
  EXPECT_EQ(lastEvent().event_type, HSA_AMD_GPU_MEMORY_FAULT_EVENT);
  EXPECT_EQ(lastEvent().memory_fault.virtual_address, addressOf(memory) + kPage - 2);
  EXPECT_THAT(faultOf("addAtAddress", addressOf(memory) + 2), HasSubstr("not a multiple of 4"));
  EXPECT_THAT(faultOf("writeAddress", 0), HasSubstr("a write of 4 bytes at 0x0"));
  EXPECT_THAT(faultOf("readLds", 0), HasSubstr("0 bytes of LDS"));
  EXPECT_THAT(faultOf("readScratch", 1 << 20), HasSubstr("bytes of scratch"));
}

TEST(Faults, HostMemoryIsReachedOnlyWhileItIsRegistered) {
  std::vector<uint32_t> memory(kPage, 9);
  EXPECT_THAT(faultOf("readAddress", addressOf(memory.data())), HasSubstr("outside every allocation"));
  void* onDevice = nullptr;
  must("hipHostRegister", memory.data(), memory.size() * sizeof memory[0], 0U);
  must("hipHostGetDevicePointer", &onDevice, memory.data(), 0U);
  EXPECT_EQ(runOne("readAddress", {addressOf(onDevice)}), 9);
  must("hipHostUnregister", memory.data());
  EXPECT_THAT(faultOf("readAddress", addressOf(onDevice)), HasSubstr("outside every allocation"));
}

TEST(Faults, MappingsShareMemoryAndKeepTheirOwnAccess) {
  constexpr int kPinned = 1, kDevice = 1, kRead = 1, kReadWrite = 3;
  const std::array<int, 8> properties = {kPinned, 0, kDevice};
  const auto allow = [](char* start, int access) {
    must("hipMemSetAccess", start, kPage, std::array{kDevice, 0, access}.data(), size_t{1});
  };
  char* start = nullptr;
  void* physical = nullptr;
  must("hipMemAddressReserve", &start, 3 * kPage, size_t{0}, nullptr, 0ULL);
  must("hipMemCreate", &physical, kPage, properties.data(), 0ULL);
  for (char* page : {start, start + kPage}) must("hipMemMap", page, kPage, size_t{0}, physical, 0ULL);
  EXPECT_THAT(faultOf("readAddress", addressOf(start)), HasSubstr("not allowed"));
  allow(start, kReadWrite);
  allow(start + kPage, kRead);
  runOne("writeAddress", {addressOf(start), 0x11223344});
  EXPECT_EQ(runOne("readAddress", {addressOf(start + kPage - 2)}), 0x33440000);
  EXPECT_THAT(faultOf("writeAddress", addressOf(start + kPage)), HasSubstr("not allowed"));
  must("hipMemUnmap", start + kPage, kPage);
  EXPECT_THAT(faultOf("readAddress", addressOf(start + kPage)), HasSubstr("outside every allocation"));
}

TEST(Faults, WhatIsNotModelledIsRefusedByName) {
  EXPECT_THAT(faultOf("unknownOpcode"), HasSubstr("does not implement the opcode v_cubeid_f32"));
  EXPECT_EQ(lastEvent().event_type, HSA_AMD_GPU_HW_EXCEPTION_EVENT);
  EXPECT_THAT(faultOf("unknownModifier"), HasSubstr("the modifier mul:2"));
  EXPECT_THAT(faultOf("invalidWord"), HasSubstr("0xbfff0000 starts no valid instruction"));
  EXPECT_THAT(faultOf("trap"), HasSubstr("trapped"));
  if (generation() == 2) EXPECT_THAT(faultOf("scratchNotSetUp"), HasSubstr("FLAT_SCRATCH"));
  if (generation() == 3) {
    EXPECT_THAT(faultOf("matrixF16", tabulate(32, [](uint64_t lane) { return Inputs{0, lane / 16}; })),
                HasSubstr("do not repeat"));
  }
}

// Each of these starts a fresh process, in which no handler is registered.
class OwnProcess : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(OwnProcess, AFaultThatNoHandlerAcceptsMakesHipFail) {
  const auto faultAndAllocate = [] {
    runOne("readAddress", {0});
    void* memory = nullptr;
    size_t free = 0, total = 0;
    std::_Exit(call("hipMalloc", &memory, kPage) != 0 && call("hipMemGetInfo", &free, &total) != 0 ? 0 : 1);
  };
  EXPECT_EXIT(faultAndAllocate(), testing::ExitedWithCode(0), "rdna: fault: kernel readAddress");
}

TEST_F(OwnProcess, AWrongSettingIsNamed) {
  const auto start = [](const char* name, const char* value) {
    setenv(name, value, 1);
    std::_Exit(call("hipInit", 0) != 0 ? 0 : 1);
  };
  EXPECT_EXIT(start("FERRY_AMD_SIM", "gfx90a"), testing::ExitedWithCode(0), "FERRY_AMD_SIM is .gfx90a.*gfx1201");
  EXPECT_EXIT(start("FERRY_SIM_CACHES", "on"), testing::ExitedWithCode(0),
              "FERRY_SIM_CACHES is .on.*coherent or stale");
}

TEST_F(OwnProcess, TheHostCannotReadDeviceMemory) {
  const auto read = [] {
    const volatile uint32_t* memory = allocate("hipMalloc", 4);
    std::fputs("allocated", stderr);
    return *memory;
  };
  EXPECT_DEATH(read(), "allocated");
}

}  // namespace
}  // namespace rdna_test
