// The GPUs that can be simulated, and what the environment asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rdna {

enum class Generation : uint8_t { Rdna2, Rdna3, Rdna4 };

// What makes a load miss GL1, the read-only cache that a shader array has behind its L0 caches.
enum class Gl1 : uint8_t { Absent, MissedWithDlc, MissedWithGlc };

// All that differs between the GPUs, apart from their opcodes.
struct Model {
  const char* processor;
  Generation generation;
  uint32_t elfMachine;
  uint32_t chipId;
  const char* disassemblerFeatures;

  bool packsWorkItemIds;         // Into v0. Otherwise they are in v0, v1 and v2.
  bool groupIdsInTrapRegisters;  // Otherwise they follow the user registers.
  bool setsUpFlatScratch;        // Otherwise the kernel does, from the wave's offset.
  bool hasIeeeAndClampModes;
  unsigned shaderCycleBits;

  bool loadsWriteInOrder;  // So a load may overwrite the destination of an earlier one without a wait.
  bool hasSgprHazards;
  Gl1 gl1;
  bool emulatesHostAtomics;  // Below system scope, those that PCIe lacks work in fine-grained host memory too.
};

// Reads FERRY_AMD_SIM and FERRY_SIM_CACHES. Returns what is wrong with them, if anything.
std::optional<std::string> readSettings();

const Model& model();
bool cachesStayStale();

}  // namespace rdna
