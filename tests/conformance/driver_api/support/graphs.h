// Builds, captures and launches graphs. The append kernel spells out the order in which nodes ran as digits.
#pragma once

#include "harness.h"

using Nodes = vector<CUgraphNode>;

// The parameters of a kernel node, with the storage they point to.
struct Call : CUDA_KERNEL_NODE_PARAMS {
  Call(CUfunction f, CUdeviceptr out, u32 n, unsigned blocks = 1, unsigned threads = 1)
      : CUDA_KERNEL_NODE_PARAMS{f, blocks, 1, 1, threads, 1, 1, 0, arguments}, out(out), n(n) {}
  Call(const Call&) = delete;
  CUdeviceptr out;
  u32 n;
  void* arguments[2] = {&out, &n};
};

inline CUDA_MEMCPY3D copying(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = from, copy.dstDevice = to, copy.WidthInBytes = bytes, copy.Height = copy.Depth = 1;
  return copy;
}

inline CUDA_MEMSET_NODE_PARAMS setting(CUdeviceptr to, u32 value, size_t words = 1) {
  return {to, 0, value, 4, words, 1};
}

inline void double_it(void* word) { *static_cast<u32*>(word) *= 2; }

struct Graph {
  Graph() { MUST(cuGraphCreate(&handle, 0)); }
  Graph(CUgraph handle) : handle(handle) {}
  operator CUgraph() const { return handle; }

  template <class Add, class... Arguments>
  CUgraphNode add(Add adder, const Nodes& after, Arguments... arguments) {
    CUgraphNode node = nullptr;
    MUST(adder(&node, handle, after.data(), after.size(), arguments...));
    return node;
  }
  CUgraphNode kernel(const Call& call, const Nodes& after = {}) { return add(cuGraphAddKernelNode, after, &call); }
  CUgraphNode copy(const CUDA_MEMCPY3D& p, const Nodes& after = {}) {
    return add(cuGraphAddMemcpyNode, after, &p, current_context());
  }
  CUgraphNode set(const CUDA_MEMSET_NODE_PARAMS& p, const Nodes& after = {}) {
    return add(cuGraphAddMemsetNode, after, &p, current_context());
  }
  CUgraphNode host(const CUDA_HOST_NODE_PARAMS& p, const Nodes& after = {}) {
    return add(cuGraphAddHostNode, after, &p);
  }
  CUgraphNode empty(const Nodes& after = {}) { return add(cuGraphAddEmptyNode, after); }
  CUgraphNode allocate(CUdeviceptr& pointer, size_t bytes) {
    CUDA_MEM_ALLOC_NODE_PARAMS p{};
    p.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, p.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0},
    p.bytesize = bytes;
    CUgraphNode node = add(cuGraphAddMemAllocNode, {}, &p);
    pointer = p.dptr;
    return node;
  }

  Nodes nodes() const {
    size_t count = 0;
    MUST(cuGraphGetNodes(handle, nullptr, &count));
    Nodes all(count);
    if (count) MUST(cuGraphGetNodes(handle, all.data(), &count));
    return all;
  }
  vector<int> types() const {  // sorted: the order of nodes is not specified
    vector<int> all;
    for (CUgraphNode node : nodes()) {
      CUgraphNodeType type{};
      MUST(cuGraphNodeGetType(node, &type));
      all.push_back(type);
    }
    std::sort(all.begin(), all.end());
    return all;
  }
  string shape() const {
    size_t roots = 0, edges = 0;
    MUST(cuGraphGetRootNodes(handle, nullptr, &roots));
    MUST(cuGraphGetEdges(handle, nullptr, nullptr, nullptr, &edges));
    return "nodes:" + to_string(nodes().size()) + " roots:" + to_string(roots) + " edges:" + to_string(edges);
  }
  CUgraphExec instantiate(u64 flags = 0) const {
    CUgraphExec exec = nullptr;
    MUST(cuGraphInstantiate(&exec, handle, flags));
    return exec;
  }

  CUgraph handle = nullptr;
};

inline void play(CUgraphExec exec) {
  MUST(cuGraphLaunch(exec, nullptr));
  MUST(cuStreamSynchronize(nullptr));
}

// Zeroes the word, launches the graph and returns the word.
inline u32 result(CUgraphExec exec, CUdeviceptr out) {
  MUST(cuMemsetD32(out, 0, 1));
  play(exec);
  return word(out);
}

inline Graph chain(CUfunction f, CUdeviceptr out, const vector<u32>& digits) {
  Graph graph;
  Nodes last;
  for (u32 digit : digits) last = {graph.kernel({f, out, digit}, last)};
  return graph;
}

inline void begin(CUstream stream, CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL) {
  MUST(cuStreamBeginCapture(stream, mode));
}

inline Graph end(CUstream stream) {
  CUgraph graph = nullptr;
  MUST(cuStreamEndCapture(stream, &graph));
  return graph;
}
