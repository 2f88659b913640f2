#include "virtual_gpu/xe/device/kernel_names.h"

#include <cstring>
#include <map>
#include <mutex>

#include "support/error.h"
#include "support/mapped_file.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

struct DriverImage {
  std::string path;
  std::mutex mutex;
  std::map<size_t, bool> holds;  // By the hash of some code.
};

DriverImage& driverImage() {
  static DriverImage& only = *new DriverImage;
  return only;
}

bool fileHolds(const std::string& path, const std::string& code) {
  try {
    const ferry::MappedFile file(path);
    return memmem(file.bytes().data(), file.bytes().size(), code.data(), code.size()) != nullptr;
  } catch (const ferry::Error& error) {
    fault("{}", error.what());
  }
}

}  // namespace

void setDriverImage(std::string path) { driverImage().path = std::move(path); }

std::optional<std::string> nameOfProgramsKernel(const std::string& code) {
  DriverImage& image = driverImage();
  const size_t hash = std::hash<std::string>()(code);
  std::scoped_lock lock(image.mutex);
  if (!image.holds.contains(hash)) image.holds[hash] = !image.path.empty() && fileHolds(image.path, code);
  return image.holds[hash] ? std::nullopt : std::optional(format("kernel_{:08x}", static_cast<uint32_t>(hash)));
}

}  // namespace xe
