// What the GPU can reach. Device memory has an address at which the host has no access, and its bytes lie elsewhere.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "support/descriptor.h"

namespace rdna {

enum class Access : uint8_t { None, Read, Write };  // Each includes those before it.

// A mapping of the host's. The constructor throws std::bad_alloc.
class Pages {
 public:
  enum class Kind : uint8_t { Inaccessible, Private, Shareable };

  Pages(uint64_t bytes, Kind kind, uint64_t hint = 0);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return data_; }
  uint64_t address() const { return reinterpret_cast<uint64_t>(data_); }
  uint64_t size() const { return size_; }

  // The file behind them, for another process to map. They move to one at the first call.
  int file();
  // Puts another process's pages in their place.
  void adopt(int file);

 private:
  std::byte* data_;
  uint64_t size_;
  std::once_flag hasFile_;
  ferry::Descriptor file_;
};

// A range of device addresses, with the host memory behind it.
struct HiddenPages {
  explicit HiddenPages(uint64_t bytes, uint64_t hint = 0);

  Pages addresses;
  Pages contents;
};

struct Region {
  enum class Kind : uint8_t {
    Device,
    Host,
    Mapped,   // Part of a reservation.
    Locked,   // The application's own memory, until it is unlocked.
    Managed,  // The application's own memory, until it is unmapped.
  };

  Kind kind = Kind::Device;
  Access access = Access::None;
  uint64_t start = 0;
  uint64_t size = 0;
  std::byte* contents = nullptr;
  std::shared_ptr<void> owner;  // Keeps `contents` mapped for a kernel that outlives the allocation.
  bool fineGrained = false;     // Host memory that is coherent while a kernel runs, so that atomics go over PCIe.

  uint64_t end() const { return start + size; }
  bool holds(uint64_t address, uint64_t bytes) const { return address - start < size && bytes <= end() - address; }
  std::byte* at(uint64_t address) const { return contents + (address - start); }
};

class AddressSpace {
 public:
  // Whole pages of Device or Host memory, followed by one that belongs to no allocation. Throws std::bad_alloc.
  Region allocate(Region::Kind kind, uint64_t bytes, bool fineGrained = false);
  // False if the region overlaps another, or is the application's and is not mapped.
  bool add(Region region);
  bool remove(Region::Kind kind, uint64_t start);
  // Both take a range that mapped regions cover exactly, and return false for any other.
  bool protect(uint64_t start, uint64_t bytes, Access access);
  bool unmap(uint64_t start, uint64_t bytes);
  // For the whole of each Managed region that the range touches.
  void setGrain(uint64_t start, uint64_t bytes, bool fine);

  // The region that holds the range. Adjacent mappings of one reservation count as one.
  std::optional<Region> find(uint64_t address, uint64_t bytes) const;
  // Changes whenever an earlier answer of `find` may have become false.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

  // A share of the device's memory, which is given back when the last copy is destroyed. Throws std::bad_alloc.
  std::shared_ptr<void> charge(uint64_t bytes, std::shared_ptr<void> owner);
  uint64_t availableDeviceBytes() const;

 private:
  using Regions = std::map<uint64_t, Region>;
  std::optional<std::pair<Regions::iterator, Regions::iterator>> mappings(uint64_t start, uint64_t bytes);

  mutable std::mutex mutex_;
  Regions regions_;
  std::vector<Region> borrowed_;  // Locked and Managed regions, which may overlap.
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<uint64_t> deviceBytes_ = 0;
};

AddressSpace& addressSpace();

// One thread's cache of the address space.
class MemoryView {
 public:
  // Throws a Fault unless the GPU may make this access.
  std::byte* translate(uint64_t address, uint64_t bytes, Access access) {
    return reach(address, bytes, access).at(address);
  }
  const Region& reach(uint64_t address, uint64_t bytes, Access access);

 private:
  std::array<Region, 8> recent_;
  unsigned oldest_ = 0;
  uint64_t generation_ = 0;
};

}  // namespace rdna
