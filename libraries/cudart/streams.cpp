// Streams, capture and events. Their handles are the driver's own.
#include "libraries/cudart/entry.h"

namespace ferry::cudart {
namespace {

CUresult createStream(CUstream* stream) { return cuStreamCreate(stream, CU_STREAM_DEFAULT); }
CUresult createEvent(CUevent* event) { return cuEventCreate(event, CU_EVENT_DEFAULT); }

}  // namespace

FERRY_CALL(cudaStreamCreate, createStream)
FERRY_CALL(cudaStreamCreateWithFlags, cuStreamCreate)
FERRY_CALL(cudaStreamCreateWithPriority, cuStreamCreateWithPriority)
FERRY_CALL(cudaStreamDestroy, cuStreamDestroy)
FERRY_STREAM_CALL(cudaStreamAddCallback, cuStreamAddCallback)
FERRY_STREAM_CALL(cudaStreamAttachMemAsync, cuStreamAttachMemAsync)
FERRY_STREAM_CALL(cudaStreamCopyAttributes, cuStreamCopyAttributes)
FERRY_STREAM_CALL(cudaStreamGetDevice, cuStreamGetDevice)
FERRY_STREAM_CALL(cudaStreamGetFlags, cuStreamGetFlags)
FERRY_STREAM_CALL(cudaStreamGetId, cuStreamGetId)
FERRY_STREAM_CALL(cudaStreamGetPriority, cuStreamGetPriority)
FERRY_EXPORT(cudaStreamQuery, Entry<decltype(cudaStreamQuery), cuStreamQuery>::query)
FERRY_EXPORT(cudaStreamQuery_ptsz, Entry<decltype(cudaStreamQuery), cuStreamQuery>::queryPerThread)
FERRY_SYNCHRONIZING_STREAM_CALL(cudaStreamSynchronize, cuStreamSynchronize)
FERRY_STREAM_CALL(cudaStreamWaitEvent, cuStreamWaitEvent)

FERRY_STREAM_CALL(cudaStreamBeginCapture, cuStreamBeginCapture)
FERRY_STREAM_CALL(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph)
FERRY_STREAM_CALL(cudaStreamEndCapture, cuStreamEndCapture)
FERRY_STREAM_CALL(cudaStreamIsCapturing, cuStreamIsCapturing)
FERRY_CALL(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)

FERRY_CALL(cudaEventCreate, createEvent)
FERRY_CALL(cudaEventCreateWithFlags, cuEventCreate)
FERRY_CALL(cudaEventDestroy, cuEventDestroy)
FERRY_CALL(cudaEventElapsedTime, cuEventElapsedTime)
FERRY_EXPORT(cudaEventQuery, Entry<decltype(cudaEventQuery), cuEventQuery>::query)
FERRY_SYNCHRONIZING_CALL(cudaEventSynchronize, cuEventSynchronize)
FERRY_STREAM_CALL(cudaEventRecord, cuEventRecord)
FERRY_STREAM_CALL(cudaEventRecordWithFlags, cuEventRecordWithFlags)
FERRY_CALL(cudaIpcGetEventHandle, cuIpcGetEventHandle)
FERRY_CALL(cudaIpcOpenEventHandle, cuIpcOpenEventHandle)

}  // namespace ferry::cudart
