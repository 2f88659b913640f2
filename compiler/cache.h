// The disk cache: one file to an entry, shared by any number of processes without a lock.
// No fault of the disk or of an entry is an error: the entry is not found, or is not kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/protocol/digest.h"

namespace ferry::compiler {

class Cache {
 public:
  struct Usage {
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  // With no folder, or a limit of 0, it keeps nothing.
  Cache(const std::string& folder, uint64_t limitBytes);
  // The one that the settings name.
  static const Cache& standard();

  std::optional<std::string> find(Digest key) const;
  bool mayHave(Digest key) const;  // Does not read the entry, so that may yet prove damaged.
  void store(Digest key, std::string_view payload) const;

  bool writable() const;
  Usage usage() const;
  // Removes the entries that were used least recently until `bytes` or fewer remain, and returns what does.
  // It touches no file that is not the cache's own.
  Usage shrinkTo(uint64_t bytes) const;

  // An entry's file, and the payload of such a file if it is sound.
  static std::string seal(Digest key, std::string_view payload);
  static std::optional<std::string_view> unseal(Digest key, std::string_view file);

 private:
  std::string entryPath(Digest key) const { return folder_ + "/" + key.hex(); }
  std::string ledgerPath() const { return folder_ + "/ledger"; }
  uint64_t addToLedger(uint64_t bytes) const;

  std::string folder_;
  uint64_t limitBytes_;
};

}  // namespace ferry::compiler
