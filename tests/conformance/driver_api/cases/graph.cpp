// Graphs built by hand, and their updates.
#include <unistd.h>

#include "graphs.h"

namespace {

void increment(void* word) { ++*static_cast<u32*>(word); }

}  // namespace

// Building and launching.

CASE(empty_graph) {
  Graph graph;
  CUgraphExec exec = graph.instantiate();
  SEE("shape", graph.shape());
  SEE("launch", cuGraphLaunch(exec, nullptr), cuCtxSynchronize());
  SEE("destroy", cuGraphExecDestroy(exec), cuGraphDestroy(graph));
  SEE("unknown_flags", cuGraphCreate(&graph.handle, 1));
}

CASE(kernel_node) {
  CUdeviceptr out = alloc(4);
  CUfunction count = count_kernel();
  Call call(count, out, 2, 3, 5);
  Graph graph;
  CUgraphNode node = graph.kernel(call);
  call.n = 1000;  // the node has its own copy
  CUDA_KERNEL_NODE_PARAMS got{};
  MUST(cuGraphKernelNodeGetParams(node, &got));
  SEE("parameters", got.func == count, got.gridDimX, got.gridDimY, got.blockDimX, got.sharedMemBytes,
      *static_cast<CUdeviceptr*>(got.kernelParams[0]) == out, *static_cast<u32*>(got.kernelParams[1]));
  CUgraphExec exec = graph.instantiate();
  SEE("not_run_by_instantiation", cuGraphUpload(exec, nullptr), word(out));
  SEE("result", result(exec, out));
  Call too_large(count, out, 1, 1, 2048);
  SEE("block_too_large", cuGraphAddKernelNode(&node, graph, nullptr, 0, &too_large));
}

CASE(memset_and_memcpy_nodes) {
  CUdeviceptr device = alloc(24);
  u32 *in = pinned(), *out = pinned();
  Graph graph;
  Nodes writes = {graph.set({device, 8, 0xab, 1, 3, 2}), graph.set({device + 4, 0, 0x1234, 2, 2, 1}),
                  graph.set(setting(device + 16, 0xc0ffee)), graph.copy(copying(device + 20, address(in), 4))};
  CUgraphNode back = graph.copy(copying(address(out), device, 24), writes);
  CUgraphExec exec = graph.instantiate();
  for (u32 value : {1, 2}) {  // the source is read at each launch
    *in = value;
    play(exec);
    SEE("bytes", hex(cast<u8>(vector<u32>(out, out + 6)), 4));
  }
  CUDA_MEMSET_NODE_PARAMS set{};
  CUDA_MEMCPY3D copy{};
  SEE("memset", cuGraphMemsetNodeGetParams(writes[0], &set), set.dst == device, set.pitch, set.value, set.elementSize,
      set.width, set.height);
  SEE("memcpy", cuGraphMemcpyNodeGetParams(back, &copy), copy.srcDevice == device, copy.WidthInBytes, copy.Height,
      copy.Depth);
  SEE("wrong_node_type", cuGraphMemsetNodeGetParams(back, &set));
  set.elementSize = 3;
  SEE("three_byte_elements", cuGraphAddMemsetNode(&back, graph, nullptr, 0, &set, current_context()));
}

CASE(host_node_between_kernels) {
  u32* shared = pinned();
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode host = graph.host({double_it, shared}, {graph.kernel({append, address(shared), 3})});
  graph.kernel({append, address(shared), 1}, {host});
  CUDA_HOST_NODE_PARAMS got{};
  SEE("parameters", cuGraphHostNodeGetParams(host, &got), got.fn == double_it, got.userData == shared);
  CUgraphExec exec = graph.instantiate();
  for (const char* key : {"first", "second"}) play(exec), SEE(key, *shared);
}

CASE(child_graph) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph child = chain(append, out, {2, 3}), parent;
  CUgraphNode node = parent.add(cuGraphAddChildGraphNode, {parent.kernel({append, out, 1})}, child.handle);
  parent.kernel({append, out, 4}, {node});
  child.empty();  // the parent holds a copy
  CUgraph embedded = nullptr;
  SEE("embedded", cuGraphChildGraphNodeGetGraph(node, &embedded), embedded != child.handle, Graph(embedded).shape());
  MUST(cuGraphDestroy(child));
  CUgraphExec exec = parent.instantiate();
  SEE("order", parent.types(), result(exec, out));
  SEE("replaced", cuGraphExecChildGraphNodeSetParams(exec, node, chain(append, out, {8, 9})), result(exec, out));
}

