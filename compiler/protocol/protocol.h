// What the client and ferry-compile say to each other, in frames on one socket.
// The client sends a Request. The helper may answer NeedsImage, and then gets the image as a frame of its own. During a
// Compile it may send HasLayout. It ends with Done or Failed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel.h"
#include "abi/target.h"
#include "compiler/protocol/digest.h"
#include "support/error.h"

namespace ferry::compiler {

enum class Action : uint8_t {
  Load,         // Gives abi::ModuleFacts.
  PrepareLink,  // Gives a LinkInput.
  ReadArchive,  // Gives a LinkInput for each member that has PTX.
  Check,        // Translates a kernel as far as the IR, and gives nothing.
  Compile,      // Gives a CompiledKernel.
  Export,       // Gives the code of one kernel, or of all, under their own names.
};

struct LinkInput {
  std::string ptx;  // Checked, but for the names that it does not define.
  std::vector<std::string> exported, undefined;
};

// All that a result depends on, apart from the build of Ferry.
struct Job {
  Action action = Action::Load;
  Digest image;
  uint32_t computeCapability = 0;
  std::string kernel;
  abi::Variant variant;
  abi::Target target;
  std::string amdPasses;
};

struct Request {
  Job job;
  std::string imageName;  // For messages.
  std::string dumpDir;
  bool dumpEachPass = false;
};

// Takes the payload of a HasLayout.
using LayoutHandler = std::function<void(std::string_view)>;

struct Reply {
  enum class Kind : uint8_t { Done, Failed, NeedsImage, HasLayout };

  Kind kind = Kind::Done;
  std::string payload;  // The result, the layout, or the error's message.
  Failure failure = Failure::Internal;
};

// These give false or nothing if the peer has closed the socket, and never raise SIGPIPE.
bool sendFrame(int socket, std::string_view bytes);
std::optional<std::string> receiveFrame(int socket);

// Whether a frame, or the end, arrives in time.
bool awaitFrame(int socket, int milliseconds);

}  // namespace ferry::compiler
