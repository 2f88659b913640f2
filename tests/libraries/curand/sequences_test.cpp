// cuRAND's sequences, against those of NVIDIA's library.
#include <bit>
#include <cmath>
#include <numeric>

#include "tests/libraries/curand/generator.h"

namespace {

using u64 = unsigned long long;

constexpr u64 kSeed = 0x123456789abcdef;

// FNV-1a, by values.
template <class Value>
u64 digestOf(const std::vector<Value>& values) {
  using Bits = std::conditional_t<sizeof(Value) == 4, unsigned, u64>;
  return std::accumulate(values.begin(), values.end(), u64{0xcbf29ce484222325},
                         [](u64 sum, Value value) { return (sum ^ std::bit_cast<Bits>(value)) * 0x100000001b3; });
}

// Normal values are only close to NVIDIA's.
template <class Value>
double weightedSum(const std::vector<Value>& values) {
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) sum += values[i] * std::cos(i);
  return sum;
}

struct Recording {
  const char* name;
  curandRngType_t type;
  curandOrdering_t ordering;
  u64 seed, offset;
  u64 first, floats, doubles;
  double normals, wideNormals;
  u64 last;
};

// What NVIDIA's cuRAND 10.4 gives to the calls below.
constexpr Recording kRecordings[] = {
    {"xorwow", CURAND_RNG_PSEUDO_XORWOW, CURAND_ORDERING_PSEUDO_DEFAULT, 0, 0, 0xeddee6e1855f61d4, 0xc7ddac8f25169f7e,
     0x7c6abf2a73c9f8c1, -27.08759, 64.506743312338, 0xcfb54367c4ef1db8},
    {"xorwow_far", CURAND_RNG_PSEUDO_XORWOW, CURAND_ORDERING_PSEUDO_LEGACY, kSeed, 1'000'000'000'000'007,
     0xced4b19092c70687, 0xd0ad6a89eeff6be5, 0x195d61665d0e0af3, 30.29464, -39.307923150239, 0xb0ba83d03d6a1d42},
    {"xorwow_seeded", CURAND_RNG_PSEUDO_XORWOW, CURAND_ORDERING_PSEUDO_SEEDED, kSeed, 5'000, 0x97be87b45eb02fa5,
     0x812ed7486ba03bc2, 0x32071bd83d0bba20, -12.13481, 28.325120830285, 0x49c8809860513b19},
    {"mrg", CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_DEFAULT, 0, 0, 0x72c65a69664bca0c, 0xec196077dc8e7f03,
     0xaf7a26220a06ea7, -15.87051, 99.755195433404, 0x6b3ba5b189e471f6},
    {"mrg_far", CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_DEFAULT, kSeed, 1'000'000'000'000'007,
     0x9e134f36997ee048, 0x2da4590ef38dfe4a, 0xeeb8443fe3230302, 50.36136, -38.387320098845, 0x70a843ee63d5b1c3},
    {"mrg_legacy", CURAND_RNG_PSEUDO_MRG32K3A, CURAND_ORDERING_PSEUDO_LEGACY, kSeed, 5'000, 0xbd774cc53b6eee83,
     0x2739f614570b62bd, 0xdb48eac5d5cf3863, 49.05388, -18.696604027715, 0xae61caefb22afe07},
    {"philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_ORDERING_PSEUDO_DEFAULT, 0, 0, 0xd01abd57a74eed4b,
     0xea618d759715b37c, 0xe9f6ea81b51675c4, 51.75501, -56.682181122348, 0xb9a3b725a384bbc7},
    {"philox_far", CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_ORDERING_PSEUDO_LEGACY, kSeed, 1'000'000'000'000'000'007,
     0xdf20820bf1869950, 0x2a15b7333f319e06, 0x1a851c9faadcf8e7, -50.51762, -45.866217397547, 0xc4ebc777bda1a21e},
    {"sobol32", CURAND_RNG_QUASI_SOBOL32, CURAND_ORDERING_QUASI_DEFAULT, 0, 5, 0xc644fb69bf98ac17, 0xf3a352035fe76253,
     0xfced195e97eadbbf, -2.83177, -49.305426040172, 0xe63ff742f4d578e5},
    {"sobol64_far", CURAND_RNG_QUASI_SOBOL64, CURAND_ORDERING_QUASI_DEFAULT, 0, 1'000'000'000'000'007,
     0xb3babcf35e486c17, 0x1dcfc384e5d2a53d, 0x8d7bdd1b4f641ef, 10.13089, -6.851036640162, 0x85aa3e06e7c078e5},
};

class Recorded : public testing::TestWithParam<Recording> {};
INSTANTIATE_TEST_SUITE_P(, Recorded, testing::ValuesIn(kRecordings), [](const auto& info) { return info.param.name; });

