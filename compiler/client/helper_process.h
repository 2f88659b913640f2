#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "compiler/client/descriptor.h"
#include "compiler/protocol/protocol.h"

namespace ferry::compiler {

// The helper's ELF build id, which changes with any of its code and with devicelib. No helper is started for it.
const std::string& buildFingerprint();

// One running ferry-compile. It serves one thread at a time.
class HelperProcess {
 public:
  HelperProcess();
  ~HelperProcess();

  // Gives nothing if the helper has ended.
  std::optional<Reply> exchange(const Request& request, std::string_view image);

  // Its exit status or signal, and what it last printed.
  std::string describeEnd();

  // For the child of a fork: lets go of the helper, which stays its parent's.
  void disown();

 private:
  bool ownsDescriptors() const;
  std::optional<int> stop();
  std::string takeOutput();

  pid_t pid_ = 0;
  Descriptor socket_;
  ino_t socketInode_ = 0;
  Descriptor output_;  // A file in memory that gets the helper's standard output and error.
  off_t outputTaken_ = 0;
};

}  // namespace ferry::compiler
