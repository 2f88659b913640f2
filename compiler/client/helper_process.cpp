#include "compiler/client/helper_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "compiler/protocol/encoding.h"
#include "support/elf_file.h"
#include "support/files.h"
#include "support/log.h"
#include "support/mapped_file.h"
#include "support/spawn.h"

namespace ferry::compiler {
namespace {

constexpr off_t kMaxOutputBytes = 16384;

std::string helperPath() { return installedPath("libexec/ferry/ferry-compile"); }

[[noreturn]] void failToFindHelper(std::string_view reason) {
  fail(Failure::CompilerMissing, "Ferry's compiler is missing or damaged ({}); reinstall Ferry", reason);
}

std::string readBuildId() {
  try {
    MappedFile file(helperPath());
    // A script in the helper's place, such as one that starts it under a debugger, has no id but its text.
    std::string_view id = ElfFile::matches(file.bytes()) ? ElfFile(file.bytes()).section(".note.gnu.build-id") : "";
    return Digest::of(id.empty() ? file.bytes() : id).hex();
  } catch (const Error& error) {
    failToFindHelper(error.what());
  }
}

// Moves a descriptor above 2. An application may have closed its standard streams, and still write to them.
Descriptor aboveStandardStreams(Descriptor made) {
  Descriptor moved(made ? fcntl(made.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
  if (!moved) fail(Failure::System, "cannot connect to Ferry's compiler: {}", std::strerror(errno));
  return moved;
}

// The application's libraries and preloads are not the helper's.
std::vector<char*> helperEnvironment() {
  std::vector<char*> variables;
  for (char** variable = environ; variable && *variable; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

void spawnHelper(const Descriptor& socket, const Descriptor& output) {
  const std::string supervisor = installedPath("libexec/ferry/ferry-supervise"), helper = helperPath();
  for (const std::string& path : {supervisor, helper}) {
    if (access(path.c_str(), X_OK) != 0) failToFindHelper(format("cannot start {}: {}", path, std::strerror(errno)));
  }
  const std::vector<char*> environment = helperEnvironment();
  if (int error = spawnHidden({{supervisor, helper}, {socket.get(), output.get(), output.get()}, environment.data()}))
    fail(Failure::System, "cannot start Ferry's compiler: {}", std::strerror(error));
}

bool isCrash(int status) {
  if (!WIFSIGNALED(status)) return status != 0;
  return !std::ranges::count(std::array{SIGKILL, SIGTERM, SIGHUP, SIGINT}, WTERMSIG(status));
}

ino_t inodeOf(const Descriptor& descriptor) {
  struct stat status = {};
  return fstat(descriptor.get(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

const std::string& buildFingerprint() {
  static const std::string& fingerprint = *new std::string(readBuildId());
  return fingerprint;
}

HelperProcess::HelperProcess() {
  // Its results would enter the cache under the old build's keys.
  if (readBuildId() != buildFingerprint()) {
    fail(Failure::CompilerFailed, "Ferry was updated while this program ran; start the program again");
  }
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  Descriptor ours(ends[0]), theirs(ends[1]);
  socket_ = aboveStandardStreams(std::move(ours));
  socketInode_ = inodeOf(socket_);
  output_ = aboveStandardStreams(Descriptor(memfd_create("ferry-compile output", MFD_CLOEXEC)));
  lseek(output_.get(), outputTaken_, SEEK_SET);
  spawnHelper(theirs, output_);
}

HelperProcess::~HelperProcess() {
  // The helper ends at once when its socket does, even if a forked child has a copy of the descriptor.
  if (ownsDescriptors()) shutdown(socket_.get(), SHUT_RDWR);
  disown();
}

std::optional<Reply> HelperProcess::exchange(const Request& request, std::string_view image,
                                             const LayoutHandler& onLayout) {
  auto receive = [&] {
    auto answer = receiveFrame(socket_.get());
    return answer ? std::optional(decode<Reply>(*answer)) : std::nullopt;
  };
  auto ask = [&](std::string_view question) { return sendFrame(socket_.get(), question) ? receive() : std::nullopt; };
  if (!ownsDescriptors()) return std::nullopt;
  std::optional<Reply> reply = ask(encode(request));
  if (reply && reply->kind == Reply::Kind::NeedsImage) reply = ask(image);
  if (reply && reply->kind == Reply::Kind::HasLayout) {
    onLayout(reply->payload);
    reply = ownsDescriptors() ? receive() : std::nullopt;
  }
  if (std::string output = reply ? takeOutput() : ""; !output.empty()) log(LogLevel::Warning, output);
  return reply;
}

HelperProcess::End HelperProcess::describeEnd() {
  int status = 0;  // Stays so if the supervisor was killed too.
  if (ownsDescriptors()) std::ignore = pread(output_.get(), &status, sizeof status, 0);
  std::string end = !status ? "ended"
                    : WIFSIGNALED(status)
                        ? format("was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                        : format("ended with status {}", WEXITSTATUS(status));
  std::string output = takeOutput();
  return {isCrash(status), output.empty() ? end : format("{}:\n{}", end, output)};
}

void HelperProcess::disown() {
  if (!ownsDescriptors()) {
    socket_.release();
    output_.release();
  }
  socket_ = Descriptor();
  output_ = Descriptor();
}

// Some applications close every descriptor. Ours may then have been reused for their files, so the inode is checked.
bool HelperProcess::ownsDescriptors() const { return socket_ && inodeOf(socket_) == socketInode_; }

std::string HelperProcess::takeOutput() {
  struct stat status = {};
  if (!ownsDescriptors() || fstat(output_.get(), &status) != 0 || status.st_size <= outputTaken_) return "";
  std::string text(std::min(status.st_size - outputTaken_, kMaxOutputBytes), '\0');
  text.resize(std::max<ssize_t>(pread(output_.get(), text.data(), text.size(), outputTaken_), 0));
  outputTaken_ = status.st_size;
  while (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace ferry::compiler
