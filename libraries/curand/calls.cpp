// cuRAND's calls.
#include <algorithm>
#include <array>

#include "libraries/curand/directions.h"
#include "libraries/curand/sequence.h"

struct curandGenerator_st {
  CUcontext context;
  std::unique_ptr<ferry::curand::Sequence> sequence;
  bool isForHost;
  CUstream stream = nullptr;
};

namespace ferry::curand {
namespace {

using Generator = curandGenerator_st;

constexpr int kLibraryVersion = 10400;

constexpr curandStatus_t statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CURAND_STATUS_OUT_OF_RANGE;
    case Cause::NotSupported: return CURAND_STATUS_ARCH_MISMATCH;
    case Cause::NotInitialized: return CURAND_STATUS_INITIALIZATION_FAILED;
    case Cause::OutOfMemory: return CURAND_STATUS_ALLOCATION_FAILED;
    case Cause::ExecutionFailed: return CURAND_STATUS_LAUNCH_FAILURE;
    case Cause::Internal: break;
  }
  return CURAND_STATUS_INTERNAL_ERROR;
}

std::unique_ptr<Sequence> makeSequence(curandRngType_t type) {
  switch (type) {
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32: return makeSobol(false, false);
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32: return makeSobol(false, true);
    case CURAND_RNG_QUASI_SOBOL64: return makeSobol(true, false);
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64: return makeSobol(true, true);
    default: return makePseudorandom(type);
  }
}

template <bool kIsForHost>
void create(Generator** generator, curandRngType_t type) {
  require(generator, CURAND_STATUS_INITIALIZATION_FAILED);
  *generator = new Generator{implicitContext(), makeSequence(type), kIsForHost};
}

void destroy(Generator* generator) {
  require(generator, CURAND_STATUS_NOT_INITIALIZED);
  delete generator;
}

Generator& use(Generator* generator) {
  require(generator, CURAND_STATUS_NOT_INITIALIZED);
  bindContextIfNone(generator->context);
  return *generator;
}

template <class Value, void (Sequence::*setter)(Value)>
void set(Generator* generator, Value value) {
  (*use(generator).sequence.*setter)(value);
}

void setStream(Generator* generator, CUstream stream) { use(generator).stream = stream; }
void generateSeeds(Generator* generator) { use(generator).sequence->prepare(generator->stream); }

// A generator for the host runs on the device too, and so gives the very same numbers.
void generate(Generator* handle, Request request, void* values, size_t count) {
  constexpr size_t kMostValues = size_t{INT32_MAX} * kBlockThreads;
  Generator& generator = use(handle);
  if (count == 0) return;
  request.values = reinterpret_cast<Address>(values);
  require(values && count <= kMostValues && request.values % request.valueBytes == 0);
  request.count = static_cast<Size>(count);
  if (!generator.isForHost) return generator.sequence->generate(request, generator.stream);
  const Scratch scratch(generator.stream, count * request.valueBytes);
  request.values = scratch.address();
  generator.sequence->generate(request, generator.stream);
  check(cuMemcpyDtoHAsync(values, scratch.address(), count * request.valueBytes, generator.stream));
  check(cuStreamSynchronize(generator.stream));
}

template <Distribution kDistribution, class Value>
void generatePlain(Generator* generator, Value* values, size_t count) {
  generate(generator, {kDistribution, sizeof(Value)}, values, count);
}

template <class Value, bool kIsLog>
void generateNormal(Generator* generator, Value* values, size_t count, Value mean, Value deviation) {
  generate(generator,
           {Distribution::Normal, sizeof(Value), kIsLog, mean, deviation, static_cast<float>(mean),
            static_cast<float>(deviation)},
           values, count);
}

// The call that names a method has a further argument, which is a hint.
void generatePoisson(Generator* generator, u32* values, size_t count, double mean) {
  constexpr double kGreatestMean = 400000;
  require(mean > 0 && mean <= kGreatestMean);
  generate(generator, {.distribution = Distribution::Poisson, .valueBytes = sizeof(u32), .mean = mean}, values, count);
}

