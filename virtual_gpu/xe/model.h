// The GPU that is simulated.
#pragma once

#include <cstdint>
#include <string_view>

namespace xe {

enum class Generation : uint8_t { XeHpg, Xe2 };

inline constexpr uint32_t kThreadsPerEu = 8;  // With 128 registers each, or half as many with 256.
inline constexpr uint64_t kTicksPerSecond = 19'200'000;

struct Model {
  std::string_view name;
  Generation generation;
  uint16_t pciId, revision;
  uint16_t ipVersion[3];  // Zeros where the hardware has no register for it.
  uint32_t slices, cores, eusPerCore;
  uint32_t sharedBytesPerCore;
  uint64_t memoryBytes;

  bool isXe2() const { return generation == Generation::Xe2; }
  uint32_t registerBytes() const { return isXe2() ? 64 : 32; }
  uint32_t hardwareThreads() const { return cores * eusPerCore * kThreadsPerEu; }
  // Whether pairs of threads share one instruction pointer.
  bool fusesEus() const { return !isXe2(); }
};

struct Options {
  const Model* model;
  bool staleCaches = false;
};

// The simulator's own, which are set before the device is opened.
Options& options();
inline const Model& model() { return *options().model; }

// These throw a Fault that names the right values.
const Model& findModel(std::string_view name);
Options readOptions();

uint64_t nanoseconds();  // Of CLOCK_MONOTONIC_RAW.
uint64_t ticks();        // The GPU's timestamp.

}  // namespace xe
