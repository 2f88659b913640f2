#include "compiler/cache.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/bytes.h"
#include "support/descriptor.h"
#include "support/format.h"
#include "support/numbers.h"
#include "support/settings.h"

namespace ferry::compiler {
namespace {

namespace fs = std::filesystem;

// What a file system spends on the smallest file. Sizes are counted in these.
constexpr uint64_t kBlockBytes = 4096;

struct EntryFile {
  std::string path;
  uint64_t bytes;
  std::pair<time_t, long> used;
};

// Entries, and the temporary files of writers that are at work or were killed: all start with a digest.
std::vector<EntryFile> listEntries(const std::string& folder) {
  std::vector<EntryFile> entries;
  size_t digits = Digest{}.hex().size();
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    struct stat status = {};
    if (std::strspn(file->path().filename().c_str(), "0123456789abcdef") != digits) continue;
    if (lstat(file->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    entries.push_back({file->path(),
                       alignUp<uint64_t>(std::max<off_t>(status.st_size, 1), kBlockBytes),
                       {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
  }
  return entries;
}

Cache::Usage addUp(const std::vector<EntryFile>& entries) {
  Cache::Usage usage{.entries = entries.size()};
  for (const EntryFile& entry : entries) usage.bytes += entry.bytes;
  return usage;
}

void makePrivateFolder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno != ENOENT || !folder.has_relative_path()) return;
  makePrivateFolder(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
}

// A write past `ulimit -f` raises SIGXFSZ, which would end the application.
bool withinFileSizeLimit(uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

bool writeWhole(const Descriptor& file, std::string_view bytes) {
  return TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size())) == static_cast<ssize_t>(bytes.size());
}

}  // namespace

Cache::Cache(const std::string& folder, uint64_t limitBytes) : limitBytes_(limitBytes) {
  std::error_code ignored;
  if (!folder.empty()) folder_ = fs::absolute(fs::path(folder) / "entries", ignored);
}

const Cache& Cache::standard() {
  static const Cache& instance = *new Cache(settings().cacheDir, settings().cacheBytes);
  return instance;
}

std::string Cache::seal(Digest key, std::string_view payload) {
  std::string file(bytesOf(Digest::of(payload, key.low)));
  return file += payload;
}

std::optional<std::string_view> Cache::unseal(Digest key, std::string_view file) {
  auto checksum = valueAt<Digest>(file);
  if (!checksum) return std::nullopt;
  file.remove_prefix(sizeof(Digest));
  if (*checksum != Digest::of(file, key.low)) return std::nullopt;
  return file;
}

bool Cache::mayHave(Digest key) const { return !folder_.empty() && access(entryPath(key).c_str(), R_OK) == 0; }

std::optional<std::string> Cache::find(Digest key) const {
  if (folder_.empty()) return std::nullopt;
  Descriptor file(open(entryPath(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0 || static_cast<uint64_t>(status.st_size) > limitBytes_)
    return std::nullopt;
  // An entry is code that this process will run, so another user's is not trusted.
  if (status.st_uid != geteuid() && status.st_uid != 0) return std::nullopt;

  std::string bytes(status.st_size, '\0');
  if (TEMP_FAILURE_RETRY(read(file.get(), bytes.data(), bytes.size())) != status.st_size) return std::nullopt;
  auto payload = unseal(key, bytes);
  if (!payload) return std::nullopt;
  futimens(file.get(), nullptr);  // Eviction goes by this time.
  return std::string(*payload);
}

void Cache::store(Digest key, std::string_view payload) const {
  std::string bytes = seal(key, payload);
  if (folder_.empty() || bytes.size() > limitBytes_ || !withinFileSizeLimit(bytes.size())) return;

  makePrivateFolder(folder_);
  std::string path = entryPath(key), temporary = path + ".XXXXXX";
  Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  // Counted first, so that what a killed writer leaves is counted too.
  uint64_t used = file ? addToLedger(bytes.size()) : 0;
  if (!file || !writeWhole(file, bytes) || rename(temporary.c_str(), path.c_str()) != 0) {
    log(LogLevel::Info, format("cannot write to the cache in {}: {}", folder_, std::strerror(errno)));
    if (file) unlink(temporary.c_str());
    return;
  }
  // Well below the limit, so that the folder is not listed again at the next store.
  if (used > limitBytes_) shrinkTo(limitBytes_ / 4 * 3);
}

// The ledger is a lock-free counter that all processes share: a file to which each appends a byte for every block that
// it stores. Appends are atomic, so its length bounds the cache's size, and the folder is listed only past the limit.
uint64_t Cache::addToLedger(uint64_t bytes) const {
  Descriptor ledger(
      open(ledgerPath().c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR));
  uint64_t blocks = divideRoundingUp(bytes, kBlockBytes);
  off_t length = ledger ? lseek(ledger.get(), 0, SEEK_END) : -1;
  bool counted = length >= 0 && withinFileSizeLimit(length + blocks) && writeWhole(ledger, std::string(blocks, '\0'));
  return counted ? (length + blocks) * kBlockBytes : usage().bytes + bytes;
}

bool Cache::writable() const {
  makePrivateFolder(folder_);
  return limitBytes_ > 0 && access(folder_.c_str(), W_OK) == 0;
}

Cache::Usage Cache::usage() const { return addUp(listEntries(folder_)); }

Cache::Usage Cache::shrinkTo(uint64_t bytes) const {
  if (folder_.empty()) return {};
  std::vector<EntryFile> entries = listEntries(folder_);
  std::ranges::sort(entries, {}, &EntryFile::used);
  Usage left = addUp(entries);
  for (const EntryFile& entry : entries) {
    if (left.bytes <= bytes) break;
    if (unlink(entry.path.c_str()) != 0 && errno != ENOENT) continue;
    left = {left.entries - 1, left.bytes - entry.bytes};
  }
  uint64_t blocks = left.bytes / kBlockBytes;
  if (withinFileSizeLimit(blocks)) std::ignore = truncate(ledgerPath().c_str(), static_cast<off_t>(blocks));
  return left;
}

}  // namespace ferry::compiler
