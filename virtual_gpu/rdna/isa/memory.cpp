// Loads and stores. Their operands come in one order: the destination if there is one, the lane's address, the data,
// and for global and scratch a scalar address. A buffer's data always comes first.
#include <cstring>

#include "virtual_gpu/rdna/isa/addressing.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

constexpr std::pair<std::string_view, Space> kVectorSpaces[] = {
    {"global_", Space::Global}, {"flat_", Space::Flat}, {"scratch_", Space::Scratch}, {"buffer_", Space::Buffer}};

// How the bytes in memory and a lane's registers correspond.
struct Transfer {
  unsigned bytes;
  Access access;
  void (*move)(Lanes* registers, const LanePointers& pointers, LaneMask exec);
  Operand::Part part = Operand::Part::Whole;
};

template <class T>
T readAt(const std::byte* pointer) {
  T value;
  std::memcpy(&value, pointer, sizeof value);
  return value;
}

// Each lane's words move in one piece, so that another thread sees no half of a 64-bit value.
template <size_t kWords>
using Words = std::conditional_t<kWords == 2, uint64_t, std::array<uint32_t, kWords>>;

template <size_t kWords>
constexpr Transfer kLoadWords = {kWords * 4, Access::Read, [](Lanes* to, const LanePointers& from, LaneMask exec) {
                                   forEachLane(exec, [&](unsigned lane) {
                                     const auto words =
                                         std::bit_cast<std::array<uint32_t, kWords>>(readAt<Words<kWords>>(from[lane]));
                                     for (size_t i = 0; i < kWords; ++i) to[i][lane] = words[i];
                                   });
                                 }};

template <size_t kWords>
constexpr Transfer kStoreWords = {kWords * 4, Access::Write, [](Lanes* from, const LanePointers& to, LaneMask exec) {
                                    forEachLane(exec, [&](unsigned lane) {
                                      std::array<uint32_t, kWords> words;
                                      for (size_t i = 0; i < kWords; ++i) words[i] = from[i][lane];
                                      const auto value = std::bit_cast<Words<kWords>>(words);
                                      std::memcpy(to[lane], &value, sizeof value);
                                    });
                                  }};

// The value, extended, replaces the bits of `kField`.
constexpr uint32_t kWholeWord = 0xffff'ffff, kLowHalf = 0xffff, kHighHalf = 0xffff'0000;

constexpr Operand::Part partOf(uint32_t field) {
  return field == kLowHalf ? Operand::Part::Low : field == kHighHalf ? Operand::Part::High : Operand::Part::Whole;
}

template <class T, uint32_t kField>
constexpr Transfer kLoadPart = {sizeof(T), Access::Read,
                                [](Lanes* to, const LanePointers& from, LaneMask exec) {
                                  forEachLane(exec, [&](unsigned lane) {
                                    const uint32_t value = static_cast<uint32_t>(readAt<T>(from[lane]))
                                                           << std::countr_zero(kField);
                                    (*to)[lane] = (value & kField) | ((*to)[lane] & ~kField);
                                  });
                                },
                                partOf(kField)};

template <class T, uint32_t kField>
constexpr Transfer kStorePart = {sizeof(T), Access::Write,
                                 [](Lanes* from, const LanePointers& to, LaneMask exec) {
                                   forEachLane(exec, [&](unsigned lane) {
                                     const auto value = static_cast<T>((*from)[lane] >> std::countr_zero(kField));
                                     std::memcpy(to[lane], &value, sizeof value);
                                   });
                                 },
                                 partOf(kField)};

struct TransferRow {
  std::string_view name, ldsName;
  Transfer transfer;
};

constexpr TransferRow kTransfers[] = {
    {"load_u8", "load_u8", kLoadPart<uint8_t, kWholeWord>},
    {"load_i8", "load_i8", kLoadPart<int8_t, kWholeWord>},
    {"load_u16", "load_u16", kLoadPart<uint16_t, kWholeWord>},
    {"load_i16", "load_i16", kLoadPart<int16_t, kWholeWord>},
    {"load_b32", "load_b32", kLoadWords<1>},
    {"load_b64", "load_b64", kLoadWords<2>},
    {"load_b96", "load_b96", kLoadWords<3>},
    {"load_b128", "load_b128", kLoadWords<4>},
    {"load_d16_u8", "load_u8_d16", kLoadPart<uint8_t, kLowHalf>},
    {"load_d16_i8", "load_i8_d16", kLoadPart<int8_t, kLowHalf>},
    {"load_d16_b16", "load_u16_d16", kLoadPart<uint16_t, kLowHalf>},
    {"load_d16_hi_u8", "load_u8_d16_hi", kLoadPart<uint8_t, kHighHalf>},
    {"load_d16_hi_i8", "load_i8_d16_hi", kLoadPart<int8_t, kHighHalf>},
    {"load_d16_hi_b16", "load_u16_d16_hi", kLoadPart<uint16_t, kHighHalf>},
    {"store_b8", "store_b8", kStorePart<uint8_t, kLowHalf>},
    {"store_b16", "store_b16", kStorePart<uint16_t, kLowHalf>},
    {"store_b32", "store_b32", kStoreWords<1>},
    {"store_b64", "store_b64", kStoreWords<2>},
    {"store_b96", "store_b96", kStoreWords<3>},
    {"store_b128", "store_b128", kStoreWords<4>},
    {"store_d16_hi_b8", "store_b8_d16_hi", kStorePart<uint8_t, kHighHalf>},
    {"store_d16_hi_b16", "store_b16_d16_hi", kStorePart<uint16_t, kHighHalf>},
};

