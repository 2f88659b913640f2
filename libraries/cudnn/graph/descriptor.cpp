#include "libraries/cudnn/graph/descriptor.h"

#include <algorithm>

#include "support/format.h"

namespace ferry::cudnn::graph {
namespace {

size_t elementBytes(Type type) {
  switch (upTo(CUDNN_TYPE_RNG_DISTRIBUTION, type)) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR: return 1;
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_VOID_PTR: return 8;
    case CUDNN_TYPE_FRACTION: return 16;
    default: return 4;
  }
}

// Each kind's attributes are numbered together. Other kinds take any, since a graph that has one gets no engine.
bool belongsTo(Kind kind, Name name) {
  auto isWithin = [&](int first, int count) { return name >= first && name < first + count; };
  switch (kind) {
    case CUDNN_BACKEND_POINTWISE_DESCRIPTOR: return isWithin(CUDNN_ATTR_POINTWISE_MODE, 10);
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: return isWithin(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 7);
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR: return isWithin(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, 8);
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR: return isWithin(CUDNN_ATTR_ENGINECFG_ENGINE, 5);
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: return isWithin(CUDNN_ATTR_ENGINEHEUR_MODE, 5);
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: return isWithin(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 8);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return isWithin(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 6);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return isWithin(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, 6);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return isWithin(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, 6);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR: return isWithin(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, 9);
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: return isWithin(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 5);
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR: return isWithin(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 4);
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: return isWithin(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 14);
    default: return true;
  }
}

void createBackendDescriptor(Kind kind, Descriptor** descriptor) {
  require(descriptor, CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  if (kind < 0 || kind > CUDNN_BACKEND_OPERATION_CONTRACT_BAND_MATRIX_DESCRIPTOR) {
    refuse(format("cudnnBackendDescriptorType_t {}", +kind));
  }
  *descriptor = new Descriptor{kind};
}

void initializeAgain(Descriptor* descriptor) { given(descriptor) = {given(descriptor).kind}; }

void setAttribute(Descriptor* descriptor, Name name, Type type, int64_t count, const char* elements) {
  constexpr int64_t kMostElements = 1 << 24;
  require(!given(descriptor).isFinalized, CUDNN_STATUS_NOT_INITIALIZED);
  require(belongsTo(descriptor->kind, name) && count >= 0 && count <= kMostElements && (elements || count == 0));
  Attribute attribute{type};
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (int64_t i = 0; i < count; ++i) {
      const Descriptor& part = given(reinterpret_cast<const Descriptor* const*>(elements)[i]);
      require(part.isFinalized, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
      attribute.descriptors.push_back(std::make_shared<Descriptor>(part));
    }
  } else {
    attribute.bytes.assign(elements, elements + count * elementBytes(type));
  }
  descriptor->attributes[name] = std::move(attribute);
}

// With no room given, it tells how many elements there are. Descriptors are copied into the caller's.
void getAttribute(const Descriptor* descriptor, Name name, Type type, int64_t room, int64_t* count, char* elements) {
  require(given(descriptor).isFinalized, CUDNN_STATUS_NOT_INITIALIZED);
  require(belongsTo(descriptor->kind, name) && room >= 0);
  if (!descriptor->has(name)) refuse(format("reading cudnnBackendAttributeName_t {}", +name));
  const auto& [_, bytes, parts] = descriptor->attribute(name, type);
  const auto held = static_cast<int64_t>(parts.size() + bytes.size() / elementBytes(type));
  const int64_t copied = elements ? std::min(room, held) : 0;
  giveIfAsked(count, elements && room > 0 ? copied : held);
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    std::copy_n(bytes.begin(), copied * elementBytes(type), elements);
    return;
  }
  for (int64_t i = 0; i < copied; ++i) {
    Descriptor& target = given(reinterpret_cast<Descriptor**>(elements)[i]);
    require(target.kind == parts[i]->kind && &target != descriptor, CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE);
    target = *parts[i];
  }
}

void finalizeGiven(Descriptor* descriptor) { finalize(given(descriptor)); }

}  // namespace

const Attribute& Descriptor::attribute(Name name, Type type) const {
  const auto found = attributes.find(name);
  require(found != attributes.end());
  require(found->second.type == type, CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE);
  return found->second;
}

const Descriptor& Descriptor::part(Name name, Kind wanted) const {
  const Descriptors& all = parts(name);
  require(all.size() == 1);
  require(all[0]->kind == wanted, CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE);
  return *all[0];
}

double Descriptor::number(Name name, double fallback) const {
  if (has(name) && attributes.at(name).type == CUDNN_TYPE_FLOAT) return value<float>(name, CUDNN_TYPE_FLOAT);
  return valueOr(fallback, name, CUDNN_TYPE_DOUBLE);
}

void Descriptor::put(Name name, const std::vector<Descriptor>& parts) {
  Attribute& attribute = attributes[name] = {CUDNN_TYPE_BACKEND_DESCRIPTOR};
  for (const Descriptor& part : parts) attribute.descriptors.push_back(std::make_shared<Descriptor>(part));
}

FERRY_CALL(cudnnBackendCreateDescriptor, createBackendDescriptor)
FERRY_CALL(cudnnBackendDestroyDescriptor, destroyDescriptor<Descriptor>)
FERRY_CALL(cudnnBackendInitialize, initializeAgain)
FERRY_CALL(cudnnBackendSetAttribute, setAttribute)
FERRY_CALL(cudnnBackendGetAttribute, getAttribute)
FERRY_CALL(cudnnBackendFinalize, finalizeGiven)

}  // namespace ferry::cudnn::graph
