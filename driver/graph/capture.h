// Stream capture: while it lasts, what is submitted to its streams is added to a graph instead of being run.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

namespace ferry::driver {

class Capture;
class Context;
class Event;
class Graph;
class Stream;

// The nodes at the other ends of some edges, and the kind of each edge. Programs read the two arrays directly.
struct Dependencies {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> edges;

  void add(CUgraphNode node, CUgraphEdgeData edge = {}) {
    nodes.push_back(node);
    edges.push_back(edge);
  }

  // Null if the node is not among them.
  const CUgraphEdgeData* edgeTo(CUgraphNode node) const {
    auto found = std::ranges::find(nodes, node);
    return found == nodes.end() ? nullptr : &edges[found - nodes.begin()];
  }

  void remove(CUgraphNode node) {
    edges.erase(edges.begin() + (edgeTo(node) - edges.data()));
    std::erase(nodes, node);
  }
};

// Where a stream or an event stands in a capture. Only the functions below touch it, under one lock.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  Dependencies after;
};

struct CaptureInfo {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  uint64_t id = 0;
  CUgraph graph = nullptr;
  const Dependencies* after = nullptr;  // Valid until the next call on the stream.
};

// While this is 0 no call takes the lock.
inline std::atomic<int> capturesUnderWay = 0;

// Without a graph it makes one.
void beginCapture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> graph, Dependencies after);
CUgraph endCapture(Stream& stream);
CaptureInfo captureInfo(Stream& stream);
bool isCapturing(Stream& stream);
void updateCaptureDependencies(Stream& stream, const Dependencies& dependencies, bool replace);
// A graph that lacked one of its kernels would run without a sign of it.
void spoilCapture(Stream& stream);
// For a stream that is being destroyed.
void leaveCapture(Stream& stream);

// Each of these refuses a call that a capture cannot hold, and spoils the captures that stand in its way.
void refuseIfCapturing(Stream& stream);
void refuseIfCapturing(Context& context);
void refuseIfCaptured(Event& event);
// For a call such as cuMemAlloc, whose effect a replay would lack. The captures' modes decide.
void refuseIfUnsafeDuringCapture();

}  // namespace ferry::driver
