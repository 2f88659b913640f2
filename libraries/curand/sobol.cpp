// The quasirandom generators. A call gives all its points' first coordinates, then their second ones, and so on.
#include "libraries/common/device_buffer.h"
#include "libraries/curand/directions.h"
#include "libraries/curand/sequence.h"

namespace ferry::curand {
namespace {

class Sobol final : public Sequence {
 public:
  Sobol(bool isWide, bool isScrambled) : isWide_(isWide), isScrambled_(isScrambled) { setDimensions(1); }

  void setDimensions(unsigned count) override {
    require(count >= 1 && count <= kMostDimensions, CURAND_STATUS_OUT_OF_RANGE);
    std::vector<SobolDimension> dimensions(count);
    for (unsigned i = 0; i < count; ++i) dimensions[i] = sobolDimension(i, isScrambled_);
    dimensions_ = DeviceBuffer(dimensions);
    dimensionCount_ = count;
  }

  void setOffset(u64 offset) override { position_ = offset; }

  void setOrdering(curandOrdering_t ordering) override {
    require(ordering == CURAND_ORDERING_QUASI_DEFAULT, CURAND_STATUS_OUT_OF_RANGE);
  }

  void generate(const Request& request, CUstream stream) override {
    CUkernel kernel = kernelFor(isWide_ ? "sobol64" : "sobol32", request);
    require(request.count % dimensionCount_ == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    SobolPoints points{request, dimensions_.address(), position_};
    points.request.count /= dimensionCount_;
    const auto blocks = static_cast<uint32_t>(groupsOf(points.request.count, kBlockThreads));
    launchKernel(kernel, {{blocks, dimensionCount_}, {kBlockThreads}}, stream, &points);
    position_ += points.request.count;
  }

 private:
  bool isWide_, isScrambled_;
  DeviceBuffer dimensions_;
  unsigned dimensionCount_ = 0;
  u64 position_ = 0;
};

}  // namespace

std::unique_ptr<Sequence> makeSobol(bool isWide, bool isScrambled) {
  return std::make_unique<Sobol>(isWide, isScrambled);
}

}  // namespace ferry::curand
