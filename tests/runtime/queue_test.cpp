#include <malloc.h>

#include <cstring>
#include <thread>

#include "tests/runtime/fixture.h"

namespace ferry::runtime {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using Queues = DeviceTest;

TEST_F(Queues, CopyInOrderThroughEveryKindOfMemory) {
  for (size_t count : {1, 1000, 300'000}) {
    Words in = counting(count, 7);
    Address from = addressOf(in.data());
    for (MemoryKind kind : {MemoryKind::Device, MemoryKind::Host, MemoryKind::Managed, MemoryKind::Device}) {
      Address to = allocate(count * 4, kind);
      EXPECT_EQ(to % 256, 0U);
      queue->copy(to, from, count * 4);
      from = to;
    }
    EXPECT_EQ(download(from, count), in);
  }
}

TEST_F(Queues, FillExactlyTheirRange) {
  constexpr uint32_t kPattern = 0x04030201;
  constexpr size_t kWords = 10'000;
  for (uint32_t size : {1, 2, 4}) {
    for (size_t patterns : {0, 1, 3, 9001}) {
      Words expected(kWords, ~0U);
      Address start = upload(expected);
      for (size_t i = 1; i <= patterns; ++i)
        std::memcpy(reinterpret_cast<char*>(expected.data()) + i * size, &kPattern, size);
      queue->fill(start + size, kPattern, size, patterns * size);
      EXPECT_EQ(download(start, kWords), expected) << patterns << " patterns of " << size;
    }
  }
}

TEST_F(Queues, CopyRowsAndSlicesUpToTheEndOfAnAllocation) {
  // In words: 3 by 4 by `slices`, from pitches of 5 and 25 to pitches of 4 and 20.
  for (uint64_t slices : {1, 2}) {
    Words source = counting((slices - 1) * 25 + 3 * 5 + 3, 1), expected((slices - 1) * 20 + 3 * 4 + 3);
    Address to = upload(expected);
    for (size_t z = 0; z < slices; ++z) {
      for (size_t y = 0; y < 4; ++y) std::copy_n(&source[z * 25 + y * 5], 3, &expected[z * 20 + y * 4]);
    }
    for (Address from : {upload(source), addressOf(source.data())}) {
      queue->fill(to, 0, 1, expected.size() * 4);
      queue->copyRows({to, 16, 80}, {from, 20, 100}, {12, 4, slices});
      EXPECT_EQ(download(to, expected.size()), expected);
    }
  }
}

TEST_F(Queues, ReachAcrossAnAllocationOfMoreThan4Gigabytes) {
  constexpr uint64_t kPitch = (uint64_t{4} << 30) + 64;
  if (device().info().memoryBytes < kPitch + (1 << 30)) GTEST_SKIP() << "the device has less than 5 GiB";
  Address large = allocate(kPitch + 8);
  queue->copyRows({large, kPitch}, {upload({1, 2, 3, 4}), 8}, {8, 2});
  launch(*queue, kernel("add"), {.threads = 2}, {large + kPitch, large, 2});
  EXPECT_EQ(download(large + kPitch, 2), (Words{4, 6}));
}

TEST_F(Queues, CopyRowsThatLieBeyond4GigabytesInTheirAllocation) {
  constexpr uint64_t kFar = uint64_t{4} << 30;
  if (device().info().memoryBytes < kFar + (1 << 30)) GTEST_SKIP() << "the device has less than 5 GiB";
  const Address start = allocate(kFar + 4096);
  queue->fill(start, 0, 4, 4096);
  for (const Address part : {start + kFar / 4 * 3, start + kFar - 8, start + kFar}) {
    queue->fill(part, 0, 4, 4096);
    queue->copyRows({part + 4, 8}, {upload({1, 2, 3}), 4}, {.rowBytes = 4, .rows = 3});
    EXPECT_THAT(download(part, 6), ElementsAre(0, 1, 0, 2, 0, 3));
  }
  EXPECT_THAT(download(start, 6), Each(0));
}

TEST_F(Queues, OnTheSideCopyAndClearWhileAKernelRuns) {
  std::atomic<uint32_t>& go = flag();
  const Address seen = allocate(4), from = upload({7, 8}), to = allocate(8, MemoryKind::Host);
  const std::unique_ptr<Queue> side = device().createSideQueue();
  launch(*queue, kernel("wait_for_flag"), {}, {seen, addressOf(&go)});
  side->fill(from, 0, 1, 4);
  side->copy(to, from, 8);
  side->synchronize();
  go = 1;
  EXPECT_THAT(download(to, 2), ElementsAre(0, 8));
}

TEST_F(Queues, RunApartFromTheHostAndFromEachOther) {
  if (onIntelGpu()) GTEST_SKIP() << "Intel's driver gives all lists one ring";
  std::atomic<uint32_t>& go = flag();
  std::unique_ptr<Queue> other = device().createQueue(1);
  Address seen = upload({0}), value = upload({42});
  launch(*queue, kernel("wait_for_flag"), {}, {seen, addressOf(&go)});
  std::shared_ptr<Event> done = queue->record(false);
  std::this_thread::sleep_for(5ms);
  EXPECT_FALSE(done->finished());
  EXPECT_FALSE(queue->idle());

  other->copy(addressOf(&go), value, 4);
  done->wait();
  EXPECT_TRUE(done->finished());
  EXPECT_EQ(download(seen, 1), Words{42});
  EXPECT_TRUE(queue->idle());
}

TEST_F(Queues, WaitForAnEventThatNobodyElseKeeps) {
  std::atomic<uint32_t>& go = flag();
  std::unique_ptr<Queue> other = device().createQueue(-1);
  Address seen = upload({0}), result = upload({0});
  launch(*other, kernel("wait_for_flag"), {}, {seen, addressOf(&go)});
  queue->waitFor(other->record(false));
  queue->copy(result, seen, 4);
  std::this_thread::sleep_for(5ms);
  EXPECT_FALSE(queue->idle());
  go = 9;
  EXPECT_EQ(download(result, 1), Words{9});
}

TEST_F(Queues, StampEventsWithTheTime) {
  std::atomic<uint32_t>& go = flag();
  Kernel& waiter = kernel("wait_for_flag");
  auto outerStart = std::chrono::steady_clock::now();
  std::shared_ptr<Event> start = queue->record(true);
  start->wait();
  launch(*queue, waiter, {}, {allocate(4), addressOf(&go)});
  std::shared_ptr<Event> stop = queue->record(true);
  std::this_thread::sleep_for(20ms);
  go = 1;
  stop->wait();
  std::chrono::duration<double, std::milli> outer = std::chrono::steady_clock::now() - outerStart;
  EXPECT_THAT(stop->millisecondsSince(*start), testing::AllOf(testing::Ge(19.9), testing::Le(outer.count() + 0.1)));
  EXPECT_LT(start->millisecondsSince(*stop), -19.9);
}

TEST_F(Queues, KeepAnEventsTimeWhileOthersComeAndGo) {
  std::shared_ptr<Event> start = queue->record(true), stop = queue->record(true);
  stop->wait();
  double before = stop->millisecondsSince(*start);
  for (int i = 0; i < 100; ++i) queue->record(true)->wait();
  EXPECT_EQ(stop->millisecondsSince(*start), before);

  // Its native event has finished once already.
  std::atomic<uint32_t>& go = flag();
  launch(*queue, kernel("wait_for_flag"), {}, {allocate(4), addressOf(&go)});
  std::shared_ptr<Event> reused = queue->record(true);
  EXPECT_FALSE(reused->finished());
  go = 1;
  reused->wait();
}

TEST_F(Queues, MoveARecordOnlyForItsHolder) {
  std::atomic<uint32_t>& go = flag();
  Kernel& waiter = kernel("wait_for_flag");
  std::shared_ptr<Event> alone = queue->record(false), shared = queue->record(true), earlier = shared;
  earlier->wait();
  launch(*queue, waiter, {}, {allocate(4), addressOf(&go)});
  for (bool timed : {false, true}) queue->recordInto(alone, timed);
  queue->recordInto(shared, true);
  EXPECT_TRUE(earlier->finished());
  EXPECT_FALSE(alone->finished());
  EXPECT_FALSE(shared->finished());
  go = 1;
  shared->wait();
  EXPECT_GT(alone->millisecondsSince(*earlier), 0);
}

TEST_F(Queues, DoNotPileUpRecords) {
  auto heapAfter = [&](int batches) {
    std::shared_ptr<Event> event;
    for (int batch = 0; batch < batches; ++batch) {
      for (int i = 0; i < 500; ++i) queue->recordInto(event, true);
      event->wait();
    }
    return mallinfo2().uordblks;
  };
  size_t before = heapAfter(4);
  // Left to itself, HIP would keep 20 MB for these.
  EXPECT_LT(heapAfter(40), before + (8 << 20));
}

TEST_F(Queues, FinishWhenTheyAreDestroyed) {
  std::atomic<uint32_t>& word = flag();
  std::unique_ptr<Queue> other = device().createQueue(0);
  other->fill(addressOf(&word), 5, 4, 4);
  std::shared_ptr<Event> done = other->record(false);
  other.reset();
  EXPECT_TRUE(done->finished());
  EXPECT_EQ(word, 5U);
}

TEST_F(Queues, OfManyThreadsShareAKernelAndItsEvents) {
  constexpr uint32_t kLaunches = 300;  // More than a block of events.
  Kernel& add = kernel("add");
  Address ones = upload(Words(64, 1));
  std::vector<Address> sums;
  std::vector<std::jthread> threads;
  for (uint32_t size : {16, 32, 64}) {
    threads.emplace_back([&, size, sum = sums.emplace_back(upload(Words(64)))] {
      std::unique_ptr<Queue> own = device().createQueue(0);
      for (uint32_t i = 0; i < kLaunches; ++i)
        launch(*own, add, {.grid = {64 / size}, .threads = size}, {sum, ones, size});
    });
  }
  threads.clear();
  for (Address sum : sums) EXPECT_THAT(download(sum, 64), Each(kLaunches));
}

}  // namespace
}  // namespace ferry::runtime
