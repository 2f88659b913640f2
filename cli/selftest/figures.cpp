#include "cli/selftest/figures.h"

#include <chrono>

#include "cli/output.h"

namespace ferry::cli::selftest {
namespace {

using Memory = Workbench::Memory;
using Work = std::function<void()>;

struct Timing {
  size_t size;
  double seconds;
};

// Doubles the size until the work takes long enough to time, so that a slow device is given little.
Timing timeAtSomeSize(Workbench& bench, size_t least, size_t greatest, const std::function<Work(size_t)>& prepare) {
  constexpr double kLongEnough = 0.05;
  constexpr int kRepeats = 3;
  const auto secondsFor = [&](const Work& work, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    bench.session.FERRY_CALL(cuCtxSynchronize);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
  };
  for (size_t size = least;; size *= 2) {
    const Work work = prepare(size);
    secondsFor(work, 1);  // It may have to be compiled.
    const double seconds = secondsFor(work, kRepeats);
    if (seconds >= kLongEnough || size >= greatest) return {size, seconds};
  }
}

constexpr size_t kLeastBytes = 1 << 20, kGreatestBytes = 128 << 20;

std::string bandwidth(Timing timing, int passes) {
  return format("{:.3g} GB/s, over {}", passes * static_cast<double>(timing.size) / timing.seconds / 1e9,
                formatBytes(timing.size));
}

template <Memory kTo, Memory kFrom>
std::string timeTransfer(Workbench& bench) {
  const CUdeviceptr to = bench.addressOf(bench.allocate<char>(kGreatestBytes, kTo)),
                    from = bench.addressOf(bench.allocate<char>(kGreatestBytes, kFrom));
  return bandwidth(timeAtSomeSize(bench, kLeastBytes, kGreatestBytes,
                                  [&](size_t bytes) -> Work {
                                    return [&, bytes] {
                                      bench.session.FERRY_CALL(cuMemcpyAsync, to, from, bytes, CUstream{});
                                    };
                                  }),
                   1);
}

// Reads and writes both count.
std::string timeCopyKernel(Workbench& bench) {
  constexpr size_t kQuadBytes = 16;
  char *to = bench.allocate<char>(kGreatestBytes), *from = bench.allocate<char>(kGreatestBytes);
  const Workbench::Shape shape{16 * bench.multiprocessors(), 256};
  return bandwidth(timeAtSomeSize(bench, kLeastBytes, kGreatestBytes,
                                  [&](size_t bytes) -> Work {
                                    return [&, bytes] {
                                      bench.launch("copyQuads", shape, to, from,
                                                   static_cast<unsigned>(bytes / kQuadBytes));
                                    };
                                  }),
                   2);
}

template <class Element>
std::string timeProduct(Workbench& bench) {
  const auto [order, seconds] = timeAtSomeSize(bench, 256, 4096, [&](size_t order) -> Work {
    const Element* factor = bench.upload(std::vector<Element>(order * order, 0.5));
    float* product = bench.allocate<float>(order * order);
    return [=, &bench] { bench.multiply(sizeof(Element) == 2, static_cast<int>(order), factor, factor, product); };
  });
  const double gigaflops = 2.0 * static_cast<double>(order * order * order) / seconds / 1e9;
  return format("{:.{}f} GFLOP/s, at order {}", gigaflops, gigaflops < 100 ? 2 : 0, order);
}

constexpr Figure kFigures[] = {
    {"Host to device", timeTransfer<Memory::Device, Memory::Pinned>},
    {"Device to host", timeTransfer<Memory::Pinned, Memory::Device>},
    {"A copying kernel", timeCopyKernel},
    {"GEMM in f32", timeProduct<float>},
    {"GEMM in f16", timeProduct<_Float16>},
};

}  // namespace

std::span<const Figure> figures() { return kFigures; }

}  // namespace ferry::cli::selftest
