#include "virtual_gpu/xe/device/address_space.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

constexpr uint64_t kPageBytes = 4096;

void forEachPage(uint64_t address, uint64_t bytes, auto visit) {
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t part = std::min(bytes - done, kPageBytes - (address + done) % kPageBytes);
    visit(done, part);
    done += part;
  }
}

}  // namespace

AddressSpace& AddressSpace::instance() {
  static AddressSpace& only = *new AddressSpace;
  return only;
}

void AddressSpace::splitAt(uint64_t address) {
  const auto after = bindings_.lower_bound(address);
  if (after == bindings_.begin()) return;
  Binding& front = std::prev(after)->second;
  if (!front.holds(address, 1)) return;
  const uint64_t kept = address - front.start;
  bindings_[address] = {address, front.bytes - kept, {front.host, front.host.get() + kept}, front.readOnly};
  front.bytes = kept;
}

void AddressSpace::erase(uint64_t start, uint64_t bytes) {
  splitAt(start);
  splitAt(start + bytes);
  const auto first = bindings_.lower_bound(start), end = bindings_.lower_bound(start + bytes);
  if (first != end) ++generation_;
  bindings_.erase(first, end);
}

void AddressSpace::bind(const Binding& binding) {
  std::scoped_lock lock(mutex_);
  erase(binding.start, binding.bytes);
  bindings_[binding.start] = binding;
}

void AddressSpace::unbind(uint64_t start, uint64_t bytes) {
  std::scoped_lock lock(mutex_);
  erase(start, bytes);
}

Binding AddressSpace::find(uint64_t address) const {
  std::shared_lock lock(mutex_);
  auto after = bindings_.upper_bound(address);
  if (after != bindings_.begin() && (--after)->second.holds(address, 1)) return after->second;
  throw Fault{format("page fault at {:#x}", address), address};
}

void MemoryView::refill(uint64_t address, uint64_t bytes) {
  if (const uint64_t now = space_.generation(); std::exchange(generation_, now) != now) recent_ = {};
  auto found = std::ranges::find_if(recent_, [&](const Binding& binding) { return binding.holds(address, 1); });
  if (found == recent_.end()) *--found = space_.find(address);
  std::rotate(recent_.begin(), found, found + 1);
  if (!recent_[0].holds(address, bytes)) throw Fault{format("an access at {:#x} leaves its buffer", address), address};
}

void MemoryView::refuseWrite(uint64_t address) {
  throw Fault{format("a write to read-only memory at {:#x}", address), address};
}

void MemoryView::read(uint64_t address, void* to, uint64_t bytes) {
  forEachPage(address, bytes, [&](uint64_t done, uint64_t part) {
    std::memcpy(static_cast<std::byte*>(to) + done, translate(address + done, part, Access::Read), part);
  });
}

void MemoryView::write(uint64_t address, const void* from, uint64_t bytes) {
  forEachPage(address, bytes, [&](uint64_t done, uint64_t part) {
    std::memcpy(translate(address + done, part, Access::Write), static_cast<const std::byte*>(from) + done, part);
  });
}

}  // namespace xe
