// Starts Ferry's helper programs out of the application's sight: it gets no SIGCHLD, and its wait() finds no child.
#pragma once

#include <string>
#include <vector>

namespace ferry {

struct Spawn {
  std::vector<std::string> command;  // A path, and its arguments.
  std::vector<int> descriptors;      // Become its 0, 1, 2 and so on; -1 gives /dev/null. It inherits no other.
  char* const* environment;
  // Otherwise it is left an orphan, which init adopts. So does an application that is a subreaper, or process 1.
  bool awaitExit = false;
};

// The helper has default signal handling, and a process group of its own, so a Ctrl-C that the application survives
// does not reach it. Returns 0, or errno's value if it could not be started.
int spawnHidden(const Spawn& spawn);

}  // namespace ferry
