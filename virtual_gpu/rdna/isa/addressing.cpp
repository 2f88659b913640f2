#include "virtual_gpu/rdna/isa/addressing.h"

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

[[noreturn]] void faultBeyond(const char* memory, uint64_t size, uint64_t aperture, uint32_t offset, unsigned bytes) {
  throw Fault{"an access of " + std::to_string(bytes) + " bytes at offset " + hex(offset) + " lies outside the " +
                  std::to_string(size) + " bytes of " + memory,
              aperture + offset};
}

std::byte* inLds(const Wave& wave, uint32_t offset, unsigned bytes) {
  if (uint64_t{offset} + bytes > wave.lds.size()) faultBeyond("LDS", wave.lds.size(), kSharedAperture, offset, bytes);
  return wave.lds.data() + offset;
}

std::byte* inScratch(const Wave& wave, unsigned lane, uint32_t offset, unsigned bytes) {
  const uint64_t size = wave.scratchBytesPerLane;
  if (uint64_t{offset} + bytes > size) faultBeyond("scratch", size, kPrivateAperture, offset, bytes);
  return wave.scratch + lane * size + offset;
}

}  // namespace

CachePolicy CachePolicy::of(Statement& statement) {
  const bool glc = statement.flag("glc"), dlc = statement.flag("dlc");
  const std::string_view scope = statement.word("scope").value_or("SCOPE_CU");
  // Apart from an atomic's return, these two only say which lines to displace first.
  const std::string_view hint = statement.word("th").value_or("");
  statement.flag("slc");
  const Gl1 gl1 = model().gl1;
  return {.misses = {.l0 = glc || scope != "SCOPE_CU",
                     .gl1 = gl1 == Gl1::Absent || (gl1 == Gl1::MissedWithDlc ? dlc : glc)},
          .returnsOldValue = glc || hint.ends_with("_RETURN"),
          .systemScope = scope == "SCOPE_SYS"};
}

void Addressing::finish(Statement& statement) {
  if (space == Space::Buffer) {
    descriptor = statement.source();
    statement.flag("offen");  // Says that there is a register for each lane.
  }
  if (space != Space::Flat && space != Space::Lds) shared = statement.source();
  offset = statement.number("offset").value_or(0);
  if (space != Space::Lds) statement.footprint().uses(kVectorMemoryPipe);
  if (space == Space::Lds || space == Space::Flat) statement.footprint().uses(kLdsPipe);
}

Reach Addressing::locate(Wave& wave, unsigned bytes, Access access, LanePointers& pointers) const {
  const uint64_t displacement = wave.readScalar(shared) + offset;
  Reach reach;
  if (space == Space::Lds && locateInLds(wave, displacement, bytes, pointers)) return reach;
  if (space == Space::Buffer) {
    locateInBuffer(wave, bytes, pointers);
    return reach;
  }
  reach.global = wave.exec();
  if (space == Space::Global && wave.exec() != 0) {
    if (const Region* region = locateInOneRegion(wave, displacement, bytes, access, pointers)) {
      return {wave.exec(), region->fineGrained ? wave.exec() : 0};
    }
  }
  const Region* region = nullptr;
  forEachLane(wave.exec(), [&](unsigned lane) {
    const uint64_t base = wave.readLane(perLane, lane), address = base + displacement;
    // The hardware chooses the aperture before it adds the offset.
    const uint64_t aperture = space == Space::Flat ? base >> 32 << 32 : 0;
    if (space == Space::Lds || aperture == kSharedAperture) {
      pointers[lane] = inLds(wave, address, bytes);
      reach.global ^= 1U << lane;
    } else if (space == Space::Scratch || aperture == kPrivateAperture) {
      if (wave.flatScratch != wave.scratchAddress) throw Fault{"FLAT_SCRATCH does not point to the wave's scratch"};
      pointers[lane] = inScratch(wave, lane, address, bytes);
      reach.global ^= 1U << lane;
    } else {
      if (!region || !region->holds(address, bytes)) region = &wave.memory->reach(address, bytes, access);
      pointers[lane] = region->at(address);
      if (region->fineGrained) reach.fineGrained |= 1U << lane;
    }
  });
  return reach;
}

// The commonest case, in a loop that vectorises. Returns false if some lane faults.
bool Addressing::locateInLds(const Wave& wave, uint32_t displacement, unsigned bytes,
                             LanePointers& __restrict pointers) const {
  uint32_t highest = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const uint32_t address = (wave.vgpr[perLane.index][lane] + displacement) & laneBits(wave.exec(), lane);
    highest = std::max(highest, address);
    pointers[lane] = wave.lds.data() + address;
  }
  return uint64_t{highest} + bytes <= wave.lds.size();
}

// Likewise. Returns null unless all lanes fall in the first one's region.
const Region* Addressing::locateInOneRegion(Wave& wave, uint64_t displacement, unsigned bytes, Access access,
                                            LanePointers& __restrict pointers) const {
  const uint64_t first = wave.readLane(perLane, std::countr_zero(wave.exec())) + displacement;
  const Region& region = wave.memory->reach(first, bytes, access);
  const Lanes &low = wave.vgpr[perLane.index], &high = wave.vgpr[perLane.index + perLane.words - 1];
  const uint64_t highBits = perLane.words > 1 ? ~uint64_t{0} : 0, last = region.size - bytes;
  const uintptr_t contents = reinterpret_cast<uintptr_t>(region.contents);
  LaneMask outside = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const uint64_t place = (low[lane] | (uint64_t{high[lane]} << 32 & highBits)) + displacement - region.start;
    outside |= LaneMask{place > last} << lane;
    pointers[lane] = reinterpret_cast<std::byte*>(contents + place);
  }
  return (outside & wave.exec()) == 0 ? &region : nullptr;
}

// The buffer interleaves the lanes' words. So its base and the scalar offset count the bytes of a whole wave, and the
// other offsets those of one lane.
void Addressing::locateInBuffer(const Wave& wave, unsigned bytes, LanePointers& pointers) const {
  const uint32_t* words = &wave.sgpr[descriptor.index];
  if (descriptor.words != kScratchDescriptor.size() || words[1] != kScratchDescriptor[1] ||
      words[2] != kScratchDescriptor[2] || words[3] != kScratchDescriptor[3]) {
    refuse("buffers other than", "scratch");
  }
  const uint32_t start = words[0] + wave.readScalar(shared) - wave.scratchAddress;
  if (start % (kLanes * sizeof(uint32_t)) != 0) throw Fault{"the scalar offset into scratch mixes the lanes' words"};
  forEachLane(wave.exec(), [&](unsigned lane) {
    pointers[lane] = inScratch(wave, lane, start / kLanes + wave.readLane(perLane, lane) + offset, bytes);
  });
}

}  // namespace rdna