// Each kind of call leaves the subsequences at different places, which the last call shows.
TEST_P(Recorded, CallsOfEachKindInARow) {
  const Recording& wanted = GetParam();
  const Generator generator(wanted.type, wanted.seed);
  ASSERT_OK(curandSetGeneratorOrdering(generator.get(), wanted.ordering));
  ASSERT_OK(curandSetGeneratorOffset(generator.get(), wanted.offset));
  if (wanted.ordering == CURAND_ORDERING_QUASI_DEFAULT)
    ASSERT_OK(curandSetQuasiRandomGeneratorDimensions(generator.get(), 3));
  const auto integers = [&](size_t count) {
    return wanted.type == CURAND_RNG_QUASI_SOBOL64 ? digestOf(generator.draw(curandGenerateLongLong, count))
                                                   : digestOf(generator.draw(curandGenerate, count));
  };
  EXPECT_EQ(integers(9003), wanted.first);
  EXPECT_EQ(digestOf(generator.draw(curandGenerateUniform, 303)), wanted.floats);
  EXPECT_EQ(digestOf(generator.draw(curandGenerateUniformDouble, 5001)), wanted.doubles);
  EXPECT_NEAR(weightedSum(generator.draw(curandGenerateNormal, 606, 1, 2)), wanted.normals, 1e-3);
  EXPECT_NEAR(weightedSum(generator.draw(curandGenerateNormalDouble, 606, -1, 3)), wanted.wideNormals, 1e-10);
  EXPECT_EQ(integers(270000), wanted.last);
}

TEST(Sequences, ANewSeedKeepsThePosition) {
  for (curandRngType_t type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    const Generator generator(type, 1);
    const std::vector<unsigned> wanted = Generator(type, 2).draw(curandGenerate, 12);
    generator.draw(curandGenerate, 4);
    ASSERT_OK(curandSetPseudoRandomGeneratorSeed(generator.get(), 2));
    // NVIDIA's Philox goes on from another place.
    if (type == CURAND_RNG_PSEUDO_XORWOW)
      EXPECT_EQ(generator.draw(curandGenerate, 8), std::vector(wanted.begin() + 4, wanted.end()));
    ASSERT_OK(curandSetGeneratorOffset(generator.get(), 0));
    EXPECT_EQ(generator.draw(curandGenerate, 12), wanted);
  }
}

TEST(Sequences, TheHostsAreTheDevices) {
  curandGenerator_t forHost;
  std::vector<float> values(100);
  ASSERT_OK(curandCreateGeneratorHost(&forHost, CURAND_RNG_PSEUDO_DEFAULT));
  ASSERT_OK(curandGenerateUniform(forHost, values.data(), values.size()));
  EXPECT_EQ(values, Generator(CURAND_RNG_PSEUDO_XORWOW).draw(curandGenerateUniform, values.size()));
  EXPECT_OK(curandDestroyGenerator(forHost));
}

TEST(Sequences, AGraphGoesOnAtEachLaunch) {
  constexpr size_t kCount = 4096;
  const Generator generator(CURAND_RNG_PSEUDO_XORWOW), reference(CURAND_RNG_PSEUDO_XORWOW);
  const DeviceArray values{std::vector<unsigned>(kCount)};
  cudaStream_t stream;
  cudaGraph_t graphs[2];
  ASSERT_OK(cudaStreamCreate(&stream));
  ASSERT_OK(curandSetStream(generator.get(), stream));
  ASSERT_OK(curandGenerateSeeds(generator.get()));
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_OK(curandGenerate(generator.get(), values.get(), kCount));
  ASSERT_OK(cudaStreamEndCapture(stream, graphs));
  ASSERT_OK(cudaGraphClone(graphs + 1, graphs[0]));
  for (cudaGraph_t graph : graphs) {
    runGraph(graph);
    EXPECT_EQ(values.read(), reference.draw(curandGenerate, kCount));
  }
  EXPECT_OK(cudaStreamDestroy(stream));
}

TEST(Sequences, FerrySeedsBesideACapture) {
  const Generator generator(CURAND_RNG_PSEUDO_PHILOX4_32_10, 5);
  const DeviceArray values(std::vector<unsigned>(6));
  cudaStream_t stream;
  cudaGraph_t graphs[2];
  ASSERT_OK(cudaStreamCreate(&stream));
  ASSERT_OK(curandSetStream(generator.get(), stream));
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_OK(curandGenerate(generator.get(), values.get(), 6));
  ASSERT_OK(cudaStreamEndCapture(stream, graphs));
  ASSERT_OK(cudaGraphClone(graphs + 1, graphs[0]));
  const std::vector<unsigned> wanted = Generator(CURAND_RNG_PSEUDO_PHILOX4_32_10, 5).draw(curandGenerate, 10);
  EXPECT_THAT(generator.draw(curandGenerate, 2), testing::ElementsAre(wanted[8], wanted[9]));
  runGraph(graphs[0]);
  EXPECT_EQ(values.read(), std::vector(wanted.begin(), wanted.begin() + 6));
  runGraph(graphs[1]);
  EXPECT_THAT(values.read(), testing::Each(testing::Not(testing::AnyOfArray(wanted))));
  EXPECT_OK(cudaStreamDestroy(stream));
}