CASE(event_nodes) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUevent event = new_event(), got = nullptr;
  Graph producer, consumer;
  CUgraphNode record = producer.add(cuGraphAddEventRecordNode, {producer.kernel({append, out, 1})}, event);
  CUgraphNode wait = consumer.add(cuGraphAddEventWaitNode, {}, event);
  consumer.kernel({append, out, 2}, {wait});
  SEE("events", cuGraphEventRecordNodeGetEvent(record, &got), got == event, cuGraphEventWaitNodeGetEvent(wait, &got),
      got == event);
  CUgraphExec first = producer.instantiate(), second = consumer.instantiate();
  CUstream a = new_stream(CU_STREAM_NON_BLOCKING), b = new_stream(CU_STREAM_NON_BLOCKING);
  play(first), play(second);
  Gate gate(a);
  MUST(cuGraphLaunch(first, a));
  MUST(cuGraphLaunch(second, b));
  SEE("held", cuEventQuery(event), cuStreamQuery(b));
  gate.open();
  SEE("released", cuStreamSynchronize(b), cuEventQuery(event), word(out));
}

CASE(dependencies) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode a = graph.kernel({append, out, 1}), b = graph.kernel({append, out, 2}),
              c = graph.kernel({append, out, 3});
  Nodes from = {c, a}, to = {a, b};
  SEE("added", cuGraphAddDependencies(graph, from.data(), to.data(), nullptr, 2), graph.shape(),
      result(graph.instantiate(), out));
  Nodes found(3, c);
  size_t count = 3;
  SEE("of_a_node", cuGraphNodeGetDependencies(b, found.data(), nullptr, &count), count,
      found == Nodes{a, nullptr, nullptr});
  SEE("on_a_node", cuGraphNodeGetDependentNodes(c, found.data(), nullptr, &count), count, found[0] == a);
  SEE("removed", cuGraphRemoveDependencies(graph, &c, &a, nullptr, 1), graph.shape());
  SEE("reordered", cuGraphAddDependencies(graph, &b, &c, nullptr, 1), result(graph.instantiate(), out));
  SEE("node_destroyed", cuGraphDestroyNode(a), graph.shape(), result(graph.instantiate(), out));
}

CASE(dependency_errors) {
  Graph graph, other;
  CUgraphNode a = graph.empty(), b = graph.empty({a}), stranger = other.empty(), node = nullptr, twice[] = {a, a};
  SEE("existing_edge", cuGraphAddDependencies(graph, &a, &b, nullptr, 1));
  SEE("missing_edge", cuGraphRemoveDependencies(graph, &b, &a, nullptr, 1));
  SEE("node_of_another_graph", cuGraphAddDependencies(graph, &stranger, &b, nullptr, 1));
  SEE("listed_twice", cuGraphAddEmptyNode(&node, graph, twice, 2));
  CUgraphExec exec = nullptr;
  SEE("cycle", cuGraphAddDependencies(graph, &b, &a, nullptr, 1), cuGraphInstantiate(&exec, graph, 0));
}

CASE(fan_out_and_in) {
  CUdeviceptr out = alloc(4);
  CUfunction count = count_kernel();
  Graph graph;
  CUgraphNode start = graph.set(setting(out, 10000));
  Nodes branches;
  for (u32 i = 1; i <= 100; i++) branches.push_back(graph.kernel({count, out, i}, {start}));
  graph.kernel({append_kernel(), out, 7}, {graph.empty(branches)});
  SEE("result", graph.shape(), result(graph.instantiate(), out));
}

CASE(relaunch_in_stream_order) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph graph = chain(append, out, {1, 2});
  CUgraphExec exec = graph.instantiate();
  MUST(cuGraphDestroy(graph));
  CUstream stream = new_stream();
  for (u32 digit : {7, 8, 9}) {
    MUST(launch(append, out, digit, stream));
    MUST(cuGraphLaunch(exec, stream));
  }
  SEE("destroyed_in_flight", cuGraphExecDestroy(exec), cuStreamSynchronize(stream), word(out));
}

CASE(instantiate_with_parameters) {
  CUdeviceptr out = alloc(4);
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {
      CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH, new_stream()};
  CUgraphExec exec = nullptr;
  u64 flags = 0;
  SEE("instantiate", cuGraphInstantiateWithParams(&exec, chain(append_kernel(), out, {4, 2}), &parameters),
      parameters.result_out);
  SEE("flags_without_upload", cuGraphExecGetFlags(exec, &flags), flags);
  SEE("result", result(exec, out));
}

