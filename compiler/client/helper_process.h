#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "compiler/protocol/protocol.h"
#include "support/descriptor.h"

namespace ferry::compiler {

// The helper's ELF build id, which changes with any of its code and with devicelib. No helper is started for it.
const std::string& buildFingerprint();

// One running ferry-compile. It serves one thread at a time.
class HelperProcess {
 public:
  HelperProcess();
  ~HelperProcess();

  // Gives nothing if the helper has ended.
  std::optional<Reply> exchange(const Request& request, std::string_view image, const LayoutHandler& onLayout);

  struct End {
    bool crashed;             // Otherwise it was killed from outside, as when memory runs out, or could not start.
    std::string description;  // Its exit status or signal, and what it last printed.
  };
  // For after `exchange` has given nothing.
  End describeEnd();

  // For the child of a fork: lets go of the helper, which stays its parent's.
  void disown();

 private:
  bool ownsDescriptors() const;
  std::string takeOutput();

  Descriptor socket_;
  ino_t socketInode_ = 0;
  // A file in memory. It starts with the helper's wait status, which ferry-supervise writes; then comes its output.
  Descriptor output_;
  off_t outputTaken_ = sizeof(int);
};

}  // namespace ferry::compiler
