// Streams, events, host functions and stream memory operations.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "driver/api/api.h"
#include "driver/stream/command.h"
#include "driver/stream/event.h"

namespace ferry::driver {
namespace {

constexpr CUstreamAttrID kStreamAttributes[] = {
    CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, CU_STREAM_ATTRIBUTE_PRIORITY,
    CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN};

void checkStreamAttribute(CUstreamAttrID which) {
  require(std::ranges::count(kStreamAttributes, which), "a stream has no such attribute");
}

int clampPriority(int priority) { return std::clamp(priority, kGreatestPriority, kLeastPriority); }

// What a call that looks at a stream or an event from the host must wait for.
SyncPoints observe(Stream& stream) {
  refuseIfCapturing(stream);
  refuseIfUnsafeDuringCapture();
  return stream.end();
}

Event::Record observe(Event& event) {
  refuseIfCaptured(event);
  refuseIfUnsafeDuringCapture();
  return event.latest();
}

SyncPoints endOf(const Event::Record& record) { return record.point ? SyncPoints{record.point} : SyncPoints{}; }

bool isExternal(Stream& stream, unsigned flags, unsigned external) {
  requireFlags(flags, external);
  require(!flags || isCapturing(stream), "only a capture has external events", CUDA_ERROR_ILLEGAL_STATE);
  return flags;
}

void submitWord(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, uint64_t value, unsigned flags) {
  // A write is laid out as a wait is, and a narrow value is the low half of a wide one.
  CUstreamBatchMemOpParams operation{
      .waitValue = {.operation = type, .address = address, .value64 = value, .flags = flags}};
  api::streamBatchMemOp(stream, 1, &operation, 0);
}

}  // namespace

void api::streamCreateWithPriority(CUstream* handle, unsigned flags, int priority) {
  CUstream& created = required(handle);
  auto context = currentContext();
  requireFlags(flags, CU_STREAM_NON_BLOCKING);
  created = publish(context->createStream(flags, clampPriority(priority)), context.get())->handle();
}

void api::streamCreate(CUstream* handle, unsigned flags) { streamCreateWithPriority(handle, flags, kLeastPriority); }

void api::streamDestroy(CUstream handle) {
  auto stream = find<Stream>(handle);
  leaveCapture(*stream);
  stream->context().retire(*stream);
  withdraw(*stream);
  stream->context().checkHealth();
}

void api::streamGetPriority(CUstream stream, int* priority) { required(priority) = findStream(stream)->priority; }

void api::streamGetFlags(CUstream stream, unsigned* flags) { required(flags) = findStream(stream)->flags; }

void api::streamGetId(CUstream stream, unsigned long long* id) { required(id) = findStream(stream)->id; }

void api::streamGetDevice(CUstream stream, CUdevice* device) {
  required(device) = findStream(stream)->context().device.ordinal();
}

void api::streamGetCtx(CUstream stream, CUcontext* context, CUgreenCtx* greenContext) {
  required(context) = findStream(stream)->context().handle();
  setIfWanted(greenContext, nullptr);
}

void api::streamGetCtxV1(CUstream stream, CUcontext* context) { streamGetCtx(stream, context, nullptr); }

void api::streamGetGreenCtx(CUstream stream, CUgreenCtx* greenContext) {
  findStream(stream);
  required(greenContext) = nullptr;
}

void api::streamGetAttribute(CUstream handle, CUstreamAttrID which, CUstreamAttrValue* value) {
  auto stream = findStream(handle);
  checkStreamAttribute(which);
  std::lock_guard lock(stream->hintsMutex);
  CUstreamAttrValue unset{};
  if (which == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY)
    std::memset(&unset.syncPolicy, 0xff, sizeof unset.syncPolicy);  // As NVIDIA's.
  required(value) = stream->hints.try_emplace(which, unset).first->second;
  if (which == CU_STREAM_ATTRIBUTE_PRIORITY) value->priority = stream->priority;
}

void api::streamSetAttribute(CUstream handle, CUstreamAttrID which, const CUstreamAttrValue* value) {
  auto stream = findStream(handle);
  checkStreamAttribute(which);
  std::lock_guard lock(stream->hintsMutex);
  stream->hints[which] = required(value);
  if (which == CU_STREAM_ATTRIBUTE_PRIORITY) stream->priority = clampPriority(value->priority);
}

void api::streamCopyAttributes(CUstream to, CUstream from) {
  require(&findStream(to)->context() == &findStream(from)->context(), "the streams belong to different contexts");
  for (CUstreamAttrID which : kStreamAttributes) {
    CUstreamAttrValue value;
    streamGetAttribute(from, which, &value);
    streamSetAttribute(to, which, &value);
  }
}

bool api::streamQuery(CUstream handle) {
  auto stream = findStream(handle);
  return stream->context().finished(observe(*stream));
}

void api::streamSynchronize(CUstream handle) {
  auto stream = findStream(handle);
  stream->context().synchronize(observe(*stream));
}

void api::streamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  auto stream = findStream(handle);
  submit(*stream, WaitForEvent{find<Event>(event), isExternal(*stream, flags, CU_EVENT_WAIT_EXTERNAL)});
}

