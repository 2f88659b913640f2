// Writes the section of abi/cubin_sources.h.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace ferry::redirect {

// A growing string, without the C++ library. It reads as empty once memory has run out.
class Bytes {
 public:
  Bytes() = default;
  Bytes(const Bytes&) = delete;
  ~Bytes() {
    if (stream_) std::fclose(stream_);
    std::free(start_);
  }

  void add(std::string_view bytes) {
    if (stream_) std::fwrite(bytes.data(), 1, bytes.size(), stream_);
  }
  std::string_view view() {
    const bool isWhole = stream_ && std::fflush(stream_) == 0 && !std::ferror(stream_);
    return isWhole ? std::string_view(start_, size_) : "";
  }

 private:
  char* start_ = nullptr;
  size_t size_ = 0;
  FILE* stream_ = open_memstream(&start_, &size_);
};

bool isCubin(std::string_view bytes);
bool isPtx(std::string_view bytes);

void addSource(Bytes& sources, std::string_view source);

// Adds to `output`, which is empty, the cubin with a section that holds `sources`.
void addCubinWithSources(Bytes& output, std::string_view cubin, std::string_view sources);

}  // namespace ferry::redirect
