// What graphs own: allocations and user objects.
#include <unistd.h>

#include "graphs.h"

CASE(allocation_freed_by_its_graph) {
  CUdeviceptr out = alloc(4), scratch = 0, freed = 0;
  Graph graph;
  CUgraphNode allocation = graph.allocate(scratch, 4096);
  CUgraphNode used =
      graph.copy(copying(out, scratch + 4092, 4), {graph.kernel({store_kernel(), scratch + 4092, 42}, {allocation})});
  CUgraphNode release = graph.add(cuGraphAddMemFreeNode, {used}, scratch);
  CUDA_MEM_ALLOC_NODE_PARAMS got{};
  SEE("parameters", cuGraphMemAllocNodeGetParams(allocation, &got), got.dptr == scratch, got.bytesize,
      cuGraphMemFreeNodeGetParams(release, &freed), freed == scratch);
  CUgraphExec exec = graph.instantiate(), second = nullptr;
  SEE("launches", result(exec, out), result(exec, out));
  CUgraph copy = nullptr;
  SEE("clone", cuGraphClone(&copy, graph));
  SEE("second_exec", cuGraphInstantiate(&second, graph, 0));
  SEE("destroy_node", cuGraphDestroyNode(used));
  SEE("trim", cuDeviceGraphMemTrim(0), result(exec, out));
}

CASE(allocation_outlives_its_graph) {
  for (u64 flags : {0, int(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)}) {
    CUdeviceptr kept = 0;
    Graph graph;
    CUgraphNode allocation = graph.allocate(kept, 4);
    graph.kernel({store_kernel(), kept, 42}, {allocation});
    CUgraphExec exec = graph.instantiate(flags);
    play(exec);
    SEE(flags ? "auto_free" : "plain", word(kept), cuGraphLaunch(exec, nullptr), cuCtxSynchronize());
    SEE("freed_and_relaunched", cuMemFree(kept), cuGraphLaunch(exec, nullptr), word(kept));
  }
}

CASE(captured_allocation) {
  CUdeviceptr out = alloc(4), scratch = 0;
  CUfunction store = store_kernel();
  CUstream stream = new_stream();
  begin(stream);
  SEE("allocate", cuMemAllocAsync(&scratch, 256, stream), scratch != 0);
  MUST(launch(store, scratch, 42, stream));
  MUST(cuMemcpyDtoDAsync(out, scratch, 4, stream));
  SEE("free", cuMemFreeAsync(scratch, stream));
  Graph graph = end(stream);
  CUgraphExec exec = graph.instantiate();
  SEE("replayed", graph.types(), result(exec, out), result(exec, out));
}

CASE(user_object) {
  static std::atomic<int> destroyed{0};
  CUuserObject object = nullptr;
  MUST(cuUserObjectCreate(&object, nullptr, [](void*) { destroyed++; }, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  Graph graph;
  graph.empty();
  SEE("moved", cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  CUgraphExec exec = graph.instantiate();
  MUST(cuGraphDestroy(graph));
  play(exec);
  SEE("held_by_the_exec", destroyed.load());
  MUST(cuGraphExecDestroy(exec));
  for (int i = 0; i < 5000 && !destroyed; i++) usleep(1000);  // the destructor may run on another thread
  SEE("released", destroyed.load());
}

CASE(user_object_counts) {
  static std::atomic<int> destroyed{0};
  CUuserObject object = nullptr;
  auto destroy = [](void*) { destroyed++; };
  SEE("mistakes", cuUserObjectCreate(&object, nullptr, destroy, 0, 1),
      cuUserObjectCreate(&object, nullptr, destroy, 1, 0));
  MUST(cuUserObjectCreate(&object, nullptr, destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  Graph graph;
  SEE("retain", cuUserObjectRetain(object, 2), cuGraphRetainUserObject(graph, object, 2, 0),
      cuUserObjectRetain(object, 0));
  SEE("release", cuUserObjectRelease(object, 3), cuGraphReleaseUserObject(graph, object, 1));
  usleep(20000);
  SEE("one_left", destroyed.load(), cuGraphReleaseUserObject(graph, object, 1));
  for (int i = 0; i < 5000 && !destroyed; i++) usleep(1000);
  SEE("released", destroyed.load());
}

CASE(graph_memory_accounting) {
  auto bytes = [](CUgraphMem_attribute which) {
    u64 value = 0;
    MUST(cuDeviceGetGraphMemAttribute(0, which, &value));
    return value;
  };
  CUdeviceptr p = 0;
  u64 zero = 0, one = 1;
  SEE("at_first", bytes(CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT));
  Graph graph;
  CUgraphNode allocation = graph.allocate(p, 1 << 20), node;
  graph.add(cuGraphAddMemFreeNode, {allocation}, p);
  SEE("freed_twice", cuGraphAddMemFreeNode(&node, graph, &allocation, 1, p),
      cuGraphAddMemFreeNode(&node, Graph(), nullptr, 0, p));
  SEE("ordinary_memory", cuGraphAddMemFreeNode(&node, graph, nullptr, 0, alloc(4)));
  SEE("as_a_child", cuGraphAddChildGraphNode(&node, Graph(), nullptr, 0, graph));
  CUgraphExec exec = graph.instantiate();
  play(exec);
  SEE("in_use", bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) >= 1 << 20);
  SEE("destroyed", cuGraphExecDestroy(exec), cuGraphDestroy(graph), cuDeviceGraphMemTrim(0),
      bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), bytes(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) >= 1 << 20);
  SEE("reset", cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &one),
      cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &zero), bytes(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH));
}

CASE(allocation_freed_by_another_graph) {
  CUdeviceptr kept = 0, out = alloc(4);
  Graph producer, consumer;
  CUgraphNode allocation = producer.allocate(kept, 4);
  producer.kernel({store_kernel(), kept, 42}, {allocation});
  consumer.add(cuGraphAddMemFreeNode, {consumer.copy(copying(out, kept, 4))}, kept);
  CUgraphExec first = producer.instantiate(), second = consumer.instantiate();
  for (const char* key : {"once", "twice"}) play(first), SEE(key, result(second, out));
  SEE("free_again", cuMemFree(kept));
}
