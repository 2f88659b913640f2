#include <unistd.h>

#include <cstring>

#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/output.h"
#include "support/settings.h"

namespace ferry::cli {

int runProgram(const std::vector<std::string>& command) {
  // The exit statuses that POSIX gives a shell for these.
  constexpr int kExitCannotRun = 126, kExitNotFound = 127;

  const std::string& program = command.front();
  prepareEnvironment();
  // Each process adds to the trace, so it is emptied here, once.
  if (const std::string& trace = settings().traceFile; !trace.empty()) std::ignore = truncate(trace.c_str(), 0);
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  // The program takes this process's place, so its signals and its status need no passing on.
  execvp(arguments[0], arguments.data());

  int error = errno;
  bool isHere = error == ENOENT && program.find('/') == program.npos && access(program.c_str(), X_OK) == 0;
  complain(format("cannot run {}: {}{}", program, std::strerror(error),
                  isHere ? format("; did you mean ./{}?", program) : ""));
  return error == ENOENT ? kExitNotFound : kExitCannotRun;
}

}  // namespace ferry::cli
