#include "frontend/frontend.h"

#include <algorithm>

#include "frontend/lowering/translation.h"
#include "frontend/passes/floats.h"
#include "frontend/passes/intel_gpus.h"
#include "frontend/passes/passes.h"
#include "frontend/passes/ssa.h"
#include "frontend/passes/vector_lanes.h"

namespace ferry::frontend {

Module::Module(std::string text, const ParseOptions& options)
    : program_(std::make_unique<Program>(std::move(text), options)), facts_(program_->facts()) {}

Module::~Module() = default;

std::string_view Module::text() const { return program_->syntax().text; }

Kernel Module::translate(std::string_view name, const abi::Variant& variant, const abi::Target& target,
                         const PassObserver& observer) const {
  const std::vector<ptx::Function>& functions = program_->syntax().functions;
  auto found = std::ranges::find_if(
      functions, [&](const ptx::Function& each) { return each.isKernel && each.isDefined() && each.name == name; });
  if (found == functions.end()) fail(Failure::InvalidValue, "the module has no kernel named '{}'", name);

  Kernel kernel;
  ir::Function& function = kernel.function;
  uint32_t parameterBytes = 0;
  {
    Translation translation(*program_, found->definition, variant, target, function);
    translation.run();
    parameterBytes = translation.parameterBytes();
  }

  auto run = [&](std::string_view pass, const std::function<void(ir::Function&)>& body) {
    body(function);
    if (!observer) return;
    observer(pass, function);
    ir::verify(function);
  };
  run("promote", ir::promoteVariables);
  run("simplify", ir::simplify);
  run("scalarize-slots", ir::scalarizeSlots);
  run("generic-addresses", ir::resolveGenericAddresses);
  run("reducible", ir::makeReducible);
  run("fold-over-threads", ir::foldOverThreads);
  run("bounded-floats", ir::foldBoundedFloats);
  run("simplify", ir::simplify);
  run("contract", ir::contractFloats);
  run("flushes",
      [&](ir::Function&) { ir::lowerFlushes(function, target.format == abi::Target::Format::AmdCodeObject); });
  if (!target.hasFloat64) {
    run("share-float64", ir::shareFloat64Arithmetic);
    run("emulate-float64", ir::emulateFloat64);
  }
  run("loop-exits", ir::addLoopExits);
  run("synchronisation", [&](ir::Function&) { ir::lowerSynchronisation(function, target); });
  run("simplify", ir::simplify);
  if (target.format == abi::Target::Format::Spirv) run("local-words", ir::accessLocalsInWords);
  if (target.isIntelGpu) {
    run("barrier-fences", ir::narrowBarrierFences);
    run("loop-pointers", ir::rebaseLoopPointers);
    run("registers", [&](ir::Function&) { ir::relieveRegisters(function, target.registersPerThread); });
  }
  if (target.vectorisesLanes) {
    run("short-branches", ir::flattenShortBranches);
    run("simplify", ir::simplify);
    run("slow-paths", ir::guardSlowPaths);
    run("rows", ir::launchInRows);
    run("separate-lanes", ir::separateLanes);
    run("simplify", ir::simplify);
    run("whole-rows", ir::copyForWholeRows);
    run("simplify", ir::simplify);
    run("remainders", ir::groupLanesByRemainder);
    run("library-calls", [&](ir::Function&) { ir::avoidLibraryCalls(function, target.hasFloat64); });
    run("vector-accesses", ir::splitVectorAccesses);
    run("simplify", ir::simplify);
    run("long-blocks", ir::splitLongBlocks);
  }
  run("memory-layout", [&](ir::Function&) { kernel.layout = ir::layOutMemory(function, parameterBytes, target); });
  ir::verify(function);
  return kernel;
}

}  // namespace ferry::frontend
