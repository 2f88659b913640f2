#include "virtual_gpu/rdna/device/address_space.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

bool isBorrowed(Region::Kind kind) { return kind == Region::Kind::Locked || kind == Region::Kind::Managed; }

bool overlap(const Region& a, const Region& b) { return a.start < b.end() && b.start < a.end(); }

// The application may unmap its own memory without a word to the runtime.
bool stillMapped(const Region& region) {
  const uint64_t intoPage = region.start % kPageBytes;
  return msync(region.contents - intoPage, region.size + intoPage, MS_ASYNC) == 0;
}

}  // namespace

Pages::Pages(uint64_t bytes, Kind kind, uint64_t hint) : size_(bytes) {
  void* pages =
      mmap(reinterpret_cast<void*>(hint), bytes, kind == Kind::Inaccessible ? PROT_NONE : PROT_READ | PROT_WRITE,
           (kind == Kind::Shareable ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(pages);
}

Pages::~Pages() { munmap(data_, size_); }

int Pages::file() {
  std::call_once(hasFile_, [&] { file_ = virtual_gpu::moveToFile(data_, size_); });
  return file_.get();
}

void Pages::adopt(int file) {
  virtual_gpu::mapFileAt(data_, size_, file);
  std::call_once(hasFile_, [&] { file_ = ferry::Descriptor(fcntl(file, F_DUPFD_CLOEXEC, 0)); });
}

HiddenPages::HiddenPages(uint64_t bytes, uint64_t hint)
    : addresses(bytes, Pages::Kind::Inaccessible, hint), contents(bytes, Pages::Kind::Private) {}

Region AddressSpace::allocate(Region::Kind kind, uint64_t bytes, bool fineGrained) {
  if (bytes >= kSharedAperture) throw std::bad_alloc();
  Region region{.kind = kind, .access = Access::Write, .size = roundUp(bytes, kPageBytes), .fineGrained = fineGrained};
  if (kind == Region::Kind::Device) {
    const auto pages = std::make_shared<HiddenPages>(region.size + kPageBytes);
    region.start = pages->addresses.address();
    region.contents = pages->contents.data();
    region.owner = charge(region.size, pages);
  } else {
    const auto pages = std::make_shared<Pages>(region.size + kPageBytes, Pages::Kind::Private);
    region.start = pages->address();
    region.contents = pages->data();
    region.owner = pages;
  }
  add(region);
  return region;
}

bool AddressSpace::add(Region region) {
  const std::lock_guard lock(mutex_);
  // Managed memory that this replaces was unmapped, or is being given its attributes again.
  if (region.kind != Region::Kind::Locked) {
    std::erase_if(borrowed_,
                  [&](const Region& old) { return old.kind == Region::Kind::Managed && overlap(old, region); });
  }
  if (isBorrowed(region.kind)) {
    if (!stillMapped(region)) return false;
    borrowed_.push_back(std::move(region));
    return true;
  }
  const auto after = regions_.lower_bound(region.end());
  if (after != regions_.begin() && overlap(std::prev(after)->second, region)) return false;
  regions_.emplace(region.start, region);
  return true;
}

bool AddressSpace::remove(Region::Kind kind, uint64_t start) {
  const std::lock_guard lock(mutex_);
  ++generation_;
  if (!isBorrowed(kind)) {
    const auto found = regions_.find(start);
    return found != regions_.end() && found->second.kind == kind && regions_.erase(start) != 0;
  }
  // Of several locks at one address, the caller does not say which it ends. Ending the shortest loses no access.
  auto shortest = borrowed_.end();
  for (auto region = borrowed_.begin(); region != borrowed_.end(); ++region) {
    if (region->kind != kind || region->start != start) continue;
    if (shortest == borrowed_.end() || region->size < shortest->size) shortest = region;
  }
  if (shortest == borrowed_.end()) return false;
  borrowed_.erase(shortest);
  return true;
}

auto AddressSpace::mappings(uint64_t start, uint64_t bytes)
    -> std::optional<std::pair<Regions::iterator, Regions::iterator>> {
  const auto first = regions_.find(start);
  auto last = first;
  uint64_t reached = start;
  for (; reached < start + bytes; reached = (last++)->second.end()) {
    if (last == regions_.end() || last->first != reached || last->second.kind != Region::Kind::Mapped) return {};
  }
  if (reached != start + bytes) return {};
  return std::pair(first, last);
}

bool AddressSpace::protect(uint64_t start, uint64_t bytes, Access access) {
  const std::lock_guard lock(mutex_);
  const auto range = mappings(start, bytes);
  if (!range) return false;
  for (auto region = range->first; region != range->second; ++region) region->second.access = access;
  ++generation_;
  return true;
}

bool AddressSpace::unmap(uint64_t start, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto range = mappings(start, bytes);
  if (!range) return false;
  regions_.erase(range->first, range->second);
  ++generation_;
  return true;
}

void AddressSpace::setGrain(uint64_t start, uint64_t bytes, bool fine) {
  const std::lock_guard lock(mutex_);
  for (Region& region : borrowed_) {
    if (region.kind == Region::Kind::Managed && overlap(region, {.start = start, .size = bytes}))
      region.fineGrained = fine;
  }
  ++generation_;
}

std::optional<Region> AddressSpace::find(uint64_t address, uint64_t bytes) const {
  const std::lock_guard lock(mutex_);
  if (auto next = regions_.upper_bound(address); next != regions_.begin()) {
    Region region = std::prev(next)->second;
    for (; !region.holds(address, bytes) && next != regions_.end(); ++next) {
      if (next->first != region.end() || next->second.contents != region.at(region.end())) break;
      region.size += next->second.size;
      region.access = std::min(region.access, next->second.access);
    }
    if (region.holds(address, bytes)) return region;
  }
  for (const Region& region : borrowed_) {
    if (region.holds(address, bytes) && stillMapped(region)) return region;
  }
  return {};
}

std::shared_ptr<void> AddressSpace::charge(uint64_t bytes, std::shared_ptr<void> owner) {
  if (bytes > kDeviceMemoryBytes) throw std::bad_alloc();
  const uint64_t used = deviceBytes_ += bytes;
  void* object = owner.get();
  std::shared_ptr<void> share(object, [this, bytes, owner = std::move(owner)](void*) { deviceBytes_ -= bytes; });
  if (used > kDeviceMemoryBytes) throw std::bad_alloc();
  return share;
}

uint64_t AddressSpace::availableDeviceBytes() const {
  return kDeviceMemoryBytes - std::min(kDeviceMemoryBytes, deviceBytes_.load());
}

AddressSpace& addressSpace() {
  static auto& space = *new AddressSpace;  // Never destroyed: queues still run while the process exits.
  return space;
}

const Region& MemoryView::reach(uint64_t address, uint64_t bytes, Access access) {
  if (const uint64_t generation = addressSpace().generation(); generation != generation_) {
    recent_ = {};
    generation_ = generation;
  }
  for (const Region& region : recent_) {
    if (region.holds(address, bytes) && region.access >= access) return region;
  }
  std::optional<Region> region = addressSpace().find(address, bytes);
  if (!region || region->access < access) {
    throw Fault{std::string(access == Access::Write ? "a write" : "a read") + " of " + std::to_string(bytes) +
                    " bytes at " + hex(address) +
                    (region ? " is not allowed by the mapping" : " lies outside every allocation"),
                address};
  }
  return recent_[oldest_++ % recent_.size()] = std::move(*region);
}

}  // namespace rdna
