// ferry-supervise PROGRAM: runs ferry-compile, and reports how it ended. The client cannot find that out itself, since
// the compiler must not be the application's child. It holds the client's socket open until the report is written.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("ferry-supervise is a part of Ferry, which starts it.\n", stderr);
    return 2;
  }
  pid_t child = 0;
  int status = 0;
  if (int error = posix_spawn(&child, words[1], nullptr, nullptr, words + 1, environ)) {
    std::fprintf(stderr, "cannot start %s: %s\n", words[1], std::strerror(error));
  } else {
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  }
  // The client leaves room for this at the start of the file that takes the compiler's output.
  return pwrite(STDERR_FILENO, &status, sizeof status, 0) != sizeof status;
}