CASE(generic_node_calls) {
  CUdeviceptr out = alloc(4);
  Call call(append_kernel(), out, 5);
  CUgraphNodeParams set{}, run{};
  set.type = CU_GRAPH_NODE_TYPE_MEMSET, set.memset = {out, 0, 4, 4, 1, 1, current_context()};
  run.type = CU_GRAPH_NODE_TYPE_KERNEL, run.kernel = {call.func, 1, 1, 1, 1, 1, 1, 0, call.arguments};
  Graph graph;
  CUgraphNode first = nullptr, second = nullptr;
  SEE("add", cuGraphAddNode(&first, graph, nullptr, nullptr, 0, &set),
      cuGraphAddNode(&second, graph, &first, nullptr, 1, &run));
  CUgraphExec exec = graph.instantiate();
  SEE("result", result(exec, out));
  call.n = 6, set.memset.value = 9;
  SEE("changed_in_exec", cuGraphExecNodeSetParams(exec, second, &run), result(exec, out));
  SEE("changed_in_graph", cuGraphNodeSetParams(first, &set), result(graph.instantiate(), out));
}

CASE(clone) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode first = graph.kernel({append, out, 1}), twin = nullptr;
  CUgraphNode second = graph.kernel({append, out, 2}, {first});
  CUgraph copy = nullptr;
  SEE("clone", cuGraphClone(&copy, graph), Graph(copy).shape());
  SEE("find", cuGraphNodeFindInClone(&twin, first, copy), twin != first);
  Call call(append, out, 9);
  MUST(cuGraphKernelNodeSetParams(twin, &call));
  SEE("added_later", cuGraphNodeFindInClone(&twin, graph.kernel({append, out, 3}, {second}), copy));
  SEE("independent", result(graph.instantiate(), out), result(Graph(copy).instantiate(), out));
}

// Updates.

CASE(node_parameters_leave_execs_alone) {
  CUdeviceptr out = alloc(4), source = upload(cast<u8>(vector<u32>{5, 6}));
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode copy = graph.copy(copying(out, source, 4)), node = graph.kernel({append, out, 1}, {copy});
  CUgraphExec before = graph.instantiate();
  Call call(append, out, 2);
  CUDA_MEMCPY3D other = copying(out, source + 4, 4);
  SEE("set", cuGraphKernelNodeSetParams(node, &call), cuGraphMemcpyNodeSetParams(copy, &other));
  SEE("old_and_new", result(before, out), result(graph.instantiate(), out));
}

CASE(exec_kernel_parameters) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode node = graph.kernel({append, out, 9});
  CUgraphExec exec = graph.instantiate();
  for (u32 digit = 1; digit <= 6; digit++) {  // a launch keeps the values it was queued with
    Call call(append, out, digit);
    MUST(cuGraphExecKernelNodeSetParams(exec, node, &call));
    MUST(cuGraphLaunch(exec, nullptr));
  }
  SEE("queued_launches", word(out));
  Call wider(count_kernel(), out, 1, 4, 32);
  SEE("function_and_grid", cuGraphExecKernelNodeSetParams(exec, node, &wider), result(exec, out));
  SEE("graph_unchanged", result(graph.instantiate(), out));
  SEE("node_added_later", cuGraphExecKernelNodeSetParams(exec, graph.kernel({append, out, 1}), &wider));
}

CASE(exec_memory_and_host_parameters) {
  CUdeviceptr device = alloc(8);
  u32* host = pinned();
  Graph graph;
  CUgraphNode set = graph.set(setting(device, 5)), copy = graph.copy(copying(address(host), device, 4), {set}),
              call = graph.host({increment, host}, {copy});
  CUgraphExec exec = graph.instantiate();
  play(exec);
  SEE("original", host[0], host[1]);
  CUDA_MEMSET_NODE_PARAMS new_set = setting(device + 4, 20);
  CUDA_MEMCPY3D new_copy = copying(address(host + 1), device + 4, 4);
  CUDA_HOST_NODE_PARAMS new_call = {double_it, host + 1};
  SEE("set", cuGraphExecMemsetNodeSetParams(exec, set, &new_set, current_context()),
      cuGraphExecMemcpyNodeSetParams(exec, copy, &new_copy, current_context()),
      cuGraphExecHostNodeSetParams(exec, call, &new_call));
  play(exec);
  SEE("updated", host[0], host[1]);
}

