// Advice and prefetches. They change no result, so Ferry checks them, remembers them, and leaves migration to the
// device.
#include <algorithm>

#include "driver/api/api.h"
#include "driver/api/batches.h"
#include "driver/stream/command.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

constexpr uint64_t kPageBytes = 4096;

std::shared_ptr<Allocation> managedAllocationOf(Address start, uint64_t bytes) {
  auto allocation = memoryMap().find(start);
  require(allocation && allocation->kind == MemoryKind::Managed && bytes && bytes <= allocation->end() - start,
          "the range is empty, or is not all managed memory");
  return allocation;
}

// Visits the advice for each run of pages that the range touches.
void forEachAdvice(Address start, uint64_t bytes, const std::function<void(Advice&)>& visit) {
  auto allocation = managedAllocationOf(start, bytes);
  std::lock_guard lock(allocation->adviceMutex);
  std::map<Address, Advice>& runs = allocation->advice;
  runs.try_emplace(0);
  auto splitAt = [&](Address page) { return runs.try_emplace(page, std::prev(runs.upper_bound(page))->second).first; };
  auto end = splitAt(alignUp(start + bytes, kPageBytes));
  for (auto run = splitAt(start - start % kPageBytes); run != end; ++run) visit(run->second);
}

CUmemLocation checkedLocation(CUmemLocation location) {
  require(isWithin(location.type, CU_MEM_LOCATION_TYPE_DEVICE, CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT),
          "the location's type is unknown");
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) findDevice(location.id);
  return location;
}

CUmemLocation locationOf(CUdevice device) {
  return device == CU_DEVICE_CPU ? CUmemLocation{CU_MEM_LOCATION_TYPE_HOST}
                                 : CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE, device};
}

CUdevice deviceOf(CUmemLocation location) {
  if (location.type == CU_MEM_LOCATION_TYPE_INVALID) return CU_DEVICE_INVALID;
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

// What holds for every page of the range.
Advice commonAdvice(Address start, uint64_t bytes) {
  std::optional<Advice> common;
  forEachAdvice(start, bytes, [&](const Advice& advice) {
    if (!common) common = advice;
    common->readMostly &= advice.readMostly;
    for (auto place : {&Advice::preferred, &Advice::lastPrefetch}) {
      CUmemLocation& known = (*common).*place;
      if (known.type != (advice.*place).type || deviceOf(known) != deviceOf(advice.*place)) known = {};
    }
    std::erase_if(common->accessedBy, [&](CUdevice device) { return !advice.accessedBy.contains(device); });
  });
  return *common;
}

int scalarAttribute(const Advice& advice, CUmem_range_attribute which) {
  switch (which) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return advice.readMostly;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return deviceOf(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return advice.preferred.type;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return advice.preferred.id;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return deviceOf(advice.lastPrefetch);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: return advice.lastPrefetch.type;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return advice.lastPrefetch.id;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the attribute is unknown");
  }
}

}  // namespace

void api::memAdvise(CUdeviceptr start, size_t bytes, CUmem_advise what, CUmemLocation location) {
  require(isWithin(what, CU_MEM_ADVISE_SET_READ_MOSTLY, CU_MEM_ADVISE_UNSET_ACCESSED_BY), "the advice is unknown");
  forEachAdvice(start, bytes, [&](Advice& advice) {
    switch (what) {
      case CU_MEM_ADVISE_SET_READ_MOSTLY: advice.readMostly = true; break;
      case CU_MEM_ADVISE_UNSET_READ_MOSTLY: advice.readMostly = false; break;
      case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: advice.preferred = checkedLocation(location); break;
      case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: advice.preferred = {}; break;
      case CU_MEM_ADVISE_SET_ACCESSED_BY: advice.accessedBy.insert(deviceOf(checkedLocation(location))); break;
      case CU_MEM_ADVISE_UNSET_ACCESSED_BY: advice.accessedBy.erase(deviceOf(checkedLocation(location))); break;
    }
  });
}

void api::memAdviseV1(CUdeviceptr start, size_t bytes, CUmem_advise what, CUdevice device) {
  memAdvise(start, bytes, what, locationOf(device));
}

