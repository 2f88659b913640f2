#include "driver/graph/capture.h"

#include <thread>
#include <unordered_set>

#include "driver/graph/graph.h"
#include "driver/stream/event.h"

namespace ferry::driver {
namespace {

struct CaptureRegistry {
  std::mutex mutex;
  std::vector<std::weak_ptr<Capture>> captures;
};

std::unique_lock<std::mutex> lockCaptures() { return std::unique_lock(immortal<CaptureRegistry>().mutex); }

}  // namespace

class Capture {
 public:
  Capture(Stream& origin, CUstreamCaptureMode mode, std::shared_ptr<Graph> given)
      : origin(&origin), mode(mode), ownsGraph(!given), graph(given ? std::move(given) : Graph::create()) {
    graph->capturing = true;
    ++capturesUnderWay;
  }
  // A capture is left unfinished when its context is destroyed.
  ~Capture() {
    if (graph) finish(false);
  }

  std::vector<std::shared_ptr<Stream>> streams() const {
    std::vector<std::shared_ptr<Stream>> alive;
    for (const auto& member : members) {
      if (auto stream = member.lock()) alive.push_back(std::move(stream));
    }
    return alive;
  }

  // The caller must hold a reference of its own.
  void finish(bool keepGraph) {
    for (const auto& stream : streams()) stream->capture = {};
    graph->capturing = false;
    if (ownsGraph && !keepGraph) withdraw(*graph);
    graph.reset();
    --capturesUnderWay;
  }

  [[noreturn]] void spoil(CUresult result, const char* reason) {
    spoiled = true;
    refuse(result, reason);
  }

