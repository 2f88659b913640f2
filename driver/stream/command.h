// All work that a stream can do. A command is a value that owns its arguments, so the same one can be run now,
// captured, or kept in a graph and run many times.
//
// Each kind has a header of its own, with a queueWork(), and a check() if its arguments can go bad after it is made.
#pragma once

#include <variant>

#include "driver/kernel/launch.h"
#include "driver/memory/copy.h"
#include "driver/memory/fill.h"
#include "driver/memory/memory_operations.h"
#include "driver/stream/event.h"
#include "driver/stream/host_call.h"
#include "support/settings.h"

namespace ferry::driver {

class Condition;
class Graph;
class GraphMemory;

// These occur only in graphs, whose launch (graph/graph_exec.h) sees to them itself.
struct Nothing {};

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

// Whether a capture, a trace or a dump may want to see a command.
inline bool commandsAreWatched() {
  static const bool always = !settings().traceFile.empty() || !settings().dumpDir.empty();
  return always || capturesUnderWay;
}

// Adds the command to the stream's capture if it has one, and otherwise runs it.
void captureOrRun(Stream& stream, Command command);

// What a call does with its command. Unless it is watched, the work goes straight to the stream and no Command is made.
template <class Kind>
void submit(Stream& stream, const Kind& command) {
  stream.waitForShorterBacklog();
  // A wait must always be seen: its event may have been recorded in a capture that has ended.
  if constexpr (requires { queueWork(stream, command); } && !std::is_same_v<Kind, WaitForEvent>) {
    if (!commandsAreWatched()) return queueWork(stream, command);
  }
  captureOrRun(stream, command);
}

template <class Kind>
void submit(CUstream handle, const Kind& command) {
  submit(*findStream(handle), command);
}

// The half of captureOrRun() that captures. False, with the command untouched, if the stream is not capturing.
bool tryCapture(Stream& stream, Command& command);

// Queues the command's work, and traces it.
void run(Stream& stream, const Command& command);
// Refuses a command that run() would refuse for its arguments.
void checkCommand(const Command& command);

}  // namespace ferry::driver