void moveThroughCaches(Wave& wave, const Transfer& transfer, Caches::Misses misses, Lanes* registers,
                       LanePointers& pointers, LaneMask global) {
  if (transfer.access == Access::Write) {
    transfer.move(registers, pointers, wave.exec());
    forEachLane(global,
                [&](unsigned lane) { wave.caches->noteStore(wave.computeUnit, {pointers[lane], transfer.bytes}); });
    return;
  }
  std::array<std::array<std::byte, sizeof(Words<4>)>, kLanes> loaded;
  forEachLane(global, [&](unsigned lane) {
    wave.caches->load(wave.computeUnit, misses, pointers[lane], {loaded[lane].data(), transfer.bytes});
    pointers[lane] = loaded[lane].data();
  });
  transfer.move(registers, pointers, wave.exec());
}

Binder transferBinder(Space space, Transfer transfer) {
  return [=](Statement& statement) -> Action {
    const bool loads = transfer.access == Access::Read, dataComesFirst = loads || space == Space::Buffer;
    Addressing addressing{space};
    if (!dataComesFirst) addressing.perLane = statement.source();
    const Operand data = loads ? statement.destination(transfer.part) : statement.source(Type::B32, transfer.part);
    if (dataComesFirst) addressing.perLane = statement.source();
    addressing.finish(statement);
    const Caches::Misses misses = CachePolicy::of(statement).misses;
    return [=](Wave& wave) {
      LanePointers pointers;
      const LaneMask global = addressing.locate(wave, transfer.bytes, transfer.access, pointers).global;
      if (wave.caches) {
        moveThroughCaches(wave, transfer, misses, &wave.vgpr[data.index], pointers, global);
      } else {
        transfer.move(&wave.vgpr[data.index], pointers, wave.exec());
      }
      if (loads && misses.l0) wave.notePolling();
    };
  };
}

// Two elements of LDS, at offsets that count `stride` elements.
Binder pairBinder(Transfer transfer, unsigned stride) {
  return [=](Statement& statement) -> Action {
    const bool loads = transfer.access == Access::Read;
    const Operand first = loads ? statement.destination() : statement.source(), second = statement.source();
    statement.footprint().uses(kLdsPipe);
    const std::array<unsigned, 2> data = {loads ? first.index : second.index,
                                          loads ? first.index + transfer.bytes / 4 : statement.source().index};
    const auto element = [&](std::string_view offset) {
      return Addressing{.space = Space::Lds,
                        .perLane = loads ? second : first,
                        .offset = statement.number(offset).value_or(0) * stride * transfer.bytes};
    };
    return [=, elements = std::array{element("offset0"), element("offset1")}](Wave& wave) {
      std::array<LanePointers, 2> pointers;  // Both are found first: a load may overwrite its own address.
      for (size_t i = 0; i < 2; ++i) elements[i].locate(wave, transfer.bytes, transfer.access, pointers[i]);
      for (size_t i = 0; i < 2; ++i) transfer.move(&wave.vgpr[data[i]], pointers[i], wave.exec());
    };
  };
}

// The destination holds one T, extended, or as many words as it has.
template <class T>
Action bindScalarLoad(Statement& statement) {
  const Operand to = statement.destination(), base = statement.source(), offset = statement.source();
  const int64_t immediate = statement.number("offset").value_or(0);
  CachePolicy::of(statement);  // Scalar loads are not cached here.
  statement.footprint().unit = Footprint::Unit::ScalarMemory;
  statement.footprint().uses(kScalarMemoryPipe);
  return [=](Wave& wave) {
    const uint64_t address = (wave.readScalar(base) + wave.readScalar(offset) + immediate) / sizeof(T) * sizeof(T);
    const std::byte* from = wave.memory->translate(address, to.words * sizeof(T), Access::Read);
    for (unsigned i = 0; i < to.words; ++i) wave.sgpr[to.index + i] = int64_t{readAt<T>(from + i * sizeof(T))};
  };
}

}  // namespace

void addMemory(Opcodes& table) {
  for (const auto& [name, ldsName, transfer] : kTransfers) {
    for (const auto& [prefix, space] : kVectorSpaces) table.add(spell(prefix, name), transferBinder(space, transfer));
    table.add(spell("ds_", ldsName), transferBinder(Space::Lds, transfer));
  }
  for (const auto& [form, stride] : {std::pair("_2addr", 1), std::pair("_2addr_stride64", 64)}) {
    table.add(spell("ds_load", form, "_b32"), pairBinder(kLoadWords<1>, stride));
    table.add(spell("ds_load", form, "_b64"), pairBinder(kLoadWords<2>, stride));
    table.add(spell("ds_store", form, "_b32"), pairBinder(kStoreWords<1>, stride));
    table.add(spell("ds_store", form, "_b64"), pairBinder(kStoreWords<2>, stride));
  }
  for (const auto width : {"32", "64", "96", "128", "256", "512"}) {
    table.add(spell("s_load_b", width), bindScalarLoad<uint32_t>);
  }
  table.add("s_load_u8", bindScalarLoad<uint8_t>);
  table.add("s_load_i8", bindScalarLoad<int8_t>);
  table.add("s_load_u16", bindScalarLoad<uint16_t>);
  table.add("s_load_i16", bindScalarLoad<int16_t>);
}

}  // namespace rdna