TEST(Sequences, FerrysTwistersRepeatOnlyWhenSeeded) {
  const Generator generator(CURAND_RNG_PSEUDO_MTGP32, 7);
  const std::vector<double> first = generator.draw(curandGenerateUniformDouble, 2);
  EXPECT_THAT(generator.draw(curandGenerateUniform, 2),
              testing::Each(testing::Not(testing::FloatNear(first[1], 1e-6))));
  ASSERT_OK(curandSetPseudoRandomGeneratorSeed(generator.get(), 7));
  EXPECT_EQ(generator.draw(curandGenerateUniformDouble, 2), first);
}

TEST(Sequences, DirectionVectorsAreJoeAndKuos) {
  u64(*wide)[64];
  unsigned(*narrow)[32];
  ASSERT_OK(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  ASSERT_OK(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  EXPECT_EQ(digestOf(std::vector(*wide, *wide + 20000 * 64)), 0x3f6bae8b37c7b865);
  EXPECT_EQ(digestOf(std::vector(*narrow, *narrow + 20000 * 32)), 0x95ba84c4c0a2899d);
}

TEST(Sequences, ScrambledPointsFollowTheirTables) {
  unsigned(*directions)[32], *shifts;
  ASSERT_OK(curandGetDirectionVectors32(&directions, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6));
  ASSERT_OK(curandGetScrambleConstants32(&shifts));
  const Generator generator(CURAND_RNG_QUASI_SCRAMBLED_SOBOL32);
  ASSERT_OK(curandSetQuasiRandomGeneratorDimensions(generator.get(), 2));
  EXPECT_THAT(generator.draw(curandGenerate, 4),
              testing::ElementsAre(shifts[0], shifts[0] ^ directions[0][0], shifts[1], shifts[1] ^ directions[1][0]));
}

// Of the first 256 points, each square of a grid of 16 by 16 has one.
TEST(Sequences, ScrambledPointsAreEven) {
  const Generator generator(CURAND_RNG_QUASI_SCRAMBLED_SOBOL64);
  ASSERT_OK(curandSetQuasiRandomGeneratorDimensions(generator.get(), 2));
  const std::vector<u64> coordinates = generator.draw(curandGenerateLongLong, 512);
  std::vector<int> squares(256);
  for (int i = 0; i < 256; ++i) ++squares[(coordinates[i] >> 60) * 16 + (coordinates[256 + i] >> 60)];
  EXPECT_THAT(squares, testing::Each(1));
}

TEST(Sequences, RefuseWhatTheirKindLacks) {
  const Generator pseudo(CURAND_RNG_PSEUDO_XORWOW), quasi(CURAND_RNG_QUASI_SOBOL32), twister(CURAND_RNG_PSEUDO_MTGP32);
  const DeviceArray values(std::vector<u64>(4));
  auto* const narrow = reinterpret_cast<unsigned*>(values.get());
  curandGenerator_t none;
  EXPECT_EQ(curandCreateGenerator(&none, static_cast<curandRngType_t>(5)), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandSetPseudoRandomGeneratorSeed(quasi.get(), 1), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandSetQuasiRandomGeneratorDimensions(pseudo.get(), 2), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandSetGeneratorOffset(twister.get(), 1), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandGenerateLongLong(pseudo.get(), values.get(), 2), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandSetGeneratorOrdering(pseudo.get(), CURAND_ORDERING_QUASI_DEFAULT), CURAND_STATUS_OUT_OF_RANGE);
  EXPECT_EQ(curandSetGeneratorOrdering(quasi.get(), CURAND_ORDERING_PSEUDO_BEST), CURAND_STATUS_OUT_OF_RANGE);
  for (unsigned dimensions : {0, 20001})
    EXPECT_EQ(curandSetQuasiRandomGeneratorDimensions(quasi.get(), dimensions), CURAND_STATUS_OUT_OF_RANGE);
  for (double mean : {0.0, -1.0, 1e6})
    EXPECT_EQ(curandGeneratePoisson(pseudo.get(), narrow, 2, mean), CURAND_STATUS_OUT_OF_RANGE);
  EXPECT_EQ(curandGenerateNormal(pseudo.get(), reinterpret_cast<float*>(narrow), 3, 0, 1),
            CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  ASSERT_OK(curandSetQuasiRandomGeneratorDimensions(quasi.get(), 2));
  EXPECT_EQ(curandGenerate(quasi.get(), narrow, 3), CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  EXPECT_THAT(values.read(), testing::Each(0));
}

TEST(Sequences, FerryRefusesNullsAndNans) {
  const Generator generator(CURAND_RNG_PSEUDO_XORWOW);
  const DeviceArray values(std::vector<unsigned>(4));
  EXPECT_EQ(curandGenerate(nullptr, values.get(), 4), CURAND_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(curandGenerate(generator.get(), nullptr, 4), CURAND_STATUS_OUT_OF_RANGE);
  EXPECT_EQ(curandGenerate(generator.get(), values.get(), SIZE_MAX), CURAND_STATUS_OUT_OF_RANGE);
  EXPECT_EQ(curandGeneratePoisson(generator.get(), values.get(), 4, NAN), CURAND_STATUS_OUT_OF_RANGE);
}

}  // namespace
