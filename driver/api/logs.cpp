// The log of failed calls.
#include <bit>
#include <utility>

#include "driver/api/api.h"
#include "driver/core/error_log.h"
#include "support/files.h"

namespace ferry::driver {
namespace {

ErrorLog::Excerpt unreadLog(const CUlogIterator* position, size_t room, unsigned flags) {
  requireFlags(flags, 0);
  auto excerpt = errorLog().since(position ? *position : 0, room);
  require(excerpt.has_value(), "the buffer is too small for the newest message");
  return *std::move(excerpt);
}

}  // namespace

void api::logsRegisterCallback(CUlogsCallback function, void* data, CUlogsCallbackHandle* handle) {
  require(function, "the callback is null");
  setIfWanted(handle, std::bit_cast<CUlogsCallbackHandle>(errorLog().listen(function, data)));
}

void api::logsUnregisterCallback(CUlogsCallbackHandle handle) {
  require(errorLog().stopListening(std::bit_cast<uint64_t>(handle)), "the callback is not registered");
}

void api::logsCurrent(CUlogIterator* position, unsigned flags) {
  requireFlags(flags, 0);
  required(position) = errorLog().end();
}

void api::logsDumpToFile(CUlogIterator* position, const char* path, unsigned flags) {
  require(path, "the path is null");
  auto [text, end] = unreadLog(position, SIZE_MAX, flags);
  try {
    writeFile(path, text);
  } catch (const Error& error) {
    refuse(CUDA_ERROR_INVALID_VALUE, error.what());
  }
  setIfWanted(position, end);
}

void api::logsDumpToMemory(CUlogIterator* position, char* buffer, size_t* size, unsigned flags) {
  size_t capacity = std::exchange(required(size), 0);
  require(buffer && capacity, "the buffer is null or empty");
  auto [text, end] = unreadLog(position, capacity - 1, flags);
  *size = text.copy(buffer, text.size());
  buffer[*size] = '\0';
  setIfWanted(position, end);
}

}  // namespace ferry::driver