void api::memPrefetchAsync(CUdeviceptr start, size_t bytes, CUmemLocation location, unsigned flags, CUstream stream) {
  auto into = findStream(stream);
  requireFlags(flags, 0);
  forEachAdvice(start, bytes, [&](Advice& advice) { advice.lastPrefetch = checkedLocation(location); });
  // It is only a hint, so it is left out of captures and traces, and when it names another device than the stream's.
  const Device& device = into->context().device;
  const bool toHost = location.type != CU_MEM_LOCATION_TYPE_DEVICE;
  if (!device.info().migratesOnRequest || commandsAreWatched() || (!toHost && location.id != device.ordinal())) return;
  into->onDevice([=, owner = memoryMap().find(start)](runtime::Queue& queue) { queue.prefetch(start, bytes, toHost); });
}

void api::memPrefetchAsyncV1(CUdeviceptr start, size_t bytes, CUdevice device, CUstream stream) {
  memPrefetchAsync(start, bytes, locationOf(device), 0, stream);
}

void api::memDiscardBatchAsync(CUdeviceptr* starts, size_t* bytes, size_t count, unsigned long long flags,
                               CUstream stream) {
  checkBatchStream(stream);
  requireFlags(flags, 0);
  require(starts && bytes && count, "the batch is null or empty");
  for (size_t i = 0; i < count; ++i) managedAllocationOf(starts[i], bytes[i]);
}

// A discard leaves the contents undefined, and unchanged is one way of being so.
void api::memDiscardAndPrefetchBatchAsync(CUdeviceptr* starts, size_t* bytes, size_t count, CUmemLocation* locations,
                                          size_t* firstRanges, size_t locationCount, unsigned long long flags,
                                          CUstream stream) {
  memDiscardBatchAsync(starts, bytes, count, flags, stream);
  BatchGroups groups(firstRanges, locationCount, count);
  for (size_t i = 0; i < count; ++i)
    memPrefetchAsync(starts[i], bytes[i], requiredArray(locations, locationCount)[groups.of(i)], 0, stream);
}

void api::memPrefetchBatchAsync(CUdeviceptr* starts, size_t* bytes, size_t count, CUmemLocation* locations,
                                size_t* firstRanges, size_t locationCount, unsigned long long flags, CUstream stream) {
  memDiscardAndPrefetchBatchAsync(starts, bytes, count, locations, firstRanges, locationCount, flags, stream);
}

void api::memRangeGetAttribute(void* output, size_t outputBytes, CUmem_range_attribute which, CUdeviceptr start,
                               size_t bytes) {
  Advice advice = commonAdvice(start, bytes);
  std::span values = requiredArray(static_cast<int*>(output), outputBytes / sizeof(int));
  require(outputBytes && outputBytes % sizeof(int) == 0, "the output's size is wrong");
  if (which == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
    std::ranges::fill(values, CU_DEVICE_INVALID);
    std::copy_n(advice.accessedBy.begin(), std::min(values.size(), advice.accessedBy.size()), values.begin());
  } else {
    require(values.size() == 1, "the output's size is wrong");
    values[0] = scalarAttribute(advice, which);
  }
}

void api::memRangeGetAttributes(void** outputs, size_t* outputBytes, CUmem_range_attribute* which, size_t count,
                                CUdeviceptr start, size_t bytes) {
  require(outputs && outputBytes && which && count, "an array is null or empty");
  for (size_t i = 0; i < count; ++i) memRangeGetAttribute(outputs[i], outputBytes[i], which[i], start, bytes);
}

void api::streamAttachMemAsync(CUstream handle, CUdeviceptr start, size_t bytes, unsigned flags) {
  auto stream = findStream(handle);
  auto allocation = managedAllocationOf(start, 1);
  require(start == allocation->start && (!bytes || bytes == allocation->bytes),
          "only a whole allocation can be attached");
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST || flags == CU_MEM_ATTACH_SINGLE,
          "the flags are not valid");
  require(flags != CU_MEM_ATTACH_SINGLE || stream != stream->context().legacyStream(),
          "memory cannot be attached to the legacy stream alone");
}

}  // namespace ferry::driver
