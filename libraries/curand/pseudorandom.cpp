// The pseudorandom generators. The host seeds their subsequences, and the device keeps their states.
#include <algorithm>
#include <optional>

#include "libraries/common/device_buffer.h"
#include "libraries/curand/seeding.h"
#include "libraries/curand/sequence.h"
#include "support/log.h"

namespace ferry::curand {
namespace {

// Lets this thread allocate, and run work in a stream of its own, while a graph is being captured. It waits for that
// work.
class BesideCapture {
 public:
  BesideCapture() {
    check(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    cuThreadExchangeStreamCaptureMode(&mode_);
  }
  BesideCapture(const BesideCapture&) = delete;
  ~BesideCapture() {
    cuStreamSynchronize(stream_);
    cuStreamDestroy(stream_);
    cuThreadExchangeStreamCaptureMode(&mode_);
  }

  CUstream stream() const { return stream_; }

 private:
  CUstream stream_ = nullptr;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

template <class Engine>
class Pseudorandom : public Sequence {
 public:
  Pseudorandom(const char* name, int subsequences, int legacySubsequences)
      : name_(name), legacySubsequences_(legacySubsequences), usualSubsequences_(subsequences) {
    addStates();
  }

  // A new seed or ordering keeps the position, as in NVIDIA's XORWOW and MRG32k3a.
  void setSeed(u64 seed) override { seed_ = seed, isPrepared_ = false; }
  void setOffset(u64 offset) override { position_ = offset, isPrepared_ = false; }

  void setOrdering(curandOrdering_t ordering) override {
    require(ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC &&
                (ordering != CURAND_ORDERING_PSEUDO_SEEDED || kSeedsApart),
            CURAND_STATUS_OUT_OF_RANGE);
    ordering_ = ordering, isPrepared_ = false;
  }

  void prepare(CUstream stream) override {
    if (isPrepared_) return;
    std::vector<Engine> states(subsequences());
    seed(states, position_ / Engine::kLeastDraw / states.size());
    for (Engine& state : std::span(states).first(nextTurn())) state.next();
    std::optional<BesideCapture> beside;
    if (isCapturing(stream)) {  // A graph that held the copy would give the same numbers at each launch.
      stream = beside.emplace().stream();
      addStates();
    }
    check(cuMemcpyHtoDAsync(states_.back().address(), states.data(), sizeof(Engine) * states.size(), stream));
    isPrepared_ = true;
  }

  void generate(const Request& request, CUstream stream) override {
    // The position counts draws, but Philox's counts values.
    const int valuesInPosition = Engine::kLeastDraw == 1 && request.distribution == Distribution::Normal ? 2 : 1;
    CUkernel kernel = kernelFor(name_, request);
    require(request.count % valuesInPosition == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    prepare(stream);
    const Draws draws{request,
                      states_.back().address(),
                      subsequences(),
                      nextTurn(),
                      static_cast<int>(position_ % Engine::kLeastDraw),
                      !isNvidias() || isCapturing(stream)};
    const Size threads = std::min<Size>(subsequences(), groupsOf(draws.skipped + request.count, Engine::kLeastDraw));
    launchKernel(kernel, {{static_cast<uint32_t>(groupsOf(threads, kBlockThreads))}, {kBlockThreads}}, stream, &draws);
    position_ += request.count / valuesInPosition;
    if (draws.spendsLast) position_ += -position_ % Engine::kLeastDraw;
  }

 private:
  static constexpr bool kSeedsApart = std::is_same_v<Engine, Xorwow>;

  virtual bool isNvidias() const { return true; }

  void addStates() { states_.emplace_back(sizeof(Engine) * usualSubsequences_); }

  int subsequences() const {
    return ordering_ == CURAND_ORDERING_PSEUDO_LEGACY ? legacySubsequences_ : usualSubsequences_;
  }
  int nextTurn() const { return static_cast<int>(position_ / Engine::kLeastDraw % subsequences()); }

  void seed(std::span<Engine> states, u64 steps) const {
    if constexpr (kSeedsApart) {
      if (ordering_ == CURAND_ORDERING_PSEUDO_SEEDED) return seedApart(states, seed_, steps);
    }
    seedSubsequences(states, seed_, steps);
  }

  const char* name_;
  int legacySubsequences_, usualSubsequences_;
  std::vector<DeviceBuffer> states_;  // The last is current. Earlier work, or graphs, may still use the others.
  u64 seed_ = 0, position_ = 0;
  curandOrdering_t ordering_ = CURAND_ORDERING_PSEUDO_DEFAULT;
  bool isPrepared_ = false;
};

constexpr int kPhiloxSubsequences = 65536;

// The Mersenne twisters give Philox's numbers. Their keys differ, so one seed gives three generators three sequences.
class TwisterStandIn final : public Pseudorandom<Philox> {
 public:
  explicit TwisterStandIn(curandRngType_t type)
      : Pseudorandom("philox", kPhiloxSubsequences, kPhiloxSubsequences), salt_(static_cast<u64>(type) << 56) {
    log(LogLevel::Info, "cuRAND's Mersenne twisters give other numbers than NVIDIA's: Philox stands in for them");
    setSeed(0);
  }

  // Nothing else can rewind it.
  void setSeed(u64 seed) override {
    Pseudorandom::setSeed(seed ^ salt_);
    Pseudorandom::setOffset(0);
  }
  void setOffset(u64) override { throw CURAND_STATUS_TYPE_ERROR; }

 private:
  bool isNvidias() const override { return false; }

  u64 salt_;
};

}  // namespace

// Each number of subsequences is a multiple of a block's threads.
std::unique_ptr<Sequence> makePseudorandom(curandRngType_t type) {
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: return std::make_unique<Pseudorandom<Xorwow>>("xorwow", 4096, 4096);
    case CURAND_RNG_PSEUDO_MRG32K3A: return std::make_unique<Pseudorandom<Mrg>>("mrg", 81920, 4096);
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
      return std::make_unique<Pseudorandom<Philox>>("philox", kPhiloxSubsequences, kPhiloxSubsequences);
    case CURAND_RNG_PSEUDO_MTGP32:
    case CURAND_RNG_PSEUDO_MT19937: return std::make_unique<TwisterStandIn>(type);
    default: throw CURAND_STATUS_TYPE_ERROR;
  }
}

}  // namespace ferry::curand
