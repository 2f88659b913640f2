// Graphs made by stream capture.
#include "graphs.h"

namespace {

string try_end(CUstream stream) {
  CUgraph graph = nullptr;
  string outcome = Value(cuStreamEndCapture(stream, &graph)).text;
  return outcome + (graph ? " graph" : " null");
}

string status(CUstream stream) {
  CUstreamCaptureStatus value{};
  MUST(cuStreamIsCapturing(stream, &value));
  return value == CU_STREAM_CAPTURE_STATUS_NONE     ? "none"
         : value == CU_STREAM_CAPTURE_STATUS_ACTIVE ? "active"
                                                    : "invalidated";
}

CUresult follow(CUstream waiter, CUstream leader) {
  CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
  MUST(cuEventRecord(event, leader));
  return cuStreamWaitEvent(waiter, event, 0);
}

}  // namespace

CASE(capture_one_stream) {
  CUdeviceptr out = alloc(8);
  CUfunction append = append_kernel();
  u32* host = pinned();
  CUstream stream = new_stream();
  SEE("before", status(stream));
  begin(stream);
  MUST(cuMemsetD32Async(out, 1, 1, stream));
  MUST(launch(append, out, 2, stream));
  MUST(cuMemcpyDtoDAsync(out + 4, out, 4, stream));
  MUST(cuMemcpyDtoHAsync(host, out + 4, 4, stream));
  MUST(cuLaunchHostFunc(stream, double_it, host));
  SEE("during", status(stream));
  Graph graph = end(stream);
  SEE("after", status(stream), graph.shape(), graph.types());
  SEE("nothing_ran", cuCtxSynchronize(), word(out), *host);
  SEE("replayed", result(graph.instantiate(), out), *host);
}

CASE(capture_fork_and_join) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel(), count = count_kernel();
  CUstream origin = new_stream(), sides[] = {new_stream(), new_stream(CU_STREAM_NON_BLOCKING)};
  begin(origin);
  MUST(launch(append, out, 1, origin));
  for (CUstream side : sides) SEE("fork", follow(side, origin), status(side), launch(count, out, 20, side));
  MUST(launch(count, out, 300, origin));
  for (CUstream side : sides) SEE("join", follow(origin, side), status(side));
  MUST(launch(append, out, 5, origin));
  Graph graph = end(origin);
  SEE("ended", status(sides[0]), status(sides[1]), graph.shape(), result(graph.instantiate(), out));
}

CASE(capture_info_and_added_node) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUstream stream = new_stream();
  CUstreamCaptureStatus state{};
  u64 id = 0, first_id = 0;
  CUgraph growing = nullptr;
  const CUgraphNode* last = nullptr;
  size_t count = 9;
  begin(stream);
  SEE("at_start", cuStreamGetCaptureInfo(stream, &state, &first_id, &growing, &last, nullptr, &count), state, count);
  MUST(launch(append, out, 1, stream));
  SEE("after_launch", cuStreamGetCaptureInfo(stream, &state, &id, &growing, &last, nullptr, &count), id == first_id,
      count);
  CUgraphNode added = Graph(growing).kernel({append, out, 2}, Nodes(last, last + count));
  SEE("update", cuStreamUpdateCaptureDependencies(stream, &added, nullptr, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  MUST(launch(append, out, 3, stream));
  Graph graph = end(stream);
  SEE("ended", graph.handle == growing, graph.shape(), result(graph.instantiate(), out));
  begin(stream);
  SEE("next_capture", cuStreamGetCaptureInfo(stream, &state, &id, nullptr, nullptr, nullptr, nullptr), id != first_id,
      try_end(stream));
}

CASE(capture_into_a_graph) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUstream stream = new_stream();
  Graph graph;
  CUgraphNode first = graph.kernel({append, out, 1});
  SEE("begin", cuStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, CU_STREAM_CAPTURE_MODE_GLOBAL));
  MUST(launch(append, out, 2, stream));
  SEE("end", end(stream).handle == graph.handle, graph.shape(), result(graph.instantiate(), out));
}

