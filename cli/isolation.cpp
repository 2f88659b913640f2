#include "cli/isolation.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "compiler/protocol/encoding.h"
#include "compiler/protocol/protocol.h"

namespace ferry::cli {
namespace {

// A child sends one with the device's name, and then one for each step.
struct Message {
  std::string text;    // Empty for a step that went well.
  bool fatal = false;  // The context may be unusable, so the child has left.
};

[[noreturn]] void runAsChild(int socket, const IsolatedSteps& steps, size_t first) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  auto send = [&](const Message& message) {
    std::fflush(stdout);  // What a kernel printed.
    compiler::sendFrame(socket, compiler::encode(message));
  };
  try {
    Session session;
    send({session.deviceName()});
    for (size_t index = first; index < steps.count; ++index) send({steps.run(session, index)});
  } catch (const std::exception& error) {
    send({error.what(), true});
  }
  _exit(0);
}

class Child {
 public:
  Child(const IsolatedSteps& steps, size_t first) : timeout_(steps.timeout) {
    int ends[2];
    std::fflush(stdout);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (pid_ = fork()) < 0) {
      fail(Failure::System, "cannot start a process: {}", std::strerror(errno));
    }
    if (pid_ == 0) runAsChild(ends[1], steps, first);
    close(ends[1]);
    socket_ = ends[0];
  }
  Child(const Child&) = delete;
  ~Child() {
    if (pid_) stop();
    close(socket_);
  }

  Message next() {
    if (timeout_ && !compiler::awaitFrame(socket_, static_cast<int>(timeout_->count() * 1000)))
      return {format("no result in {} s", timeout_->count()), true};
    if (auto frame = compiler::receiveFrame(socket_)) return compiler::decode<Message>(*frame);
    int status = stop();
    return {format("crashed ({})", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited"), true};
  }

 private:
  int stop() {
    int status = 0;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

  const std::optional<std::chrono::seconds> timeout_;
  pid_t pid_ = 0;
  int socket_ = -1;
};

}  // namespace

std::string runIsolated(const IsolatedSteps& steps) {
  std::string device;
  for (size_t next = 0; next < steps.count;) {
    Child child(steps, next);
    Message message = child.next();
    if (message.fatal && device.empty()) fail(Failure::NoDevice, "the device cannot start: {}", message.text);
    if (message.fatal) {
      while (next < steps.count) steps.report(next++, "not run, since the device was lost: " + message.text);
      break;
    }
    device = message.text;
    while (!message.fatal && next < steps.count) {
      message = child.next();
      steps.report(next++, message.text);
    }
  }
  return device;
}

}  // namespace ferry::cli
