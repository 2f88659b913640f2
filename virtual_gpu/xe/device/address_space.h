// The GPU's page tables, and access to memory through them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <shared_mutex>

namespace xe {

enum class Access : uint8_t { Read, Write };

struct Binding {
  uint64_t start = 0, bytes = 0;
  std::shared_ptr<std::byte> host;  // Keeps a buffer object mapped. It owns nothing of the application's memory.
  bool readOnly = false;

  bool holds(uint64_t address, uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
};

// The driver's virtual machines share one, since it gives them all the same addresses.
class AddressSpace {
 public:
  static AddressSpace& instance();

  // Replaces whatever was there.
  void bind(const Binding& binding);
  void unbind(uint64_t start, uint64_t bytes);

  // Throws a Fault if nothing is bound there.
  Binding find(uint64_t address) const;
  // Changes whenever something is unbound.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

 private:
  void splitAt(uint64_t address);
  void erase(uint64_t start, uint64_t bytes);

  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Binding> bindings_;
  std::atomic<uint64_t> generation_ = 0;
};

// One host thread's access to the GPU's memory, with a TLB.
class MemoryView {
 public:
  // The bytes lie in one binding, as those of an aligned access do.
  std::byte* translate(uint64_t address, uint64_t bytes, Access access) {
    address &= kAddressMask;
    if (generation_ != space_.generation() || !recent_[0].holds(address, bytes)) refill(address, bytes);
    if (access == Access::Write && recent_[0].readOnly) refuseWrite(address);
    return recent_[0].host.get() + (address - recent_[0].start);
  }

  // These may span bindings.
  void read(uint64_t address, void* to, uint64_t bytes);
  void write(uint64_t address, const void* from, uint64_t bytes);

  // Of an aligned word, which the host may be polling or changing.
  template <class T>
  std::atomic_ref<T> word(uint64_t address, Access access = Access::Write) {
    return std::atomic_ref(*reinterpret_cast<T*>(translate(address, sizeof(T), access)));
  }

  template <class T>
  T load(uint64_t address) {
    T value;
    read(address, &value, sizeof value);
    return value;
  }

 private:
  static constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

  void refill(uint64_t address, uint64_t bytes);
  [[noreturn]] static void refuseWrite(uint64_t address);

  const AddressSpace& space_ = AddressSpace::instance();
  uint64_t generation_ = 0;
  std::array<Binding, 8> recent_;  // The latest first.
};

}  // namespace xe