// For programs that run Sobol's sequence in their own kernels.
template <class Word>
struct SobolTable {
  static constexpr int kBits = 8 * sizeof(Word);

  explicit SobolTable(bool isScrambled) {
    for (unsigned i = 0; i < kMostDimensions; ++i) {
      const SobolDimension dimension = sobolDimension(i, isScrambled);
      for (int bit = 0; bit < kBits; ++bit) directions[i][bit] = dimension.directions[bit] >> (64 - kBits);
      shifts[i] = dimension.shift >> (64 - kBits);
    }
  }

  template <bool kIsScrambled>
  static SobolTable& get() {
    static auto& table = *new SobolTable(kIsScrambled);
    return table;
  }

  Word directions[kMostDimensions][kBits], shifts[kMostDimensions];
};

template <class Word, curandDirectionVectorSet_t kPlain, curandDirectionVectorSet_t kScrambled>
void getDirections(void** vectors, curandDirectionVectorSet_t set) {
  require(set == kPlain || set == kScrambled);
  given(vectors) =
      (set == kPlain ? SobolTable<Word>::template get<false>() : SobolTable<Word>::template get<true>()).directions;
}

template <class Word>
void getShifts(Word** shifts) {
  given(shifts) = SobolTable<Word>::template get<true>().shifts;
}

}  // namespace

#define FERRY_CALL(name, ...) FERRY_EXPORT(name, Entry<statusOf, __VA_ARGS__>::call)

FERRY_CALL(curandCreateGenerator, create<false>)
FERRY_CALL(curandCreateGeneratorHost, create<true>)
FERRY_CALL(curandDestroyGenerator, destroy)
FERRY_CALL(curandSetStream, setStream)
FERRY_CALL(curandSetPseudoRandomGeneratorSeed, set<u64, &Sequence::setSeed>)
FERRY_CALL(curandSetGeneratorOffset, set<u64, &Sequence::setOffset>)
FERRY_CALL(curandSetGeneratorOrdering, set<curandOrdering_t, &Sequence::setOrdering>)
FERRY_CALL(curandSetQuasiRandomGeneratorDimensions, set<unsigned, &Sequence::setDimensions>)
FERRY_CALL(curandGenerateSeeds, generateSeeds)

FERRY_CALL(curandGenerate, generatePlain<Distribution::Bits, u32>)
FERRY_CALL(curandGenerateLongLong, generatePlain<Distribution::Bits, u64>)
FERRY_CALL(curandGenerateUniform, generatePlain<Distribution::Uniform, float>)
FERRY_CALL(curandGenerateUniformDouble, generatePlain<Distribution::Uniform, double>)
FERRY_CALL(curandGenerateNormal, generateNormal<float, false>)
FERRY_CALL(curandGenerateNormalDouble, generateNormal<double, false>)
FERRY_CALL(curandGenerateLogNormal, generateNormal<float, true>)
FERRY_CALL(curandGenerateLogNormalDouble, generateNormal<double, true>)
FERRY_CALL(curandGeneratePoisson, generatePoisson)
FERRY_CALL(curandGeneratePoissonMethod, generatePoisson)

FERRY_CALL(curandGetDirectionVectors32,
           getDirections<u32, CURAND_DIRECTION_VECTORS_32_JOEKUO6, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6>)
FERRY_CALL(curandGetDirectionVectors64,
           getDirections<u64, CURAND_DIRECTION_VECTORS_64_JOEKUO6, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6>)
FERRY_CALL(curandGetScrambleConstants32, getShifts<u32>)
FERRY_CALL(curandGetScrambleConstants64, getShifts<u64>)
FERRY_CALL(curandGetVersion, getVersion<kLibraryVersion>)
FERRY_CALL(curandGetProperty, getVersionPart<kLibraryVersion>)

// The tables for curand_discrete, of the device API.
FERRY_EXPORT_REFUSAL(curandCreatePoissonDistribution, refuseCall<statusOf>)
FERRY_EXPORT_REFUSAL(curandDestroyDistribution, refuseCall<statusOf>)

}  // namespace ferry::curand
