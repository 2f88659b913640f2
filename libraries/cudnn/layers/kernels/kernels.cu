// The layers' kernels, each named FUNCTION_TYPE. The host refuses a name that is not here.
#include "libraries/cudnn/layers/kernels/batch_norm.h"
#include "libraries/cudnn/layers/kernels/ctc.h"
#include "libraries/cudnn/layers/kernels/elements.h"
#include "libraries/cudnn/layers/kernels/pooling.h"
#include "libraries/cudnn/layers/kernels/rnn.h"
#include "libraries/cudnn/layers/kernels/sampling.h"

namespace ferry::cudnn::layers {

#define FERRY_MAP(In, Out) FERRY_KERNEL(map_##In##_##Out, Map, mapElements<In, Out>)
#define FERRY_FOR(T, function, Argument) FERRY_KERNEL(function##_##T, Argument, function<T>)
#define FERRY_WIDE(function, Argument) FERRY_FOR(f32, function, Argument) FERRY_FOR(f64, function, Argument)
#define FERRY_ALL(function, Argument) \
  FERRY_WIDE(function, Argument) FERRY_FOR(f16, function, Argument) FERRY_FOR(bf16, function, Argument)

FERRY_KERNEL(upload, Upload, uploadWords)
FERRY_KERNEL(draw, DropoutDraw, drawKey)
FERRY_ALL(applyMask, DropoutMask)
FERRY_ALL(sumColumns, Sum)
FERRY_ALL(softmaxForward, Softmax)
FERRY_ALL(softmaxBackward, Softmax)

FERRY_MAP(f16, f16)
FERRY_MAP(bf16, bf16)
FERRY_MAP(f32, f32)
FERRY_MAP(f64, f64)
FERRY_MAP(f16, f32)
FERRY_MAP(f32, f16)
FERRY_MAP(bf16, f32)
FERRY_MAP(f32, bf16)

FERRY_ALL(sliceMoments, BatchNorm)
FERRY_WIDE(finishMoments, BatchNorm)
FERRY_ALL(normalise, BatchNorm)
FERRY_ALL(sliceGradients, BatchNorm)
FERRY_WIDE(finishGradients, BatchNorm)
FERRY_ALL(normaliseBackward, BatchNorm)

FERRY_ALL(poolForward, Pooling)
FERRY_ALL(poolBackward, Pooling)

FERRY_ALL(makeGrid, Sampling)
FERRY_ALL(makeGridBackward, Sampling)
FERRY_ALL(sampleForward, Sampling)
FERRY_ALL(sampleBackward, Sampling)

FERRY_WIDE(ctcPaths, Ctc)
FERRY_WIDE(ctcGradients, Ctc)

FERRY_ALL(packRows, RnnPacking)
FERRY_ALL(moveStates, RnnStates)
FERRY_ALL(cellForward, RnnCell)
FERRY_ALL(cellBackward, RnnCell)

}  // namespace ferry::cudnn::layers