void api::streamAddCallback(CUstream stream, CUstreamCallback function, void* data, unsigned flags) {
  requireFlags(flags, 0);
  require(function, "the function is null");
  submit(stream, Callback{function, stream, data});
}

void api::launchHostFunc(CUstream stream, CUhostFn function, void* data) {
  require(function, "the function is null");
  submit(stream, HostCall{function, data});
}

void api::streamBatchMemOp(CUstream handle, unsigned count, CUstreamBatchMemOpParams* operations, unsigned flags) {
  auto stream = findStream(handle);
  if (count) submit(*stream, batchOf({stream->context().handle(), count, operations, flags}));
}

void api::streamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  submitWord(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

void api::streamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  submitWord(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

void api::streamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  submitWord(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

void api::streamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  submitWord(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}

void api::eventCreate(CUevent* handle, unsigned flags) {
  CUevent& created = required(handle);
  auto context = currentContext();
  requireFlags(flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS);
  require(!(flags & CU_EVENT_INTERPROCESS) || (flags & CU_EVENT_DISABLE_TIMING),
          "an interprocess event cannot be timed");
  auto shared = flags & CU_EVENT_INTERPROCESS ? std::make_shared<SharedEvent>() : nullptr;
  created =
      publish(std::make_shared<Event>(context, !(flags & CU_EVENT_DISABLE_TIMING), std::move(shared)), context.get())
          ->handle();
}

void api::eventDestroy(CUevent handle) {
  auto event = find<Event>(handle);
  withdraw(*event);
  event->context->checkHealth();
}

void api::eventRecordWithFlags(CUevent eventHandle, CUstream streamHandle, unsigned flags) {
  auto event = find<Event>(eventHandle);
  auto stream = findStream(streamHandle);
  require(event->context.get() == &stream->context(), "the event belongs to another context",
          CUDA_ERROR_INVALID_HANDLE);
  submit(*stream, RecordEvent{std::move(event), isExternal(*stream, flags, CU_EVENT_RECORD_EXTERNAL)});
}

void api::eventRecord(CUevent event, CUstream stream) { eventRecordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT); }

bool api::eventQuery(CUevent handle) {
  auto event = find<Event>(handle);
  return event->context->finished(endOf(observe(*event)));
}

void api::eventSynchronize(CUevent handle) {
  auto event = find<Event>(handle);
  event->context->synchronize(endOf(observe(*event)));
}

bool api::eventElapsedTime(float* milliseconds, CUevent startHandle, CUevent endHandle) {
  float& elapsed = required(milliseconds);
  auto start = find<Event>(startHandle), end = find<Event>(endHandle);
  Event::Record from = observe(*start), to = observe(*end);
  require(start->timed && end->timed && from.point && to.point, "an event is untimed or has not been recorded",
          CUDA_ERROR_INVALID_HANDLE);
  require(start->context == end->context, "the events belong to different contexts", CUDA_ERROR_INVALID_HANDLE);
  if (!end->context->finished({from.point, to.point})) return false;
  double time = to.point->millisecondsSince(*from.point);
  if (time < 0) std::swap(from, to);
  double stalled = end->context->stalls.millisecondsBetween(from.position, to.position, *to.point);
  elapsed = static_cast<float>(std::copysign(std::max(std::abs(time) - stalled, 0.0), time));
  return true;
}

}  // namespace ferry::driver
