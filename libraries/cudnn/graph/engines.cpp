// From a graph to its engines and plans, and their execution. Engine 0 keeps every bit of its inputs. If they are f32
// and the device has units for tf32, engine 1 rounds them to that. Neither has knobs.
#include "libraries/cudnn/graph/pattern.h"
#include "libraries/cudnn/handle.h"

namespace ferry::cudnn::graph {
namespace {

constexpr int64_t kRoundingEngine = 1;

const Descriptor& graphOf(const Descriptor& owner, Name name) {
  return owner.part(name, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
}
const Descriptor& engineOf(const Descriptor& config) {
  return config.part(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
}
const Descriptor& configOf(const Descriptor& plan) {
  return plan.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
}
int64_t integerAt(const Descriptor& descriptor, Name name) { return descriptor.value<int64_t>(name, CUDNN_TYPE_INT64); }
void putInteger(Descriptor& descriptor, Name name, int64_t value) {
  descriptor.put(name, CUDNN_TYPE_INT64, std::vector{value});
}

Pattern patternOfEngine(const Descriptor& engine) {
  Pattern pattern = patternOf(graphOf(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH));
  pattern.convolution.mayRound = integerAt(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX) == kRoundingEngine;
  return pattern;
}

int countEngines(const Descriptor& graph) try {
  const convolution::Convolution convolution = patternOf(graph).convolution;
  workspaceBytes(convolution);
  return convolution.x.type == CUDNN_DATA_FLOAT && fastestForF32() == kTf32 ? 2 : 1;
} catch (Cause cause) {
  if (cause != Cause::NotSupported) throw;
  return 0;
}

void finalizeGraph(Descriptor& graph) {
  require(!graph.parts(CUDNN_ATTR_OPERATIONGRAPH_OPS).empty());
  if (graph.has(CUDNN_ATTR_OPERATIONGRAPH_HANDLE))
    use(graph.value<cudnnHandle_t>(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE));
  implicitContext();
  putInteger(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, countEngines(graph));
}

void finalizeEngine(Descriptor& engine) {
  const int64_t index = integerAt(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  const Descriptor& graph = graphOf(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
  require(index >= 0);
  require(index < integerAt(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT), Cause::NotSupported);
  std::vector<cudnnBackendNumericalNote_t> notes;
  if (index == kRoundingEngine || bytesOf(patternOf(graph).x.layout.type) == 2)
    notes.push_back(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  engine.put(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes);
  engine.put<int>(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, {});
  engine.put(CUDNN_ATTR_ENGINE_KNOB_INFO, {});
  engine.put(CUDNN_ATTR_ENGINE_LAYOUT_INFO, {});
}

void finalizeConfig(Descriptor& config) {
  if (config.has(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES) && !config.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES).empty()) {
    refuse("a knob of a cuDNN engine");
  }
  implicitContext();
  putInteger(config, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE,
             workspaceBytes(patternOfEngine(engineOf(config)).convolution));
  config.put(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, {});
  config.put(CUDNN_ATTR_ENGINECFG_INTERMEDIATE_INFO, {});
}

// Every mode gives every engine, the faster first.
void finalizeHeuristics(Descriptor& heuristics) {
  upTo(CUDNN_HEUR_MODE_A, heuristics.value<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE));
  const Descriptor& graph = graphOf(heuristics, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  std::vector<Descriptor> configs;
  for (int64_t index = integerAt(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT); index-- > 0;) {
    Descriptor engine{CUDNN_BACKEND_ENGINE_DESCRIPTOR}, config{CUDNN_BACKEND_ENGINECFG_DESCRIPTOR};
    engine.put(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph});
    putInteger(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index);
    finalize(engine);
    config.put(CUDNN_ATTR_ENGINECFG_ENGINE, {engine});
    finalize(config);
    configs.push_back(config);
  }
  heuristics.put(CUDNN_ATTR_ENGINEHEUR_RESULTS, configs);
}

void finalizePlan(Descriptor& plan) {
  putInteger(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
             integerAt(configOf(plan), CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE));
  plan.put<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_COMPUTED_INTERMEDIATE_UIDS, CUDNN_TYPE_INT64, {});
  plan.put<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_RUN_ONLY_INTERMEDIATE_UIDS, CUDNN_TYPE_INT64, {});
}

// By the tensors' ids.
std::map<int64_t, Address> addressesIn(const Descriptor& pack) {
  const auto ids = pack.array<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64);
  const auto pointers = pack.array<Address>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR);
  require(ids.size() == pointers.size());
  std::map<int64_t, Address> addresses;
  for (size_t i = 0; i < ids.size(); ++i) {
    require(addresses.emplace(ids[i], pointers[i]).second, CUDNN_STATUS_BAD_PARAM_DUPLICATED_ENTRIES);
  }
  return addresses;
}

void executePlan(cudnnHandle_t handle, const Descriptor* plan, const Descriptor* pack) {
  const CUstream stream = use(handle).stream;
  require(given(plan).kind == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR &&
              given(pack).kind == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
          CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE);
  require(plan->isFinalized && pack->isFinalized, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
  const Pattern pattern = patternOfEngine(engineOf(configOf(*plan)));
  auto addresses = addressesIn(*pack);
  auto addressOf = [&](const GraphTensor& tensor) {
    require(addresses[tensor.id]);
    return addresses[tensor.id];
  };
  convolution::Operands operands{addressOf(pattern.x), addressOf(pattern.w), addressOf(pattern.y), pattern.alpha,
                                 pattern.beta};
  operands.activation = pattern.activation;
  if (pattern.z) operands.z = addressOf(*pattern.z), operands.zLayout = &pattern.z->layout;
  if (pattern.bias) {
    operands.bias = addressOf(*pattern.bias);
    operands.biasStride = pattern.bias->layout.strides[1];
    operands.isBiasWide = pattern.bias->layout.type != pattern.x.layout.type;
  }
  const auto workspace = pack->valueOr<Address>(0, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR);
  const auto bytes = static_cast<size_t>(integerAt(*plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  convolve(pattern.convolution, operands, {stream, workspace, bytes});
}

}  // namespace

void finalize(Descriptor& descriptor) {
  switch (descriptor.kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: tensorOf(descriptor); break;
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: sweepsOf(descriptor); break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: finalizeGraph(descriptor); break;
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR: finalizeEngine(descriptor); break;
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR: finalizeConfig(descriptor); break;
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: finalizeHeuristics(descriptor); break;
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: finalizePlan(descriptor); break;
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR: addressesIn(descriptor); break;
    default:
      if (isConvolution(descriptor)) patternOfConvolution(descriptor);
  }
  descriptor.isFinalized = true;
}

FERRY_CALL(cudnnBackendExecute, executePlan)

}  // namespace ferry::cudnn::graph