CASE(disabled_node) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph graph;
  CUgraphNode middle = graph.kernel({append, out, 2}, {graph.kernel({append, out, 1})});
  graph.kernel({append, out, 3}, {middle});
  CUgraphExec exec = graph.instantiate();
  for (unsigned wanted : {0, 1}) {
    unsigned enabled = 9;
    SEE(wanted ? "on" : "off", cuGraphNodeSetEnabled(exec, middle, wanted),
        cuGraphNodeGetEnabled(exec, middle, &enabled), enabled, result(exec, out));
  }
}

CASE(exec_update) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  Graph other_type, unordered;
  other_type.set(setting(out, 1), {other_type.kernel({append, out, 1})});
  unordered.kernel({append, out, 1}), unordered.kernel({append, out, 2});
  std::pair<const char*, Graph> updates[] = {{"arguments", chain(append, out, {3, 4})},
                                             {"function", chain(count_kernel(), out, {3, 4})},
                                             {"more_nodes", chain(append, out, {5, 6, 7})},
                                             {"fewer_nodes", chain(append, out, {5})},
                                             {"other_edges", unordered},
                                             {"other_type", other_type}};
  for (auto& [name, graph] : updates) {
    CUgraphExec exec = chain(append, out, {1, 2}).instantiate();
    CUgraphExecUpdateResultInfo info{};
    SEE(name, cuGraphExecUpdate(exec, graph, &info), info.result, result(exec, out));
  }
}

// More about nodes.

CASE(batched_memory_operation_node) {
  CUdeviceptr out = alloc(4);
  CUstreamBatchMemOpParams write{};
  write.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, out, {3}};
  CUDA_BATCH_MEM_OP_NODE_PARAMS batch = {current_context(), 1, &write, 0}, got{};
  Graph graph;
  CUgraphNode node = graph.add(cuGraphAddBatchMemOpNode, {}, &batch);
  CUgraphExec exec = graph.instantiate();
  write.writeValue.value = 4;
  SEE("parameters", cuGraphBatchMemOpNodeGetParams(node, &got), got.count, got.paramArray[0].writeValue.value,
      result(exec, out));
  SEE("changed_in_exec", cuGraphExecBatchMemOpNodeSetParams(exec, node, &batch), result(exec, out));
  write.writeValue.value = 5;
  SEE("changed_in_graph", cuGraphBatchMemOpNodeSetParams(node, &batch), result(graph.instantiate(), out));
}

CASE(replaced_events) {
  CUevent first = new_event(), second = new_event(), held = new_event(), got = nullptr;
  Graph graph;
  CUgraphNode wait = graph.add(cuGraphAddEventWaitNode, {}, first),
              record = graph.add(cuGraphAddEventRecordNode, {wait}, first);
  CUgraphExec exec = graph.instantiate();
  SEE("in_graph", cuGraphEventRecordNodeSetEvent(record, second), cuGraphEventRecordNodeGetEvent(record, &got),
      got == second, cuGraphEventWaitNodeSetEvent(wait, held), cuGraphEventWaitNodeGetEvent(wait, &got), got == held);
  SEE("wrong_node_type", cuGraphEventRecordNodeSetEvent(wait, second), cuGraphNodeSetEnabled(exec, wait, 0));
  SEE("in_exec", cuGraphExecEventRecordNodeSetEvent(exec, record, second),
      cuGraphExecEventWaitNodeSetEvent(exec, wait, held));
  CUstream a = new_stream(CU_STREAM_NON_BLOCKING), b = new_stream(CU_STREAM_NON_BLOCKING);
  play(exec);
  Gate gate(a);
  MUST(cuEventRecord(held, a));
  SEE("held", cuGraphLaunch(exec, b), cuEventQuery(first), cuEventQuery(second));
  gate.open();
  SEE("released", cuEventSynchronize(second));
}

