// Atomics on global memory and LDS. Their operands come in the order of a store's, after the destination if any.
#include <atomic>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"
#include "virtual_gpu/rdna/isa/addressing.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

struct Atomic {
  Type type;
  unsigned operands;
  uint64_t (*update)(uint64_t old, uint64_t data, uint64_t second);
  bool crossesPcie = false;

  constexpr Atomic overPcie() const { return {type, operands, update, true}; }
};

template <class Function, class T, class... Data>
constexpr Atomic describeAtomic(T (Function::*)(T, Data...) const) {
  return {kTypeOf<T>, sizeof...(Data), [](uint64_t old, uint64_t data, [[maybe_unused]] uint64_t second) -> uint64_t {
            if constexpr (sizeof...(Data) == 2) {
              return bitsOf(Function{}(fromBits<T>(old), fromBits<T>(data), fromBits<T>(second)));
            } else {
              return bitsOf(Function{}(fromBits<T>(old), fromBits<T>(data)));
            }
          }};
}

template <class Function>
constexpr Atomic atomic(Function) {
  return describeAtomic(&Function::operator());
}

template <class T, class Update>
uint64_t updateAtomically(std::byte* pointer, Update update) {
  const std::atomic_ref cell(*reinterpret_cast<T*>(pointer));
  T old = cell.load();
  while (!cell.compare_exchange_weak(old, static_cast<T>(update(old)))) continue;
  return old;
}

struct AtomicAccess {
  Atomic operation;
  Addressing addressing;
  std::optional<Operand> destination;
  Operand data, second;
  bool reachesHost = false;

  void operator()(Wave& wave) const {
    const unsigned words = wordsOf(operation.type), bytes = words * 4;
    const bool flushes = operation.type == Type::F32 && wave.mode.flushesInput(Type::F32);
    const auto flush = [&](uint64_t bits) { return flushes ? bitsOf(flushed(fromBits<float>(bits))) : bits; };
    LanePointers pointers;
    const Reach reach = addressing.locate(wave, bytes, Access::Write, pointers);
    if (reach.fineGrained != 0 && !reachesHost) {
      throw Fault{"PCIe cannot carry this atomic to fine-grained host memory"};
    }
    forEachLane(wave.exec(), [&](unsigned lane) {
      if (reinterpret_cast<uintptr_t>(pointers[lane]) % bytes != 0) {
        throw Fault{"the address of an atomic is not a multiple of " + std::to_string(bytes)};
      }
      const auto update = [&](uint64_t old) {
        return flush(operation.update(flush(old), flush(wave.readLane(data, lane)), wave.readLane(second, lane)));
      };
      const uint64_t old = words == 1 ? updateAtomically<uint32_t>(pointers[lane], update)
                                      : updateAtomically<uint64_t>(pointers[lane], update);
      if (wave.caches && hasLane(reach.global, lane)) wave.caches->noteAtomic(wave.computeUnit, pointers[lane]);
      for (unsigned i = 0; destination && i < words; ++i) wave.vgpr[destination->index + i][lane] = old >> 32 * i;
    });
    if (destination) wave.notePolling();
  }
};

// An atomic on LDS says in its name whether it returns the old value; the others say it with a modifier.
Binder atomicBinder(Space space, Atomic operation, bool namedReturning = false) {
  return [=](Statement& statement) -> Action {
    AtomicAccess access{operation, {space}};
    const CachePolicy policy = CachePolicy::of(statement);
    access.reachesHost = operation.crossesPcie || (model().emulatesHostAtomics && !policy.systemScope);
    if (namedReturning || policy.returnsOldValue) access.destination = statement.destination();
    access.addressing.perLane = statement.source();
    access.data = statement.source();
    if (operation.operands == 2 && space == Space::Lds) {
      access.second = statement.source();
    } else if (operation.operands == 2) {
      access.data.words /= 2;
      access.second = access.data;
      access.second.index += access.data.words;
    }
    access.addressing.finish(statement);
    return access;
  };
}

// Either name is empty where that memory lacks the operation.
void addAtomic(Opcodes& table, std::string_view name, std::string_view ldsName, std::string_view type,
               Atomic operation) {
  if (!name.empty()) {
    table.add(spell("global_atomic_", name, type), atomicBinder(Space::Global, operation));
    table.add(spell("flat_atomic_", name, type), atomicBinder(Space::Flat, operation));
  }
  if (!ldsName.empty()) {
    table.add(spell("ds_", ldsName, type), atomicBinder(Space::Lds, operation));
    table.add(spell("ds_", ldsName, spell("_rtn", type)), atomicBinder(Space::Lds, operation, true));
  }
}

