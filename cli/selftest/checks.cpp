#include "cli/selftest/checks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <numeric>
#include <random>
#include <sstream>
#include <thread>

#include "abi/kernel.h"
#include "support/descriptor.h"
#include "support/files.h"

namespace ferry::cli::selftest {
namespace {

using abi::kWarpSize;
using Memory = Workbench::Memory;
using Words = std::vector<uint32_t>;

constexpr unsigned kBlocks = 16, kThreads = 128, kAllThreads = kBlocks * kThreads;

template <class T>
std::vector<T> randomValues(size_t count, int least, int greatest) {
  std::mt19937 engine(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(least + static_cast<int>(engine() % (greatest - least + 1)));
  return values;
}

template <class T>
std::string difference(const std::vector<T>& got, const std::vector<T>& expected) {
  if (got.size() != expected.size()) return format("there are {} results, not {}", got.size(), expected.size());
  const auto [first, wanted] = std::ranges::mismatch(got, expected);
  return first == got.end() ? "" : format("result {} is {}, not {}", first - got.begin(), *first, *wanted);
}

std::string sumWarps(Workbench& bench) {
  const Words in = randomValues<uint32_t>(kAllThreads, 0, 1 << 20);
  Words sums(kAllThreads / kWarpSize);
  uint32_t* out = bench.upload(sums);
  bench.launch("sumWarps", {kBlocks, kThreads}, bench.upload(in), out);
  for (size_t thread = 0; thread < in.size(); ++thread) sums[thread / kWarpSize] += in[thread];
  return difference(bench.download(out, sums.size()), sums);
}

std::string scanShorts(Workbench& bench) {
  auto values = randomValues<uint16_t>(kAllThreads, 0, UINT16_MAX);
  auto* out = bench.allocate<uint16_t>(kAllThreads);
  bench.launch("scanShorts", {kBlocks, kThreads}, bench.upload(values), out);
  for (size_t thread = 0; thread < values.size(); ++thread)
    values[thread] += thread % kWarpSize ? values[thread - 1] : 0;
  return difference(bench.download(out, kAllThreads), values);
}

std::string voteApart(Workbench& bench) {
  const Words in = randomValues<uint32_t>(kAllThreads, 0, 7);
  auto* out = bench.allocate<uint32_t>(kAllThreads);
  bench.launch("voteApart", {kBlocks, kThreads}, bench.upload(in), out);
  Words votes(kAllThreads);
  for (size_t thread = 0; thread < in.size(); ++thread) {
    const bool isOdd = in[thread] & 1;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t other = in[thread / kWarpSize * kWarpSize + lane];
      votes[thread] |= uint32_t{(other & 1) == isOdd && other & (isOdd ? 2 : 4)} << lane;
    }
    if (!isOdd) votes[thread] = ~votes[thread];
  }
  return difference(bench.download(out, kAllThreads), votes);
}

// The elements are small integers, so that the sums are exact in any order.
template <class Element, class Sum>
std::string multiplyFragments(Workbench& bench, const char* kernel) {
  constexpr size_t kRows = 16, kColumns = 8, kDepth = 32 / sizeof(Element);
  const auto in = randomValues<Element>((kRows + kColumns) * kDepth, -9, 9);
  std::vector<Sum> products(kRows * kColumns);
  Sum* out = bench.upload(products);
  bench.launch(kernel, {}, bench.upload(in), out);
  for (size_t index = 0; index < products.size(); ++index) {
    for (size_t k = 0; k < kDepth; ++k)
      products[index] += Sum(in[index / kColumns * kDepth + k]) * Sum(in[(kRows + index % kColumns) * kDepth + k]);
  }
  return difference(bench.download(out, products.size()), products);
}

template <class Element>
std::string multiplyWithCublas(Workbench& bench) {
  constexpr size_t kOrder = 192, kElements = kOrder * kOrder;
  const auto in = randomValues<Element>(2 * kElements, -9, 9);
  std::vector<float> products(kElements);
  const Element* a = bench.upload(in);
  float* out = bench.upload(products);
  bench.multiply(sizeof(Element) == 2, kOrder, a, a + kElements, out);
  for (size_t index = 0; index < kElements; ++index) {
    for (size_t k = 0; k < kOrder; ++k)
      products[index] += float(in[k * kOrder + index % kOrder]) * float(in[kElements + index / kOrder * kOrder + k]);
  }
  return difference(bench.download(out, kElements), products);
}

// There are more blocks than the device holds at once.
template <bool kByCacheOperator>
std::string scanByLookBack(Workbench& bench) {
  const unsigned blocks = 100 * bench.multiprocessors();
  Words totals(blocks);
  uint32_t* out = bench.upload(totals);
  bench.launch("scanByLookBack", {blocks}, bench.upload(Words{0}), bench.upload(totals), bench.upload(totals), out,
               int{kByCacheOperator});
  std::iota(totals.begin(), totals.end(), 1);
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  return difference(bench.download(out, blocks), totals);
}

std::string countUnderLock(Workbench& bench) {
  uint32_t* count = bench.upload(Words{0});
  bench.launch("countUnderLock", {kBlocks, kThreads}, bench.upload(Words{0}), count);
  return difference(bench.download(count, 1), Words{2 * kAllThreads / kWarpSize});
}

template <Memory kMemory>
std::string applyAtomics(Workbench& bench) {
  Words words{0, 0, 0, 0, 0, ~0U, 0, 0, 0};
  uint32_t* onDevice = bench.upload(words, kMemory);
  bench.launch("applyAtomics", {kBlocks, kThreads}, onDevice);
  uint64_t longSum = 0;
  float floatSum = 0;
  for (uint32_t thread = 0; thread < kAllThreads; ++thread) {
    const uint32_t value = thread * 2654435761U;
    longSum += value;
    words[2] += value;
    words[3] = std::min<int32_t>(words[3], value);
    words[4] = std::max(words[4], value);
    words[5] &= ~(1U << value % 29);
    words[6] |= 1U << value % 31;
    words[7] ^= value;
    floatSum += static_cast<float>(value % 4);
  }
  words[0] = longSum;
  words[1] = longSum >> 32;
  words[8] = std::bit_cast<uint32_t>(floatSum);
  return difference(bench.download(onDevice, words.size()), words);
}

std::string talkToRunningKernel(Workbench& bench) {
  constexpr uint32_t kAnswer = 42;
  uint32_t* words = bench.upload(Words{0, 0, 0}, Memory::Pinned);
  bench.launch("echo", {1, 1}, words, words + 1, words + 2);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  const std::atomic_ref started(words[0]);
  while (!started && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  const bool wasSeen = started;
  std::atomic_ref(words[1]).store(kAnswer);
  const std::string fault = difference(bench.download(words + 2, 1), Words{kAnswer});
  return wasSeen ? fault : "the host did not see what the running kernel wrote";
}

std::string printFromEveryThread(Workbench& bench) {
  const Descriptor output(dup(STDOUT_FILENO)), captured(memfd_create("printf", MFD_CLOEXEC));
  dup2(captured.get(), STDOUT_FILENO);
  bench.launch("greet", {2, kThreads});
  bench.session.FERRY_CALL(cuCtxSynchronize);
  std::fflush(stdout);
  dup2(output.get(), STDOUT_FILENO);

  std::vector<std::string> lines, expected;
  std::istringstream text(readFile(format("/proc/self/fd/{}", captured.get())));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  for (unsigned thread = 0; thread < 2 * kThreads; ++thread)
    expected.push_back(format("{} {:.1f}", thread, thread / 2.0));
  std::ranges::sort(lines);
  std::ranges::sort(expected);
  return difference(lines, expected);
}

// The words pass from stream to stream, through kernels, copies and host functions that only events keep in order.
std::string passBetweenStreams(Workbench& bench) {
  constexpr size_t kBytes = kAllThreads * sizeof(uint32_t);
  constexpr auto invert = [](void* words) {
    for (uint32_t& word : std::span(static_cast<uint32_t*>(words), kAllThreads)) word = ~word;
  };
  Session& session = bench.session;
  Words words = randomValues<uint32_t>(kAllThreads, 0, 1000);
  uint32_t *onDevice = bench.upload(words), *pinned = bench.allocate<uint32_t>(kAllThreads, Memory::Pinned);
  const CUstream streams[] = {bench.createStream(), bench.createStream(), bench.createStream()};
  const CUevent done = bench.createEvent();
  session.FERRY_CALL(cuCtxSynchronize);
  for (uint32_t step = 0; step < 60; ++step) {
    const CUstream stream = streams[step % std::size(streams)];
    session.FERRY_CALL(cuStreamWaitEvent, stream, done, 0U);
    bench.launch("mix", {kBlocks, kThreads, stream}, onDevice, step);
    for (uint32_t& word : words) word = word * 3 + step;
    if (step % 4 == 0) {
      session.FERRY_CALL(cuMemcpyAsync, bench.addressOf(pinned), bench.addressOf(onDevice), kBytes, stream);
      session.FERRY_CALL(cuLaunchHostFunc, stream, +invert, pinned);
      session.FERRY_CALL(cuMemcpyAsync, bench.addressOf(onDevice), bench.addressOf(pinned), kBytes, stream);
      invert(words.data());
    }
    session.FERRY_CALL(cuEventRecord, done, stream);
  }
  return difference(bench.download(onDevice, kAllThreads), words);
}

constexpr Check kChecks[] = {
    {"reductions", "a butterfly sum that one lane uses", sumWarps},
    {"reductions", "a scan of 16-bit values", scanShorts},
    {"reductions", "votes in both arms of a branch", voteApart},
    {"layouts", "ldmatrix and mma in f16",
     [](Workbench& bench) { return multiplyFragments<_Float16, float>(bench, "multiplyHalves"); }},
    {"layouts", "ldmatrix and mma in int8",
     [](Workbench& bench) { return multiplyFragments<int8_t, int>(bench, "multiplyBytes"); }},
    {"cublas", "a product in f32", multiplyWithCublas<float>},
    {"cublas", "a product in f16", multiplyWithCublas<_Float16>},
    {"fences", "a look-back scan with volatile flags", scanByLookBack<false>},
    {"fences", "a look-back scan with ld.cg", scanByLookBack<true>},
    {"fences", "a lock", countUnderLock},
    {"host_memory", "atomics on pinned memory", applyAtomics<Memory::Pinned>},
    {"host_memory", "atomics on managed memory", applyAtomics<Memory::Managed>},
    {"host_memory", "flags between the host and a running kernel", talkToRunningKernel},
    {"printf", "a line from every thread", printFromEveryThread},
    {"streams", "events between kernels, copies and host functions", passBetweenStreams},
};

}  // namespace

std::span<const Check> checks() { return kChecks; }

}  // namespace ferry::cli::selftest