// The loop of an inference engine: capture every step anew and update one executable graph.
CASE(capture_and_update_each_step) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
  CUgraphExec exec = nullptr;
  for (u32 step = 1; step <= 4; step++) {
    begin(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    MUST(launch(append, out, step, stream));
    MUST(launch(append, out, 9 - step, stream));
    Graph graph = end(stream);
    CUgraphExecUpdateResultInfo info{};
    if (exec)
      SEE("update", cuGraphExecUpdate(exec, graph, &info), info.result);
    else
      exec = graph.instantiate();
    MUST(cuGraphDestroy(graph));
    MUST(cuGraphLaunch(exec, stream));
  }
  SEE("result", cuStreamSynchronize(stream), word(out));
}

CASE(capture_invalidated) {
  CUdeviceptr out = alloc(4), other = 0;
  CUfunction store = store_kernel();
  CUstream stream = new_stream();
  CUevent event = new_event();
  std::pair<string, std::function<CUresult()>> offences[] = {
      {"stream_synchronize", [&] { return cuStreamSynchronize(stream); }},
      {"stream_query", [&] { return cuStreamQuery(stream); }},
      {"context_synchronize", [&] { return cuCtxSynchronize(); }},
      {"event_query", [&] { return cuEventRecord(event, stream), cuEventQuery(event); }},
      {"legacy_stream", [&] { return launch(store, out, 1); }},
      {"allocation", [&] { return cuMemAlloc(&other, 4); }}};
  for (auto& [name, offend] : offences) {
    begin(stream);
    SEE(name, offend(), status(stream), launch(store, out, 1, stream), try_end(stream), status(stream));
  }
  SEE("usable_again", word(out), launch(store, out, 7, stream), cuStreamSynchronize(stream), word(out));
}

CASE(capture_misuse) {
  CUdeviceptr out = alloc(4);
  CUfunction store = store_kernel();
  CUstream a = new_stream(), b = new_stream();
  SEE("not_capturing", try_end(a));
  SEE("legacy_stream", cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL));
  begin(a);
  SEE("begun_twice", cuStreamBeginCapture(a, CU_STREAM_CAPTURE_MODE_GLOBAL), try_end(a));
  begin(a);
  SEE("unjoined", follow(b, a), launch(store, out, 1, b), try_end(a), status(b));
  begin(a);
  SEE("ended_on_a_fork", follow(b, a), try_end(b), try_end(a));
  begin(a), begin(b);
  SEE("two_captures_merged", follow(b, a));
}

CASE(capture_modes) {
  CUcontext context = current_context();
  auto allocate = [] {
    CUdeviceptr pointer = 0;
    return cuMemAlloc(&pointer, 4);
  };
  std::pair<string, CUstreamCaptureMode> modes[] = {{"global", CU_STREAM_CAPTURE_MODE_GLOBAL},
                                                    {"thread_local", CU_STREAM_CAPTURE_MODE_THREAD_LOCAL},
                                                    {"relaxed", CU_STREAM_CAPTURE_MODE_RELAXED}};
  CUstream stream = new_stream();
  for (auto& [name, mode] : modes) {
    CUresult elsewhere{};
    begin(stream, mode);
    SEE(name + ".same_thread", allocate(), try_end(stream));
    begin(stream, mode);
    in_threads(1, [&](int) { cuCtxSetCurrent(context), elsewhere = allocate(); });
    SEE(name + ".other_thread", elsewhere, try_end(stream));
  }
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  begin(stream);
  SEE("exchanged", cuThreadExchangeStreamCaptureMode(&mode), mode, allocate(), cuThreadExchangeStreamCaptureMode(&mode),
      mode, try_end(stream));
}

CASE(capture_and_events) {
  CUdeviceptr out = alloc(4);
  CUfunction store = store_kernel();
  CUstream stream = new_stream(), other = new_stream();
  CUevent event = new_event(), earlier = new_event();
  MUST(cuEventRecord(earlier, other));
  MUST(cuEventSynchronize(earlier));
  begin(stream);
  SEE("never_recorded", cuStreamWaitEvent(stream, event, 0), try_end(stream));
  begin(stream);
  SEE("recorded_outside", cuStreamWaitEvent(stream, earlier, 0), try_end(stream));
  begin(stream);
  SEE("external", cuStreamWaitEvent(stream, earlier, CU_EVENT_WAIT_EXTERNAL),
      cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_EXTERNAL), end(stream).types());
  begin(stream);
  SEE("recorded_inside", launch(store, out, 1, stream), cuEventRecord(event, stream), try_end(stream));
  float milliseconds;
  SEE("afterwards", cuEventQuery(event), cuEventSynchronize(event), cuEventElapsedTime(&milliseconds, earlier, event),
      cuStreamWaitEvent(other, event, 0), status(other));
  SEE("recorded_again", cuEventRecord(event, stream), cuEventSynchronize(event));
}

