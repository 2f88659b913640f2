#include "compiler/client/helper_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <vector>

#include "compiler/protocol/encoding.h"
#include "support/elf_file.h"
#include "support/files.h"
#include "support/log.h"
#include "support/mapped_file.h"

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
  if (!moved) fail(Failure::CompilerFailed, "cannot connect to Ferry's compiler: {}", std::strerror(errno));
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

pid_t spawnHelper(const Descriptor& socket, const Descriptor& output) {
  std::string path = helperPath();
  std::vector<char*> environment = helperEnvironment();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  // In a group of its own, a Ctrl-C that the application survives does not reach it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t pid = 0;
  char* arguments[] = {path.data(), nullptr};
  int error = posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments, environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (!error) return pid;
  std::string reason = format("cannot start {}: {}", path, std::strerror(error));
  if (error == EAGAIN || error == ENOMEM) throw Error(Failure::CompilerFailed, reason);
  failToFindHelper(reason);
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
  pid_ = spawnHelper(aboveStandardStreams(std::move(theirs)), output_);
  log(LogLevel::Debug, format("started ferry-compile as process {}", pid_));
}

HelperProcess::~HelperProcess() {
  stop();
  disown();
}

std::optional<Reply> HelperProcess::exchange(const Request& request, std::string_view image) {
  auto ask = [&](std::string_view question) -> std::optional<Reply> {
    if (!sendFrame(socket_.get(), question)) return std::nullopt;
    auto answer = receiveFrame(socket_.get());
    return answer ? std::optional(decode<Reply>(*answer)) : std::nullopt;
  };
  if (!ownsDescriptors()) return std::nullopt;
  std::optional<Reply> reply = ask(encode(request));
  if (reply && reply->kind == Reply::Kind::NeedsImage) reply = ask(image);
  if (std::string output = reply ? takeOutput() : ""; !output.empty()) log(LogLevel::Warning, output);
  return reply;
}

std::string HelperProcess::describeEnd() {
  std::optional<int> status = stop();
  std::string end = !status ? "ended"
                    : WIFSIGNALED(*status)
                        ? format("was ended by signal {} ({})", WTERMSIG(*status), strsignal(WTERMSIG(*status)))
                        : format("ended with status {}", WEXITSTATUS(*status));
  std::string output = takeOutput();
  return output.empty() ? end : format("{}:\n{}", end, output);
}

void HelperProcess::disown() {
  if (!ownsDescriptors()) {
    socket_.release();
    output_.release();
  }
  socket_ = Descriptor();
  output_ = Descriptor();
  pid_ = 0;
}

// Some applications close every descriptor. Ours may then have been reused for their files, so the inode is checked.
bool HelperProcess::ownsDescriptors() const { return socket_ && inodeOf(socket_) == socketInode_; }

// Gives no exit status if the application has reaped the helper, or ignores SIGCHLD.
std::optional<int> HelperProcess::stop() {
  if (!pid_) return std::nullopt;
  // The helper ends at once when its socket does. No signal is sent: the id may be another process's by now.
  bool connected = ownsDescriptors() && shutdown(socket_.get(), SHUT_RDWR) == 0;
  int status = 0;
  pid_t pid = std::exchange(pid_, 0);
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, connected ? 0 : WNOHANG)) != pid) return std::nullopt;
  return status;
}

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
