// The facts about a device that change the code that Ferry makes for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ferry::abi {

struct Target {
  enum class Format : uint8_t { Spirv, AmdCodeObject };

  std::string name;  // "spirv", "cpu", "tgllp", "dg2", "pvc", or a gfx name.
  Format format = Format::Spirv;
  bool hasFloat64 = true;
  // A larger argument block is passed by address.
  uint32_t maxArgumentBytes = 2048;
  // A work-group barrier waits only for threads that have not returned.
  bool barrierSkipsExitedThreads = false;
  // A warp that spins does not keep the other warps of its block from running.
  bool warpsProgressIndependently = false;
  // The lanes of a warp are those of a processor's vectors. An access is cheap only where the compiler can tell that
  // the lanes' addresses are consecutive, and both sides of a divergent branch may run though no lane takes one.
  bool vectorisesLanes = false;
  // It has the instructions that devicelib/intel_gpu asks for, and gains from frontend/passes/intel_gpus.h.
  bool isIntelGpu = false;
  // Of 32 bits, at a width of 32; only for an Intel GPU.
  uint32_t registersPerThread = 0;
  // The compiler knows SPV_INTEL_unstructured_loop_controls, and would otherwise unroll what PTX asks it not to.
  bool takesLoopHints = false;
  // The compiler may be Intel's for CPUs, which takes (id << n) >> 32 for a thread's id itself, whatever n is.
  bool misreadsShiftedThreadIndex = false;

  bool operator==(const Target&) const = default;
};

// The facts that go with a name. A runtime starts from these, and corrects them from what its device reports.
inline std::optional<Target> findTarget(std::string_view name) {
  Target target{.name = std::string(name)};
  if (name.starts_with("gfx")) {
    target.format = Target::Format::AmdCodeObject;
    target.maxArgumentBytes = 4096;
    target.barrierSkipsExitedThreads = true;
    target.takesLoopHints = true;
    target.warpsProgressIndependently = true;
  } else if (name == "tgllp" || name == "dg2" || name == "pvc") {
    target.hasFloat64 = name == "pvc";
    target.isIntelGpu = target.takesLoopHints = true;
    target.registersPerThread = name == "pvc" ? 64 : 32;
    target.warpsProgressIndependently = true;
  } else if (name == "spirv" || name == "cpu") {
    target.vectorisesLanes = target.takesLoopHints = name == "cpu";
    target.misreadsShiftedThreadIndex = true;
  } else {
    return std::nullopt;
  }
  return target;
}

}  // namespace ferry::abi