CASE(capture_joins_an_idle_fork) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUstream origin = new_stream(), side = new_stream();
  for (bool join : {true, false}) {
    begin(origin);
    MUST(launch(append, out, 1, origin));
    MUST(follow(side, origin));
    MUST(launch(append, out, 2, origin));
    if (join) MUST(follow(origin, side));
    MUST(launch(append, out, 3, origin));
    CUgraph graph = nullptr;
    CUresult ended = cuStreamEndCapture(origin, &graph);
    SEE(join ? "joined" : "left", ended, graph ? Graph(graph).shape() : "");
  }
}

CASE(calls_during_capture) {
  CUdeviceptr out = alloc(4), spare = alloc(4), managed = 0;
  MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
  CUfunction store = store_kernel();
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING), other = new_stream(CU_STREAM_NON_BLOCKING);
  CUevent event = new_event();
  CUgraphExec exec = chain(store, out, {1}).instantiate();
  CUmodule module;
  void* host;
  u32 value = 0;
  MUST(cuEventRecord(event, other));
  std::pair<string, std::function<CUresult()>> calls[] = {
      {"graph_launch", [&] { return cuGraphLaunch(exec, stream); }},
      {"callback", [&] { return cuStreamAddCallback(stream, [](CUstream, CUresult, void*) {}, nullptr, 0); }},
      {"bad_launch", [&] { return launch(store, out, 1, stream, 0); }},
      {"bad_copy", [&] { return cuMemcpyDtoDAsync(out, 0, 4, stream); }},
      {"pageable_copy", [&] { return cuMemcpyHtoDAsync(out, &value, 4, stream); }},
      {"synchronous_copy", [&] { return cuMemcpyHtoD(out, &value, 4); }},
      {"synchronous_fill", [&] { return cuMemsetD8(out, 0, 4); }},
      {"legacy_launch", [&] { return launch(store, out, 1); }},
      {"other_stream_synchronize", [&] { return cuStreamSynchronize(other); }},
      {"other_stream_query", [&] { return cuStreamQuery(other); }},
      {"other_event_synchronize", [&] { return cuEventSynchronize(event); }},
      {"other_event_query", [&] { return cuEventQuery(event); }},
      {"other_stream_allocation", [&] { return cuMemAllocAsync(&managed, 4, other); }},
      {"pinned_allocation", [&] { return cuMemAllocHost(&host, 4); }},
      {"module_load", [&] { return cuModuleLoadData(&module, (kHeader + simple_entry("")).c_str()); }},
      {"stream_creation", [&] { return cuStreamCreate(&other, CU_STREAM_NON_BLOCKING); }},
      {"ordinary_memory_freed_in_stream", [&] { return cuMemFreeAsync(out, stream); }},
      {"free", [&] { return cuMemFree(spare); }}};
  for (auto& [name, call] : calls) {
    MUST(cuCtxSynchronize());
    begin(stream);
    SEE(name, call(), try_end(stream));
  }
  begin(stream);
  SEE("empty_work", cuMemsetD8Async(out, 0, 0, stream), cuMemcpyDtoDAsync(out, out, 0, stream), end(stream).shape());
}

CASE(capture_and_threads) {
  CUcontext context = current_context();
  CUstream stream = new_stream();
  CUstreamCaptureStatus state;
  for (auto mode : {CU_STREAM_CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_GLOBAL}) {
    begin(stream, mode);
    SEE("legacy_stream", cuStreamIsCapturing(nullptr, &state), status(stream));
    in_threads(1, [&](int) { cuCtxSetCurrent(context), SEE("ended_elsewhere", try_end(stream)); });
    SEE("afterwards", status(stream), try_end(stream));
  }
  begin(CU_STREAM_PER_THREAD);
  SEE("per_thread", launch(store_kernel(), 0, 0, CU_STREAM_PER_THREAD), end(CU_STREAM_PER_THREAD).shape());
}
