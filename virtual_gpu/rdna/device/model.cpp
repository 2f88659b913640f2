#include "virtual_gpu/rdna/device/model.h"

#include <algorithm>

#include "virtual_gpu/common/settings.h"

namespace rdna {
namespace {

// The first is the default.
constexpr Model kModels[] = {
    {.processor = "gfx1100",
     .generation = Generation::Rdna3,
     .elfMachine = 0x41,
     .chipId = 0x744c,
     .disassemblerFeatures = "+real-true16",
     .packsWorkItemIds = true,
     .groupIdsInTrapRegisters = false,
     .setsUpFlatScratch = true,
     .hasIeeeAndClampModes = true,
     .shaderCycleBits = 20,
     .loadsWriteInOrder = true,
     .hasSgprHazards = false,
     .gl1 = Gl1::MissedWithGlc,
     .emulatesHostAtomics = false},
    {.processor = "gfx1030",
     .generation = Generation::Rdna2,
     .elfMachine = 0x36,
     .chipId = 0x73bf,
     .disassemblerFeatures = "",
     .packsWorkItemIds = false,
     .groupIdsInTrapRegisters = false,
     .setsUpFlatScratch = false,
     .hasIeeeAndClampModes = true,
     .shaderCycleBits = 20,
     .loadsWriteInOrder = true,
     .hasSgprHazards = false,
     .gl1 = Gl1::MissedWithDlc,
     .emulatesHostAtomics = false},
    {.processor = "gfx1201",
     .generation = Generation::Rdna4,
     .elfMachine = 0x4e,
     .chipId = 0x7550,
     .disassemblerFeatures = "+real-true16",
     .packsWorkItemIds = true,
     .groupIdsInTrapRegisters = true,
     .setsUpFlatScratch = true,
     .hasIeeeAndClampModes = false,
     .shaderCycleBits = 32,
     .loadsWriteInOrder = false,
     .hasSgprHazards = true,
     .gl1 = Gl1::Absent,
     .emulatesHostAtomics = true},
};

const Model* chosenModel = kModels;
bool staleCaches = false;

}  // namespace

std::optional<std::string> readSettings() try {
  const std::string processor(virtual_gpu::variableOr("FERRY_AMD_SIM", kModels[0].processor));
  const Model* found = std::ranges::find(kModels, processor, &Model::processor);
  if (found == std::end(kModels)) {
    std::string names;
    for (const Model& known : kModels) names += (names.empty() ? "" : ", ") + std::string(known.processor);
    return "FERRY_AMD_SIM is \"" + processor + "\", but must be one of " + names;
  }
  chosenModel = found;
  staleCaches = virtual_gpu::asksForStaleCaches();
  return {};
} catch (const virtual_gpu::Fault& fault) {
  return fault.message;
}

const Model& model() { return *chosenModel; }

bool cachesStayStale() { return staleCaches; }

}  // namespace rdna