template <class T, class Float>
void addAtomicsOfWidth(Opcodes& t, std::string_view width) {
  using Signed = std::make_signed_t<T>;
  const std::string b = spell("_b", width), u = spell("_u", width), i = spell("_i", width), f = spell("_f", width);
  addAtomic(t, "swap", "storexchg", b, atomic([](T, T data) { return data; }).overPcie());
  addAtomic(t, "cmpswap", "cmpstore", b,
            atomic([](T old, T data, T expected) { return old == expected ? data : old; }).overPcie());
  addAtomic(t, "and", "and", b, atomic([](T old, T data) { return old & data; }));
  addAtomic(t, "or", "or", b, atomic([](T old, T data) { return old | data; }));
  addAtomic(t, "xor", "xor", b, atomic([](T old, T data) { return old ^ data; }));
  addAtomic(t, "", "mskor", b, atomic([](T old, T mask, T data) { return (old & ~mask) | data; }));
  addAtomic(t, "add", "add", u, atomic([](T old, T data) { return old + data; }).overPcie());
  addAtomic(t, "sub", "sub", u, atomic([](T old, T data) { return old - data; }));
  addAtomic(t, "", "rsub", u, atomic([](T old, T data) { return data - old; }));
  addAtomic(t, "csub", "", u, atomic([](T old, T data) { return old < data ? 0 : old - data; }));
  addAtomic(t, "inc", "inc", u, atomic([](T old, T limit) { return old >= limit ? 0 : old + 1; }));
  addAtomic(t, "dec", "dec", u, atomic([](T old, T limit) { return old == 0 || old > limit ? limit : old - 1; }));
  addAtomic(t, "min", "min", u, atomic([](T old, T data) { return minimum(old, data); }));
  addAtomic(t, "max", "max", u, atomic([](T old, T data) { return maximum(old, data); }));
  addAtomic(t, "min", "min", i, atomic([](Signed old, Signed data) { return minimum(old, data); }));
  addAtomic(t, "max", "max", i, atomic([](Signed old, Signed data) { return maximum(old, data); }));
  addAtomic(t, "min", "min", f, atomic([](Float old, Float data) { return minimum(old, data); }));
  addAtomic(t, "max", "max", f, atomic([](Float old, Float data) { return maximum(old, data); }));
  addAtomic(t, "cmpswap", "cmpstore", f,
            atomic([](Float old, Float data, Float expected) { return old == expected ? data : old; }));
  // RDNA 2 has the operands of cmpstore the other way round.
  addAtomic(t, "", "cmpst", b, atomic([](T old, T expected, T data) { return old == expected ? data : old; }));
  addAtomic(t, "", "cmpst", f,
            atomic([](Float old, Float expected, Float data) { return old == expected ? data : old; }));
}

}  // namespace

void addAtomics(Opcodes& table) {
  addAtomicsOfWidth<uint32_t, float>(table, "32");
  addAtomicsOfWidth<uint64_t, double>(table, "64");
  // The adder in the cache flushes denormals in every mode; the one in LDS follows the wave's.
  addAtomic(table, "add", "", "_f32",
            atomic([](float old, float data) { return flushed(flushed(old) + flushed(data)); }));
  addAtomic(table, "", "add", "_f32", atomic([](float old, float data) { return old + data; }));
}

void addRdna4Atomics(Opcodes& t) {
  const auto addFloat = [&](std::string_view name, Atomic operation) {
    addAtomic(t, "", name, "_f32", operation);
    operation.type = Type::B32;  // The cache keeps denormals in every mode.
    addAtomic(t, name, "", "_f32", operation);
  };
  addFloat("add", atomic([](float old, float data) { return old + data; }));
  addFloat("min_num", atomic([](float old, float data) { return extremeNumber<false>(old, data); }));
  addFloat("max_num", atomic([](float old, float data) { return extremeNumber<true>(old, data); }));
  addAtomic(t, "", "min_num", "_f64", atomic([](double old, double data) { return extremeNumber<false>(old, data); }));
  addAtomic(t, "", "max_num", "_f64", atomic([](double old, double data) { return extremeNumber<true>(old, data); }));
}

}  // namespace rdna
