// The calls for plans over several devices. A transform gathers its data on the first, runs there, and scatters them.
#include "libraries/cufft/descriptors.h"
#include "libraries/cufft/plan.h"

namespace ferry::cufft {
namespace {

void setDevices(cufftHandle handle, int count, const int* numbers) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  require(count >= 2 && count <= MAX_CUDA_DESCRIPTOR_GPUS && numbers);
  std::vector<Device> devices;
  for (int number : std::span(numbers, static_cast<size_t>(count))) {
    require(isDevice(number), CUFFT_INVALID_DEVICE);
    devices.push_back(retainDevice(number));
  }
  plan->setDevices(std::move(devices));
}

void setWorkAreas(cufftHandle handle, const Address* areas) { findPlan(handle)->setWorkArea(given(areas)); }

void queryPlan(cufftHandle handle, cufftXt1dFactors* factors, cufftXtQueryType query) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  require(query == CUFFT_QUERY_1D_FACTORS);
  given(factors) = plan->distribution().factors();
}

void allocate(cufftHandle handle, cudaLibXtDesc** descriptor, cufftXtSubFormat format) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  given(descriptor) = nullptr;
  *descriptor = allocateDescriptor(plan->devices(), plan->distribution(), format);
}

// Runs `work` on the first device's default stream, after all that the devices were given, and waits for it.
template <class Work>
void runOnFirstDevice(const Plan& plan, const Work& work) {
  const ContextScope scope(plan.devices().front().context);
  if (isCapturing(plan.stream)) refuse("capturing a plan over several devices");
  check(cuStreamSynchronize(plan.stream));
  for (const Device& device : plan.devices()) check(cuCtxSynchronize_v2(device.context));
  work();
  check(cuStreamSynchronize(nullptr));
}

void copy(cufftHandle handle, void* target, void* source, cufftXtCopyType type) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  const Distribution& distribution = plan->distribution();
  require(target && source && type >= CUFFT_COPY_HOST_TO_DEVICE && type <= CUFFT_COPY_DEVICE_TO_DEVICE);
  const auto orderOf = [&](void* side) { return distribution.orderOf(static_cast<cudaLibXtDesc*>(side)->subFormat); };
  const auto partsOf = [&](void* side) {
    return Parts(*static_cast<cudaLibXtDesc*>(side), plan->devices(), orderOf(side));
  };
  runOnFirstDevice(*plan, [&] {
    if (type == CUFFT_COPY_HOST_TO_DEVICE) return partsOf(target).scatterFrom(reinterpret_cast<Address>(source));
    if (type == CUFFT_COPY_DEVICE_TO_HOST) return partsOf(source).gatherTo(reinterpret_cast<Address>(target));
    require(orderOf(source).bytes() == orderOf(target).bytes());
    const Scratch whole(nullptr, orderOf(source).bytes());
    partsOf(source).gatherTo(whole.address());
    partsOf(target).scatterFrom(whole.address());
  });
}

void transformParts(const Plan& plan, cudaLibXtDesc& input, cudaLibXtDesc& output, int direction) {
  const bool isInverse = plan.isInverse(direction), isInPlace = &input == &output;
  const Distribution::Step step = plan.distribution().stepOf(input.subFormat, output.subFormat, isInPlace);
  const Parts source(input, plan.devices(), step.from), target(output, plan.devices(), step.to);
  runOnFirstDevice(plan, [&] {
    const Scratch from(nullptr, step.from.bytes()), apart(nullptr, isInPlace ? 0 : step.to.bytes());
    const Address to = isInPlace ? from.address() : apart.address();
    source.gatherTo(from.address());
    plan.run(from.address(), to, isInverse, nullptr);
    target.scatterFrom(to);
  });
  output.subFormat = step.format;
}

void transformAny(cufftHandle handle, cudaLibXtDesc* input, cudaLibXtDesc* output, int direction) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  transformParts(*plan, given(input), given(output), direction);
}

template <cufftType kType>
void transformAs(cufftHandle handle, cudaLibXtDesc* input, cudaLibXtDesc* output, int direction) {
  require(findPlan(handle)->types() == typesOf(kType), CUFFT_INVALID_TYPE);
  transformAny(handle, input, output, direction);
}

template <cufftType kType>
void transformReal(cufftHandle handle, cudaLibXtDesc* input, cudaLibXtDesc* output) {
  transformAs<kType>(handle, input, output, 0);
}

}  // namespace

FERRY_CALL(cufftXtSetGPUs, setDevices)
FERRY_CALL(cufftXtSetWorkArea, setWorkAreas)
FERRY_CALL(cufftXtQueryPlan, queryPlan)
FERRY_CALL(cufftXtMalloc, allocate)
FERRY_CALL(cufftXtFree, freeDescriptor)
FERRY_CALL(cufftXtMemcpy, copy)

FERRY_CALL(cufftXtExecDescriptorC2C, transformAs<CUFFT_C2C>)
FERRY_CALL(cufftXtExecDescriptorZ2Z, transformAs<CUFFT_Z2Z>)
FERRY_CALL(cufftXtExecDescriptorR2C, transformReal<CUFFT_R2C>)
FERRY_CALL(cufftXtExecDescriptorD2Z, transformReal<CUFFT_D2Z>)
FERRY_CALL(cufftXtExecDescriptorC2R, transformReal<CUFFT_C2R>)
FERRY_CALL(cufftXtExecDescriptorZ2D, transformReal<CUFFT_Z2D>)
FERRY_CALL(cufftXtExecDescriptor, transformAny)

}  // namespace ferry::cufft
