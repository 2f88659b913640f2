// ferry-compile: serves the requests of compiler/protocol/protocol.h on the socket that is its standard input.
// It is a process apart because LLVM aborts on what it does not expect, and clashes with an application's own copy.
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <list>
#include <memory>
#include <thread>

#include "compiler/helper/pipeline.h"
#include "compiler/protocol/encoding.h"
#include "devicelib/library.h"
#include "frontend/image/image.h"

namespace ferry::compiler {
namespace {

constexpr int kSocket = STDIN_FILENO;
// An idle helper holds memory.
constexpr int kIdleMilliseconds = 20'000;
constexpr size_t kKeptPtxBytes = size_t{64} << 20;
constexpr rlim_t kStackBytes = rlim_t{100} << 20;

std::string fetchImage(const Request& request) {
  sendFrame(kSocket, encode(Reply{.kind = Reply::Kind::NeedsImage}));
  std::optional<std::string> image = receiveFrame(kSocket);
  if (!image) _exit(0);
  // The result would enter the cache under the key of the old contents.
  if (Digest::of(*image) != request.job.image)
    fail(Failure::System, "{} changed while it was in use", request.imageName);
  return *std::move(image);
}

std::unique_ptr<const frontend::Module> parse(std::string image, const Request& request, bool allowUndefined = false) {
  frontend::ParseOptions options{.name = request.imageName,
                                 .systemCalls = devicelib::systemCalls(),
                                 .deviceRuntime = devicelib::deviceRuntime(),
                                 .allowUndefined = allowUndefined};
  return std::make_unique<frontend::Module>(
      frontend::image::extractPtx(std::move(image), request.job.computeCapability), options);
}

LinkInput linkInputOf(std::string image, const Request& request) {
  const auto module = parse(std::move(image), request, true);
  return {std::string(module->text()), module->exportedNames(), module->undefinedNames()};
}

std::vector<LinkInput> membersOf(const std::string& archive, const Request& request) {
  std::vector<LinkInput> members;
  for (std::string_view image : frontend::image::findImages(archive)) {
    try {
      members.push_back(linkInputOf(std::string(image), request));
    } catch (const Error& error) {
      if (error.failure() != Failure::NoPtx) throw;
    }
  }
  return members;
}

// The modules that were used last, so that each kernel of one does not parse it again.
class ParsedModules {
 public:
  // The reference lasts until the next call.
  const frontend::Module& get(const Request& request) {
    auto found = std::ranges::find(modules_, request.job.image, &Entry::image);
    if (found != modules_.end()) {
      modules_.splice(modules_.begin(), modules_, found);
    } else {
      modules_.push_front({request.job.image, parse(fetchImage(request), request)});
      bytes_ += modules_.front().module->text().size();
      for (; bytes_ > kKeptPtxBytes && modules_.size() > 1; modules_.pop_back()) {
        bytes_ -= modules_.back().module->text().size();
      }
    }
    return *modules_.front().module;
  }

 private:
  struct Entry {
    Digest image;
    std::unique_ptr<const frontend::Module> module;
  };

  std::list<Entry> modules_;
  size_t bytes_ = 0;
};

void sendLayout(const abi::KernelLayout& layout) {
  sendFrame(kSocket, encode(Reply{Reply::Kind::HasLayout, encode(layout)}));
}

std::string resultOf(const Request& request, ParsedModules& modules) {
  const Job& job = request.job;
  switch (job.action) {
    case Action::Load: return encode(modules.get(request).facts());
    case Action::PrepareLink: return encode(linkInputOf(fetchImage(request), request));
    case Action::ReadArchive: return encode(membersOf(fetchImage(request), request));
    case Action::Check: checkKernel(modules.get(request), job); return "";
    case Action::Compile: return encode(compileKernel(modules.get(request), request, sendLayout));
    case Action::Export: return exportKernels(modules.get(request), request);
  }
  encoding::failToDecode();
}

Reply answer(std::string_view request, ParsedModules& modules) try {
  return {.payload = resultOf(decode<Request>(request), modules)};
} catch (const Error& error) {
  return {Reply::Kind::Failed, error.what(), error.failure()};
} catch (const std::bad_alloc&) {
  return {Reply::Kind::Failed, "Ferry's compiler ran out of memory", Failure::OutOfMemory};
} catch (const std::exception& error) {
  return {Reply::Kind::Failed, format("a fault in Ferry's compiler: {}", error.what()), Failure::Internal};
}

// Even in the middle of a long job. (PR_SET_PDEATHSIG would fire when the *thread* that started the helper ends.)
void exitWithClient() {
  pollfd hangUp{.fd = kSocket, .events = POLLRDHUP};
  TEMP_FAILURE_RETRY(poll(&hangUp, 1, -1));
  _exit(0);
}

// LLVM and the validator recurse as deeply as a kernel's control flow nests.
void enlargeStack() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::clamp(kStackBytes, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

[[noreturn]] void serve() {
  std::thread(exitWithClient).detach();
  enlargeStack();
  ParsedModules modules;
  while (awaitFrame(kSocket, kIdleMilliseconds)) {
    std::optional<std::string> request = receiveFrame(kSocket);
    if (!request || !sendFrame(kSocket, encode(answer(*request, modules)))) break;
  }
  _exit(0);
}

}  // namespace
}  // namespace ferry::compiler

int main() {
  struct stat input = {};
  if (fstat(ferry::compiler::kSocket, &input) == 0 && S_ISSOCK(input.st_mode)) ferry::compiler::serve();
  std::fputs("ferry-compile is a part of Ferry, which starts it. To compile a file, use `ferry compile`.\n", stderr);
  return 2;
}
