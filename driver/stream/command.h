// All work that a stream can do. A command is a value that owns its arguments, so the same one can be run now,
// captured, or kept in a graph and run many times.
#pragma once

#include <cuda.h>

#include <memory>
#include <variant>
#include <vector>

#include "driver/stream/stream.h"
#include "support/settings.h"

namespace ferry::driver {

class Condition;
class Event;
class Function;
class Graph;
class GraphMemory;

struct Nothing {};

struct Launch {
  std::shared_ptr<Function> function;
  abi::Dim3 grid, block;
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::byte> parameters;  // At PTX's own offsets.
  bool cooperative = false;
  Hints hints;
};

// What a copy or a fill has done when its call returns.
enum class Completion : uint8_t {
  Queued,        // Nothing: all memory is touched in the stream's order.
  Asynchronous,  // It is done with pageable memory.
  Synchronous,   // It is done with all memory that the host can touch.
  Finished,      // It is done.
};

struct Copy {
  CUDA_MEMCPY3D shape;
  Completion completion = Completion::Queued;
};

struct Fill {
  CUDA_MEMSET_NODE_PARAMS shape;
  Completion completion = Completion::Queued;
};

inline bool isEmpty(const Copy& copy) { return !copy.shape.WidthInBytes || !copy.shape.Height || !copy.shape.Depth; }
inline bool isEmpty(const Fill& fill) { return !fill.shape.width || !fill.shape.height; }

struct HostCall {
  CUhostFn function;
  void* data;
};

// Unlike a HostCall it runs after a failure too, and cannot be captured.
struct Callback {
  CUstreamCallback function;
  CUstream stream;
  void* data;
};

// In a capture an `external` record or wait becomes a node, and any other becomes edges.
struct RecordEvent {
  std::shared_ptr<Event> event;
  bool external = false;
};

struct WaitForEvent {
  std::shared_ptr<Event> event;
  bool external = false;
};

struct MemoryOperations {
  std::vector<CUstreamBatchMemOpParams> operations;
  CUcontext context = nullptr;
};

MemoryOperations batchOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters);

// These four occur only in graphs.
struct ChildGraph {
  std::shared_ptr<Graph> graph;
  bool moved = false;  // A node takes the graph itself, instead of a copy.
};

struct Conditional {
  std::shared_ptr<Condition> condition;
  CUgraphConditionalNodeType type;
  std::vector<std::shared_ptr<Graph>> bodies;
};

struct AllocateInGraph {
  std::shared_ptr<GraphMemory> memory;
};

struct FreeInGraph {
  std::shared_ptr<GraphMemory> memory;
};

using Command = std::variant<Nothing, Launch, Copy, Fill, HostCall, Callback, RecordEvent, WaitForEvent,
                             MemoryOperations, ChildGraph, Conditional, AllocateInGraph, FreeInGraph>;

// The kinds of command that programs give by the thousand. Each checks its arguments, and queues its work.
void queueWork(Stream& stream, const Launch& launch);
void queueWork(Stream& stream, const Copy& copy);
void queueWork(Stream& stream, const Fill& fill);
void queueWork(Stream& stream, const MemoryOperations& batch);
inline void queueWork(Stream& stream, const RecordEvent& record) { stream.record(*record.event); }

template <class Kind>
concept Frequent = requires(Stream& stream, const Kind& command) { queueWork(stream, command); };

// Whether a capture, a trace or a dump may want to see a command.
inline bool commandsAreWatched() {
  static const bool always = !settings().traceFile.empty() || !settings().dumpDir.empty();
  return always || capturesUnderWay;
}

void captureOrRun(Stream& stream, Command command);

// Adds the command to the stream's capture if it has one, and otherwise runs it.
template <class Kind>
void submit(Stream& stream, Kind&& command) {
  if constexpr (Frequent<Kind>) {
    if (!commandsAreWatched()) [[likely]]
      return queueWork(stream, command);
  }
  captureOrRun(stream, std::forward<Kind>(command));
}

template <class Kind>
void submit(CUstream handle, Kind&& command) {
  withStream(handle, thisThread(), [&](Stream& stream) { submit(stream, std::forward<Kind>(command)); });
}

// The half of captureOrRun() that captures. False, with the command untouched, if the stream is not capturing.
bool tryCapture(Stream& stream, Command& command);

// Queues the command's work.
void run(Stream& stream, const Command& command);
// Refuses a command that run() would refuse for its arguments.
void check(const Command& command);

// The parts of check().
void checkCopy(const Copy& copy);
void checkFill(const Fill& fill);
void checkMemoryOperations(const MemoryOperations& batch);

// Work that holds on to its memory, and may be queued later and often. The command is not empty.
Stream::DeviceWork deviceWorkOf(const Copy& copy, const Device& device);
Stream::DeviceWork deviceWorkOf(const Fill& fill, const Device& device);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace ferry::driver