  void checkNotSpoiled() const {
    require(!spoiled, "an earlier error spoiled the capture", CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  }

  const Stream* const origin;
  const CUstreamCaptureMode mode;
  const uint64_t id = freshNumber();
  const std::thread::id thread = std::this_thread::get_id();
  const bool ownsGraph;
  std::shared_ptr<Graph> graph;  // Null once the capture has ended.
  std::vector<std::weak_ptr<Stream>> members;
  bool spoiled = false;
};

namespace {

// These all need the lock.

template <class Predicate>
std::vector<std::shared_ptr<Capture>> capturesWhere(Predicate matches) {
  std::vector<std::shared_ptr<Capture>> found;
  for (const auto& known : immortal<CaptureRegistry>().captures) {
    if (auto capture = known.lock(); capture && capture->graph && matches(*capture))
      found.push_back(std::move(capture));
  }
  return found;
}

void spoilAll(const std::vector<std::shared_ptr<Capture>>& captures, CUresult result, const char* reason) {
  for (const auto& capture : captures) capture->spoiled = true;
  require(captures.empty(), reason, result);
}

// The legacy stream waits for blocking streams, and so cannot be used while one of them is capturing.
std::vector<std::shared_ptr<Capture>> capturesInTheWayOf(Stream& stream) {
  if (!stream.isLegacy()) return {};
  return capturesWhere([&](const Capture& capture) {
    return std::ranges::any_of(capture.streams(), [&](const auto& other) {
      return other->blocking() && &other->context() == &stream.context();
    });
  });
}

void refuseImplicitDependency(Stream& stream) {
  spoilAll(capturesInTheWayOf(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
           "the legacy stream would wait for a capturing stream");
}

void enlist(Stream& stream, const std::shared_ptr<Capture>& capture) {
  capture->members.push_back(stream.weak_from_this());
  stream.capture = {capture};
}

std::unordered_set<CUgraphNode> ancestryOf(std::vector<CUgraphNode> pending) {
  std::unordered_set<CUgraphNode> seen;
  while (!pending.empty()) {
    CUgraphNode node = pending.back();
    pending.pop_back();
    if (seen.insert(node).second) std::ranges::copy(findNode(node)->dependencies.nodes, std::back_inserter(pending));
  }
  return seen;
}

void merge(Dependencies& into, const Dependencies& more) {
  for (size_t i = 0; i < more.nodes.size(); ++i) {
    if (!into.edgeTo(more.nodes[i])) into.add(more.nodes[i], more.edges[i]);
  }
}

// Waiting for a captured event is how a stream joins a capture.
void waitInCapture(Stream& stream, Event& event) {
  std::shared_ptr<Capture> own = stream.capture.capture;
  if (!event.captured) {
    if (event.syncPoint())
      own->spoil(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a captured stream cannot wait for work outside the capture");
    return;
  }
  const std::shared_ptr<Capture>& other = event.capture.capture;
  require(other->graph != nullptr, "the event was recorded in a capture that has ended");
  other->checkNotSpoiled();
  if (own && own != other)
    spoilAll({own, other}, CUDA_ERROR_STREAM_CAPTURE_MERGE, "the streams are in different captures");
  if (stream.isLegacy()) other->spoil(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream cannot join a capture");
  if (!own) enlist(stream, other);
  merge(stream.capture.after, event.capture.after);
}

void addToCapture(CapturePoint& point, Command& command) {
  if (auto* record = std::get_if<RecordEvent>(&command); record && !record->external) {
    record->event->capture = point;
    record->event->captured = true;
    return;
  }
  auto* copy = std::get_if<Copy>(&command);
  auto* fill = std::get_if<Fill>(&command);
  if (std::holds_alternative<Callback>(command) || (copy && copy->completion == Completion::Synchronous)) {
    point.capture->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "this call cannot be captured");
  }
  if ((copy && isEmpty(*copy)) || (fill && isEmpty(*fill))) return;
  if (copy) copy->completion = Completion::Queued;
  if (fill) fill->completion = Completion::Queued;
  CUgraphNode added = point.capture->graph->add(std::move(command), point.after)->handle();
  point.after = {};
  point.after.add(added);
}

}  // namespace

bool tryCapture(Stream& stream, Command& command) {
  auto* wait = std::get_if<WaitForEvent>(&command);
  bool joins = wait && !wait->external;
  if (!capturesUnderWay && !(joins && wait->event->captured)) return false;
  auto lock = lockCaptures();
  refuseImplicitDependency(stream);
  if (stream.capture.capture) {
    stream.capture.capture->checkNotSpoiled();
  } else if (!(joins && wait->event->captured)) {
    return false;
  }
  if (joins) {
    waitInCapture(stream, *wait->event);
  } else {
    addToCapture(stream.capture, command);
  }
  return true;
}

void beginCapture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> graph, Dependencies after) {
  require(!stream.isLegacy(), "the legacy stream cannot be captured", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  auto lock = lockCaptures();
  require(!stream.capture.capture, "the stream is capturing already", CUDA_ERROR_ILLEGAL_STATE);
  require(!graph || !graph->capturing, "another capture is adding to the graph", CUDA_ERROR_ILLEGAL_STATE);
  for (CUgraphNode node : after.nodes) graph->node(node);
  auto capture = std::make_shared<Capture>(stream, mode, std::move(graph));
  auto& captures = immortal<CaptureRegistry>().captures;
  std::erase_if(captures, [](const auto& known) { return known.expired(); });
  captures.push_back(capture);
  enlist(stream, capture);
  stream.capture.after = std::move(after);
}

CUgraph endCapture(Stream& stream) {
  auto lock = lockCaptures();
  std::shared_ptr<Capture> capture = stream.capture.capture;
  require(capture != nullptr, "the stream is not capturing", CUDA_ERROR_ILLEGAL_STATE);
  if (capture->origin != &stream)
    capture->spoil(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began in another stream");
  try {
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            "the capture began in another thread", CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    capture->checkNotSpoiled();
    auto joined = ancestryOf(stream.capture.after.nodes);
    for (const auto& member : capture->streams()) {
      for (CUgraphNode node : member->capture.after.nodes) {
        require(joined.contains(node), "a forked stream has work that was not joined",
                CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
      }
    }
  } catch (...) {
    capture->finish(false);
    throw;
  }
  CUgraph graph = capture->graph->handle();
  capture->finish(true);
  return graph;
}

CaptureInfo captureInfo(Stream& stream) {
  if (!capturesUnderWay) return {};
  auto lock = lockCaptures();
  require(capturesInTheWayOf(stream).empty(), "a blocking stream is capturing", CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  const Capture* capture = stream.capture.capture.get();
  if (!capture) return {};
  if (capture->spoiled) return {CU_STREAM_CAPTURE_STATUS_INVALIDATED, capture->id};
  return {CU_STREAM_CAPTURE_STATUS_ACTIVE, capture->id, capture->graph->handle(), &stream.capture.after};
}

bool isCapturing(Stream& stream) {
  if (!capturesUnderWay) return false;
  auto lock = lockCaptures();
  return stream.capture.capture != nullptr;
}

void updateCaptureDependencies(Stream& stream, const Dependencies& dependencies, bool replace) {
  auto lock = lockCaptures();
  const Capture* capture = stream.capture.capture.get();
  require(capture, "the stream is not capturing", CUDA_ERROR_ILLEGAL_STATE);
  capture->checkNotSpoiled();
  for (CUgraphNode node : dependencies.nodes) capture->graph->node(node);
  if (replace) stream.capture.after = {};
  merge(stream.capture.after, dependencies);
}

void spoilCapture(Stream& stream) {
  auto lock = lockCaptures();
  if (stream.capture.capture) stream.capture.capture->spoiled = true;
}

void leaveCapture(Stream& stream) {
  if (!capturesUnderWay) return;
  auto lock = lockCaptures();
  if (auto capture = stream.capture.capture; capture && capture->origin == &stream) capture->finish(false);
}

void refuseIfCapturing(Stream& stream) {
  if (!capturesUnderWay) return;
  auto lock = lockCaptures();
  refuseImplicitDependency(stream);
  if (auto& capture = stream.capture.capture)
    capture->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
}

void refuseIfCapturing(Context& context) {
  if (!capturesUnderWay) return;
  auto lock = lockCaptures();
  auto usesContext = [&](const Capture& capture) {
    return std::ranges::any_of(capture.streams(), [&](const auto& stream) { return &stream->context() == &context; });
  };
  spoilAll(capturesWhere(usesContext), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream of the context is capturing");
}

void refuseIfCaptured(Event& event) {
  if (!event.captured) return;
  auto lock = lockCaptures();
  require(event.capture.capture->graph != nullptr, "the event was recorded in a capture that has ended");
  event.capture.capture->spoil(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture");
}

void refuseIfUnsafeDuringCapture() {
  CUstreamCaptureMode own = thisThread().captureMode;
  if (!capturesUnderWay || own == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  auto lock = lockCaptures();
  auto forbids = [&](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && own == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  spoilAll(capturesWhere(forbids), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "this call is not safe during a capture");
}

}  // namespace ferry::driver
