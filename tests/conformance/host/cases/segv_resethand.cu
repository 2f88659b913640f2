// A one-shot (SA_RESETHAND) crash handler runs once, and then the fault ends the process.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
static int calls;
int main() {
  if (pid_t child = fork()) {
    int status;
    waitpid(child, &status, 0);
    bool good = WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
    puts(good ? "ended by SIGSEGV" : "the handler ran 100000 times; the process would never have ended");
    return !good;
  }
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int number) {
    if (++calls == 100000) _exit(1);
    raise(number);
  };  // Log, and raise again.
  sigaction(SIGSEGV, &action, nullptr);
  cudaFree(0);
  *(volatile int*)16 = 0;  // The host's own bug.
}
