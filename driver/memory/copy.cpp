#include "driver/memory/copy.h"

#include <cstring>

#include "driver/images/array.h"
#include "driver/memory/sizes.h"
#include "driver/memory/staging.h"

namespace ferry::driver {
namespace {

using runtime::Extent;

struct CopySide {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  size_t xBytes, y, z;
  size_t pitch, height;
};

Region locateSide(const CopySide& side, const Extent& extent, Use use) {
  require(isWithin(side.type, CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_UNIFIED), "a memory type is unknown");
  if (side.type == CU_MEMORYTYPE_ARRAY) {
    auto array = find<Array>(side.array, CUDA_ERROR_INVALID_VALUE);
    return locate(array->window(side.xBytes, side.y, side.z, extent), extent, use, Pageable::Refused);
  }

  // A pitch that takes the copy nowhere may be left out.
  bool usesHeight = extent.slices > 1 || side.z;
  bool usesPitch = extent.rows > 1 || side.y || usesHeight;
  require(!usesPitch || side.pitch >= multiplyAdd(1, side.xBytes, extent.rowBytes), "a row is wider than its pitch");
  require(!usesHeight || side.height >= multiplyAdd(1, side.y, extent.rows), "a slice is taller than its height");
  uint64_t rowPitch = usesPitch ? side.pitch : extent.rowBytes;
  uint64_t slicePitch = multiplyAdd(rowPitch, usesHeight ? side.height : extent.rows, 0);

  Address base = side.type == CU_MEMORYTYPE_HOST ? addressOf(side.host) : side.device;
  require(base, "an address is null");
  Address start = multiplyAdd(side.z, slicePitch, multiplyAdd(side.y, rowPitch, multiplyAdd(1, side.xBytes, base)));
  return locate({start, rowPitch, slicePitch}, extent, use, Pageable(side.type != CU_MEMORYTYPE_DEVICE));
}

struct Route {
  Region to, from;
  Extent extent;

  uint64_t bytes() const { return extent.rowBytes * extent.rows * extent.slices; }

  bool reachableFrom(const Device& device) const { return to.reachableFrom(device) && from.reachableFrom(device); }

  bool belongsTo(const Device& device) const { return to.belongsTo(device) && from.belongsTo(device); }

  bool isDense(const Region& side) const {
    return side.rows.rowPitch == extent.rowBytes && side.rows.slicePitch == extent.rowBytes * extent.rows;
  }

  // Calls copy(to, from, bytes) for each run of bytes that is unbroken on both sides.
  template <class CopyRun>
  void forEachRun(CopyRun copy) const {
    Extent runs = isDense(to) && isDense(from) ? Extent{bytes()} : extent;
    for (uint64_t slice = 0; slice < runs.slices; ++slice) {
      for (uint64_t row = 0; row < runs.rows; ++row) {
        for (uint64_t done = 0; done < runs.rowBytes;) {
          Address target = to.rowAt(row, slice) + done, source = from.rowAt(row, slice) + done;
          uint64_t count = to.unbroken(target, from.unbroken(source, runs.rowBytes - done));
          copy(target, source, count);
          done += count;
        }
      }
    }
  }

  // As a stream's work for its device.
  void operator()(runtime::Queue& queue) const {
    if (to.seams.empty() && from.seams.empty()) {
      return isDense(to) && isDense(from) ? queue.copy(to.rows.start, from.rows.start, bytes())
                                          : queue.copyRows(to.rows, from.rows, extent);
    }
    forEachRun([&](Address target, Address source, uint64_t count) { queue.copy(target, source, count); });
  }

  // For memory that the stream's device does not reach.
  void copyThroughHost() const {
    constexpr uint64_t kBytesAtOnce = 1 << 20;
    std::vector<std::byte> buffer(std::min(bytes(), kBytesAtOnce));
    auto move = [&](const Region& side, Address target, Address source, uint64_t count) {
      if (!side.hostCanTouch())
        return side.allocationOf(&side == &to ? target : source)->device.copyNow(target, source, count);
      std::memcpy(pointerTo(target), pointerTo(source), count);
    };
    forEachRun([&](Address target, Address source, uint64_t count) {
      for (uint64_t done = 0; done < count; done += buffer.size()) {
        uint64_t part = std::min(count - done, buffer.size());
        move(from, addressOf(buffer.data()), source + done, part);
        move(to, target + done, addressOf(buffer.data()), part);
      }
    });
  }

  // The host can touch both sides.
  void copyOnHost() const {
    forEachRun([](Address target, Address source, uint64_t count) {
      std::memcpy(pointerTo(target), pointerTo(source), count);
    });
  }

  // As a stream's host work, which may block.
  void copyAndBlock(Stream& stream) const {
    if (!reachableFrom(stream.context().device)) return copyThroughHost();
    stream.finishOnQueue(*this);
  }

