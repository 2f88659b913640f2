// The legacy calls that convolve. Every algorithm that a caller can name is the same one here.
#include <memory>

#include "libraries/cudnn/activation.h"
#include "libraries/cudnn/convolution/descriptors.h"
#include "libraries/cudnn/handle.h"
#include "support/format.h"

namespace ferry::cudnn::convolution {
namespace {

// In each direction, this number names a deterministic implicit GEMM.
constexpr int kImplicitGemm = 1;

// How long one run takes, in milliseconds, once its kernels are compiled.
float timeOf(const Convolution& convolution, const Operands& operands, const Workplace& workplace) {
  auto record = [&] {
    CUevent event = nullptr;
    check(cuEventCreate(&event, CU_EVENT_DEFAULT));
    std::unique_ptr<CUevent_st, decltype(&cuEventDestroy)> owned(event, cuEventDestroy);
    check(cuEventRecord(event, workplace.stream));
    return owned;
  };
  convolve(convolution, operands, workplace);
  const auto start = record();
  convolve(convolution, operands, workplace);
  const auto end = record();
  float time = 0;
  check(cuEventSynchronize(end.get()));
  check(cuEventElapsedTime(&time, start.get(), end.get()));
  return time;
}

// A direction's calls take its two inputs, the settings, and then its result. Each tensor is a `Tensor` or a `Filter`.
template <Direction direction, class First, class Second, class Result, int kAlgorithms>
struct Calls {
  static Convolution describe(const First* first, const Second* second, const Settings* settings,
                              const Result* result) {
    if constexpr (direction == Direction::Forward) return convolutionOf(direction, first, second, settings, result);
    if constexpr (direction == Direction::BackwardData)
      return convolutionOf(direction, result, first, settings, second);
    if constexpr (direction == Direction::BackwardFilter)
      return convolutionOf(direction, first, result, settings, second);
  }

  static Operands operandsOf(Address first, Address second, Address result) {
    if (direction == Direction::Forward) return {first, second, result};
    return direction == Direction::BackwardData ? Operands{result, first, second} : Operands{first, result, second};
  }

  static void run(cudnnHandle_t handle, const void* alpha, const First* firstLayout, Address first,
                  const Second* secondLayout, Address second, const Settings* settings, int algorithm,
                  Address workspace, size_t bytes, const void* beta, const Result* resultLayout, Address result) {
    const CUstream stream = use(handle).stream;
    const Convolution convolution = describe(firstLayout, secondLayout, settings, resultLayout);
    upTo(kAlgorithms - 1, algorithm);
    Operands operands = operandsOf(first, second, result);
    operands.alpha = factorAt(alpha, convolution.x.type);
    operands.beta = factorAt(beta, convolution.x.type);
    convolve(convolution, operands, {stream, workspace, bytes});
  }

  static void getWorkspace(cudnnHandle_t handle, const First* first, const Second* second, const Settings* settings,
                           const Result* result, int algorithm, size_t* bytes) {
    use(handle);
    upTo(kAlgorithms - 1, algorithm);
    given(bytes) = workspaceBytes(describe(first, second, settings, result));
  }

  static void getMostAlgorithms(cudnnHandle_t handle, int* count) {
    use(handle);
    given(count) = kAlgorithms;
  }

  static void suggest(cudnnHandle_t handle, const First* first, const Second* second, const Settings* settings,
                      const Result* result, int wanted, int* found, cudnnConvolutionAlgoPerf_t* results) {
    require(wanted > 0 && found && results);
    size_t bytes = 0;
    getWorkspace(handle, first, second, settings, result, kImplicitGemm, &bytes);
    *results = {kImplicitGemm, CUDNN_STATUS_SUCCESS, -1, bytes, CUDNN_DETERMINISTIC, settings->mathType};
    *found = 1;
  }

  static void findWithBuffers(cudnnHandle_t handle, const First* firstLayout, Address first, const Second* secondLayout,
                              Address second, const Settings* settings, const Result* resultLayout, Address result,
                              int wanted, int* found, cudnnConvolutionAlgoPerf_t* results, Address workspace,
                              size_t bytes) {
    suggest(handle, firstLayout, secondLayout, settings, resultLayout, wanted, found, results);
    if (results->memory > bytes) results->memory = 0;  // It then allocates what it needs.
    results->time = timeOf(describe(firstLayout, secondLayout, settings, resultLayout),
                           operandsOf(first, second, result), {handle->stream, workspace, bytes});
  }

