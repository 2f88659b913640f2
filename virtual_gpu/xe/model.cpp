#include "virtual_gpu/xe/model.h"

#include <ctime>

#include "virtual_gpu/common/settings.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30, kNanosecondsPerSecond = 1'000'000'000;

constexpr Model kModels[] = {
    {"b580", Generation::Xe2, 0xe20b, 0, {20, 1, 0}, 5, 20, 8, 128 << 10, 12 * kGibibyte},
    {"a770", Generation::XeHpg, 0x56a0, 8, {}, 8, 32, 16, 128 << 10, 16 * kGibibyte},
};

}  // namespace

Options& options() {
  static Options instance{kModels};
  return instance;
}

const Model& findModel(std::string_view name) {
  for (const Model& candidate : kModels) {
    if (candidate.name == name) return candidate;
  }
  fault("FERRY_INTEL_SIM is \"{}\", but must be b580 or a770", name);
}

Options readOptions() {
  return {&findModel(virtual_gpu::variableOr("FERRY_INTEL_SIM", kModels[0].name)), virtual_gpu::asksForStaleCaches()};
}

uint64_t nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * kNanosecondsPerSecond + time.tv_nsec;
}

uint64_t ticks() { return static_cast<uint64_t>(__uint128_t{nanoseconds()} * kTicksPerSecond / kNanosecondsPerSecond); }

}  // namespace xe
