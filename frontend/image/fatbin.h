// nvcc's container: one module, built for several architectures. Failures are Failure::InvalidImage.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/fatbin.h"

namespace ferry::frontend::image {

// The most PTX in one module, after decompression. PyTorch's largest module has 33 MB.
inline constexpr uint64_t kMaxPtxBytes = uint64_t{256} << 20;

class Fatbin {
 public:
  static bool matches(std::string_view bytes);

  // `bytes` may go on after the fatbin's end.
  explicit Fatbin(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  // In rising order. `kind` is one of abi::FatbinEntry's.
  std::vector<uint32_t> architectures(uint16_t kind) const;
  std::string contents(uint16_t kind, uint32_t architecture) const;
  // Whether it holds only cubins, and they hold no code.
  bool isEmpty() const;

 private:
  struct Entry {
    abi::FatbinEntry header;
    std::string_view payload;

    std::string contents() const;
  };

  std::string_view bytes_;
  std::vector<Entry> entries_;
};

}  // namespace ferry::frontend::image
