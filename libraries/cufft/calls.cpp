// cuFFT's calls. A problem can be described in five ways, and most of them have four calls.
#include "libraries/cufft/plan.h"

namespace ferry::cufft {
namespace {

using Long = long long;

Problem describe1d(int length, cufftType type, int batches) { return {typesOf(type), {length}, batches}; }
Problem describe2d(int x, int y, cufftType type) { return {typesOf(type), {x, y}, 1}; }
Problem describe3d(int x, int y, int z, cufftType type) { return {typesOf(type), {x, y, z}, 1}; }

template <class Int>
Problem describeLayouts(Types types, int rank, const Int* lengths, const Int* inEmbedded, Int inStride, Int inDistance,
                        const Int* outEmbedded, Int outStride, Int outDistance, Int batches) {
  require(rank >= 1 && rank <= 3 && lengths);
  Problem problem{types, {lengths, lengths + rank}, batches};
  if (inEmbedded && outEmbedded) {
    problem.input = {{inEmbedded, inEmbedded + rank}, inStride, inDistance};
    problem.output = {{outEmbedded, outEmbedded + rank}, outStride, outDistance};
  }
  return problem;
}

template <class Int>
Problem describeMany(int rank, const Int* lengths, const Int* inEmbedded, Int inStride, Int inDistance,
                     const Int* outEmbedded, Int outStride, Int outDistance, cufftType type, Int batches) {
  return describeLayouts(typesOf(type), rank, lengths, inEmbedded, inStride, inDistance, outEmbedded, outStride,
                         outDistance, batches);
}

void makePlan(cufftHandle handle, Problem problem, size_t* workBytes) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  require(workBytes);
  plan->make(std::move(problem));
  plan->reportWorkBytes(plan->workBytes(), workBytes);
}

void estimate(const Problem& problem, size_t* workBytes) {
  problem.validate();
  given(workBytes) = Transform::workBytes(problem);
}

void getSizeFor(cufftHandle handle, Problem problem, size_t* workBytes) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  estimate(problem, workBytes);
  plan->reportWorkBytes(*workBytes, workBytes);
}

template <auto describe>
struct Calls;

template <class... Parameters, Problem (*describe)(Parameters...)>
struct Calls<describe> {
  static void plan(cufftHandle* handle, Parameters... arguments) {
    require(handle);
    auto made = std::make_shared<Plan>();
    made->make(describe(arguments...));
    *handle = addPlan(std::move(made));
  }
  static void make(cufftHandle handle, Parameters... arguments, size_t* workBytes) {
    makePlan(handle, describe(arguments...), workBytes);
  }
  static void getSize(cufftHandle handle, Parameters... arguments, size_t* workBytes) {
    getSizeFor(handle, describe(arguments...), workBytes);
  }
  static void estimate(Parameters... arguments, size_t* workBytes) {
    cufft::estimate(describe(arguments...), workBytes);
  }
};

template <void (*use)(cufftHandle, Problem, size_t*)>
void withDataTypes(cufftHandle handle, int rank, const Long* lengths, const Long* inEmbedded, Long inStride,
                   Long inDistance, cudaDataType input, const Long* outEmbedded, Long outStride, Long outDistance,
                   cudaDataType output, Long batches, size_t* workBytes, cudaDataType execution) {
  use(handle,
      describeLayouts(typesOf(input, output, execution), rank, lengths, inEmbedded, inStride, inDistance, outEmbedded,
                      outStride, outDistance, batches),
      workBytes);
}

void create(cufftHandle* handle) {
  require(handle);
  *handle = addPlan(std::make_shared<Plan>());
}

void getSize(cufftHandle handle, size_t* workBytes) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  plan->reportWorkBytes(plan->workBytes(), workBytes);
}

void setWorkArea(cufftHandle handle, Address area) { findPlan(handle)->setWorkArea(area); }
void setAutoAllocation(cufftHandle handle, int allocates) { findPlan(handle)->allocatesWorkArea = allocates; }
void setStream(cufftHandle handle, CUstream stream) { findPlan(handle)->stream = stream; }

void executeAny(cufftHandle handle, Address input, Address output, int direction) {
  findPlan(handle)->execute(input, output, direction);
}

template <cufftType kType>
void execute(cufftHandle handle, Address input, Address output, int direction) {
  const std::shared_ptr<Plan> plan = findPlan(handle);
  require(plan->types() == typesOf(kType), CUFFT_INVALID_TYPE);
  plan->execute(input, output, direction);
}

template <cufftType kType>
void executeReal(cufftHandle handle, Address input, Address output) {
  execute<kType>(handle, input, output, 0);
}

Long Plan::* fieldOf(cufftProperty property) {
  switch (property) {
    case NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT: return &Plan::patience;
    case NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS: return &Plan::hostThreads;
  }
  throw Cause::InvalidValue;
}

void setPlanProperty(cufftHandle handle, cufftProperty property, Long value) {
  *findPlan(handle).*fieldOf(property) = value;
}
void getPlanProperty(cufftHandle handle, cufftProperty property, Long* value) {
  given(value) = *findPlan(handle).*fieldOf(property);
}
void resetPlanProperty(cufftHandle handle, cufftProperty property) { setPlanProperty(handle, property, 0); }

}  // namespace

#define FERRY_CALLS(suffix, describe)                        \
  FERRY_CALL(cufftPlan##suffix, Calls<describe>::plan)       \
  FERRY_CALL(cufftMakePlan##suffix, Calls<describe>::make)   \
  FERRY_CALL(cufftGetSize##suffix, Calls<describe>::getSize) \
  FERRY_CALL(cufftEstimate##suffix, Calls<describe>::estimate)
FERRY_CALLS(1d, describe1d)
FERRY_CALLS(2d, describe2d)
FERRY_CALLS(3d, describe3d)
FERRY_CALLS(Many, describeMany<int>)
FERRY_CALL(cufftMakePlanMany64, Calls<describeMany<Long>>::make)
FERRY_CALL(cufftGetSizeMany64, Calls<describeMany<Long>>::getSize)
FERRY_CALL(cufftXtMakePlanMany, withDataTypes<makePlan>)
FERRY_CALL(cufftXtGetSizeMany, withDataTypes<getSizeFor>)

FERRY_CALL(cufftCreate, create)
FERRY_CALL(cufftDestroy, removePlan)
FERRY_CALL(cufftGetSize, getSize)
FERRY_CALL(cufftSetWorkArea, setWorkArea)
FERRY_CALL(cufftSetAutoAllocation, setAutoAllocation)
FERRY_CALL(cufftSetStream, setStream)

FERRY_CALL(cufftExecC2C, execute<CUFFT_C2C>)
FERRY_CALL(cufftExecZ2Z, execute<CUFFT_Z2Z>)
FERRY_CALL(cufftExecR2C, executeReal<CUFFT_R2C>)
FERRY_CALL(cufftExecD2Z, executeReal<CUFFT_D2Z>)
FERRY_CALL(cufftExecC2R, executeReal<CUFFT_C2R>)
FERRY_CALL(cufftExecZ2D, executeReal<CUFFT_Z2D>)
FERRY_CALL(cufftXtExec, executeAny)

FERRY_CALL(cufftSetPlanPropertyInt64, setPlanProperty)
FERRY_CALL(cufftGetPlanPropertyInt64, getPlanProperty)
FERRY_CALL(cufftResetPlanProperty, resetPlanProperty)
FERRY_CALL(cufftGetVersion, getVersion<kLibraryVersion>)
FERRY_CALL(cufftGetProperty, getVersionPart<kLibraryVersion, CUFFT_INVALID_TYPE>)

}  // namespace ferry::cufft