  // In steps of few commands, which the stream can hold back when its queue is full.
  void queueOnDevice(Stream& stream) const {
    constexpr uint64_t kSlicesInStep = 32;
    if (!to.seams.empty() || !from.seams.empty()) {
      return forEachRun([&](Address target, Address source, uint64_t count) {
        stream.onDevice([=, owners = std::pair(to.allocation, from.allocation)](runtime::Queue& queue) {
          queue.copy(target, source, count);
        });
      });
    }
    if (extent.slices <= kSlicesInStep || (isDense(to) && isDense(from))) return stream.onDevice(*this);
    for (uint64_t first = 0; first < extent.slices; first += kSlicesInStep) {
      Route part = *this;
      part.to.rows.start = to.rowAt(0, first);
      part.from.rows.start = from.rowAt(0, first);
      part.extent.slices = std::min(kSlicesInStep, extent.slices - first);
      stream.onDevice(std::move(part));
    }
  }

  void queueOn(Stream& stream) const {
    if (belongsTo(stream.context().device)) return queueOnDevice(stream);
    stream.onHost([route = *this, &stream] {
      if (!stream.context().failed()) route.copyAndBlock(stream);
    });
  }

  // The same extent, densely packed in a staging buffer.
  Region packedIn(std::shared_ptr<Allocation> buffer) const {
    Address start = buffer->start;
    return {{start, extent.rowBytes, extent.rowBytes * extent.rows}, std::move(buffer)};
  }
};

// The copy is not empty.
Route routeOf(const Copy& copy) {
  const CUDA_MEMCPY3D& s = copy.shape;
  Extent extent{s.WidthInBytes, s.Height, s.Depth};
  require(!s.srcLOD && !s.dstLOD, "the levels of detail must be 0");
  CopySide to{s.dstMemoryType, s.dstHost, s.dstDevice, s.dstArray, s.dstXInBytes,
              s.dstY,          s.dstZ,    s.dstPitch,  s.dstHeight};
  CopySide from{s.srcMemoryType, s.srcHost, s.srcDevice, s.srcArray, s.srcXInBytes,
                s.srcY,          s.srcZ,    s.srcPitch,  s.srcHeight};
  return Route{locateSide(to, extent, Use::Write), locateSide(from, extent, Use::Read), extent};
}

bool callerWaits(const Route& route, Completion completion) {
  switch (completion) {
    case Completion::Queued: return false;
    case Completion::Asynchronous: return route.to.pageable() || route.from.pageable();
    case Completion::Finished: return true;
    case Completion::Synchronous: break;
  }
  auto insists = [](const Region& side) { return side.hostCanTouch() || side.allocation->syncMemoryOperations; };
  return insists(route.to) || insists(route.from);
}

// Reads a pageable source into pinned memory now, and queues the copy from there. False if it did nothing.
bool tryStagedUpload(Stream& stream, const Route& route, Completion completion) {
  if (!route.from.pageable() || route.to.pageable()) return false;
  // An asynchronous copy reads its source in the call, and must not wait for a host function. Any other reads it in the
  // stream's order, and only held work can write to pageable memory.
  bool small = route.bytes() <= kMaxStagedBytes;
  if (completion == Completion::Asynchronous ? !small && !stream.holdsWork() : !small || stream.holdsWork())
    return false;
  auto buffer = tryStagingBuffer(stream.context(), route.bytes());
  if (!buffer) return false;
  Region staged = route.packedIn(buffer);
  Route{staged, route.from, route.extent}.copyOnHost();
  Route{route.to, staged, route.extent}.queueOn(stream);
  stream.context().keepUntil(stream.tail(), std::move(buffer));
  return true;
}

// Copies into pinned memory, waits, and moves the bytes on to a pageable target. False if it did nothing.
bool tryStagedDownload(Stream& stream, const Route& route) {
  Context& context = stream.context();
  if (!route.to.pageable() || !route.from.belongsTo(context.device) || route.bytes() > kMaxStagedBytes) return false;
  auto buffer = tryStagingBuffer(context, route.bytes());
  if (!buffer) return false;
  Region staged = route.packedIn(std::move(buffer));
  Route{staged, route.from, route.extent}.queueOnDevice(stream);
  context.synchronize({stream.tail()});
  Route{route.to, staged, route.extent}.copyOnHost();
  return true;
}

}  // namespace

void check(const Copy& copy) {
  if (!isEmpty(copy)) routeOf(copy);
}

std::function<void(Stream&)> bindMemory(const Copy& copy, const Device& device) {
  Route route = routeOf(copy);
  require(route.reachableFrom(device), "the memory belongs to another device");
  return [route = std::move(route)](Stream& stream) { route.queueOn(stream); };
}

void queueWork(Stream& stream, const Copy& copy) {
  if (isEmpty(copy)) return;
  Route route = routeOf(copy);
  Context& context = stream.context();
  bool waits = callerWaits(route, copy.completion) ||
               (copy.completion == Completion::Synchronous && (context.flags & CU_CTX_SYNC_MEMOPS));
  if (!waits) return route.queueOn(stream);

  if (route.belongsTo(context.device)) {
    route.queueOnDevice(stream);
    context.synchronize({stream.tail()});
  } else if (tryStagedUpload(stream, route, copy.completion)) {
    if (copy.completion != Completion::Asynchronous) context.synchronize({stream.tail()});
  } else if (!tryStagedDownload(stream, route)) {
    stream.onThisThread([&] { route.copyAndBlock(stream); });
  }
}

}  // namespace ferry::driver