  static void find(cudnnHandle_t handle, const First* first, const Second* second, const Settings* settings,
                   const Result* result, int wanted, int* found, cudnnConvolutionAlgoPerf_t* results) {
    suggest(handle, first, second, settings, result, wanted, found, results);
    const Convolution convolution = describe(first, second, settings, result);
    auto buffer = [&](const Tensor& tensor) { return Scratch(handle->stream, tensor.span() * bytesOf(tensor.type)); };
    const Scratch x = buffer(convolution.x), w = buffer(convolution.w), y = buffer(convolution.y);
    const Scratch workspace(handle->stream, results->memory);
    results->time = timeOf(convolution, {x.address(), w.address(), y.address()},
                           {handle->stream, workspace.address(), results->memory});
  }
};

constexpr int kForwardAlgorithms = 8;
using Forward = Calls<Direction::Forward, Tensor, Filter, Tensor, kForwardAlgorithms>;
using BackwardData = Calls<Direction::BackwardData, Filter, Tensor, Tensor, 6>;
using BackwardFilter = Calls<Direction::BackwardFilter, Tensor, Tensor, Filter, 7>;

Nonlinearity nonlinearityOf(const Activation& activation) {
  if (activation.mode == CUDNN_ACTIVATION_IDENTITY) return Nonlinearity::None;
  if (activation.mode != CUDNN_ACTIVATION_RELU)
    refuse(format("cudnnActivationMode_t {} after a convolution", +activation.mode));
  return activation.nans == CUDNN_PROPAGATE_NAN ? Nonlinearity::Relu : Nonlinearity::ReluWithoutNan;
}

void convolveAndActivate(cudnnHandle_t handle, const void* alpha, const Tensor* xLayout, Address x,
                         const Filter* wLayout, Address w, const Settings* settings, int algorithm, Address workspace,
                         size_t bytes, const void* beta, const Tensor* zLayout, Address z, const Tensor* biasLayout,
                         Address bias, const Activation* activation, const Tensor* yLayout, Address y) {
  const CUstream stream = use(handle).stream;
  const Convolution convolution = Forward::describe(xLayout, wLayout, settings, yLayout);
  const cudnnDataType_t type = yLayout->type;
  upTo(kForwardAlgorithms - 1, algorithm);
  require(z && described(zLayout).hasShapeOf(*yLayout) && zLayout->type == type);
  require(bias && described(biasLayout).sizes[1] == yLayout->sizes[1] && biasLayout->elements() == yLayout->sizes[1]);
  require(biasLayout->type == type || biasLayout->type == wideType(type));
  const Operands operands{x,
                          w,
                          y,
                          factorAt(alpha, type),
                          factorAt(beta, type),
                          z,
                          zLayout,
                          bias,
                          biasLayout->strides[1],
                          biasLayout->type != type,
                          nonlinearityOf(given(activation))};
  convolve(convolution, operands, {stream, workspace, bytes});
}

void backwardBias(cudnnHandle_t handle, const void* alpha, const Tensor* dyLayout, Address dy, const void* beta,
                  const Tensor* dbLayout, Address db) {
  const CUstream stream = use(handle).stream;
  const cudnnDataType_t type = described(dyLayout).type;
  sumChannels(*dyLayout, dy, described(dbLayout), db, factorAt(alpha, type), factorAt(beta, type), stream);
}

}  // namespace

#define FERRY_DIRECTION(name)                                                       \
  FERRY_CALL(cudnnConvolution##name, name::run)                                     \
  FERRY_CALL(cudnnGetConvolution##name##WorkspaceSize, name::getWorkspace)          \
  FERRY_CALL(cudnnGetConvolution##name##AlgorithmMaxCount, name::getMostAlgorithms) \
  FERRY_CALL(cudnnGetConvolution##name##Algorithm_v7, name::suggest)                \
  FERRY_CALL(cudnnFindConvolution##name##Algorithm, name::find)                     \
  FERRY_CALL(cudnnFindConvolution##name##AlgorithmEx, name::findWithBuffers)

FERRY_DIRECTION(Forward)
FERRY_DIRECTION(BackwardData)
FERRY_DIRECTION(BackwardFilter)
FERRY_CALL(cudnnConvolutionBiasActivationForward, convolveAndActivate)
FERRY_CALL(cudnnConvolutionBackwardBias, backwardBias)

}  // namespace ferry::cudnn::convolution