CASE(replaced_fills_and_host_functions) {
  u32* host = pinned();
  Graph graph;
  CUgraphNode set = graph.set(setting(address(host), 5)), call = graph.host({increment, host}, {set}), node;
  CUDA_MEMSET_NODE_PARAMS new_set = setting(address(host), 20), nothing = setting(address(host), 1, 0);
  CUDA_HOST_NODE_PARAMS new_call = {double_it, host};
  CUDA_MEMCPY3D no_copy = copying(address(host), address(host + 1), 0);
  SEE("set", cuGraphMemsetNodeSetParams(set, &new_set), cuGraphHostNodeSetParams(call, &new_call));
  play(graph.instantiate());
  SEE("result", *host);
  SEE("empty", cuGraphAddMemsetNode(&node, graph, nullptr, 0, &nothing, current_context()),
      cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &no_copy, current_context()));
}

CASE(kernel_node_attributes) {
  Call call(store_kernel(), alloc(4), 1);
  Graph graph;
  CUgraphNode a = graph.kernel(call), b = graph.kernel(call);
  CUkernelNodeAttrValue value{};
  auto cooperative = CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE;
  SEE("default", cuGraphKernelNodeGetAttribute(a, cooperative, &value), value.cooperative);
  value.priority = -1;
  SEE("set", cuGraphKernelNodeSetAttribute(a, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &value),
      cuGraphKernelNodeSetParams(a, &call));
  value = {};
  SEE("copied", cuGraphKernelNodeCopyAttributes(b, a),
      cuGraphKernelNodeGetAttribute(b, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &value), value.priority);
  SEE("of_a_stream", cuGraphKernelNodeGetAttribute(a, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  SEE("wrong_node_type", cuGraphKernelNodeGetAttribute(graph.empty(), cooperative, &value));
}

CASE(dot_file) {
  Graph graph = chain(function(load(kHeader + simple_entry("", "", "named_kernel")), "named_kernel"), 0, {1, 2});
  SEE("print", cuGraphDebugDotPrint(graph, "graph.dot", 0));
  string text = read_file("graph.dot");
  SEE("contents", contains(text, "digraph"), contains(text, "named_kernel"), contains(text, "->"));
  SEE("missing_folder", cuGraphDebugDotPrint(graph, "missing/graph.dot", 0));
}

CASE(handle_mistakes) {
  Graph graph, child;
  CUgraphNode a = graph.empty(), node = graph.add(cuGraphAddChildGraphNode, {}, child.handle);
  CUgraph embedded = nullptr;
  CUgraphExec exec = nullptr;
  size_t count = 0;
  MUST(cuGraphChildGraphNodeGetGraph(node, &embedded));
  SEE("null", cuGraphDestroy(nullptr), cuGraphDestroyNode(nullptr), cuGraphExecDestroy(nullptr),
      cuGraphLaunch(nullptr, nullptr));
  SEE("no_room", cuGraphGetNodes(graph, &node, &count), count);
  SEE("own_dependency", cuGraphAddDependencies(graph, &a, &a, nullptr, 1));
  SEE("flags", cuGraphInstantiateWithFlags(&exec, graph, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD),
      cuGraphInstantiateWithFlags(&exec, graph, 1 << 20));
  SEE("embedded", cuGraphDestroy(embedded));
}

CASE(update_pairs_nodes_by_their_edges) {
  CUdeviceptr out = alloc(4);
  CUfunction append = append_kernel();
  CUgraphExec exec = chain(append, out, {1, 2}).instantiate();
  Graph backwards;
  CUgraphNode last = backwards.kernel({append, out, 4}), first = backwards.kernel({append, out, 3});
  MUST(cuGraphAddDependencies(backwards, &first, &last, nullptr, 1));
  CUgraphExecUpdateResultInfo info{};
  SEE("update", cuGraphExecUpdate(exec, backwards, &info), info.result, result(exec, out));
  Graph parent;
  CUgraphNode child = parent.add(cuGraphAddChildGraphNode, {}, backwards.handle);
  SEE("child_of_another_shape",
      cuGraphExecChildGraphNodeSetParams(parent.instantiate(), child, chain(append, out, {1})));
}

CASE(launches_of_one_exec_do_not_overlap) {
  u32* host = pinned();
  CUfunction append = append_kernel();
  CUgraphExec exec = chain(append, address(host), {2}).instantiate();
  CUstream a = new_stream(CU_STREAM_NON_BLOCKING), b = new_stream(CU_STREAM_NON_BLOCKING);
  MUST(launch(append, alloc(4), 0));
  Gate gate(a);
  MUST(launch(append, address(host), 1, a));
  SEE("launches", cuGraphLaunch(exec, a), cuGraphLaunch(exec, b));
  usleep(30000);
  gate.open();
  SEE("order", cuCtxSynchronize(), *host);
}
