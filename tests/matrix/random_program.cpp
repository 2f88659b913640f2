#include "tests/matrix/random_program.h"

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "support/format.h"

namespace ferry::matrix_test {
namespace {

constexpr unsigned kLanes = 32, kRowBytes = 16, kSharedBytes = 4 * kSharedWords;
constexpr uint32_t kSmallHalves = 0xc000'c000;  // Leaves two f16 that are each 0 or 2, of either sign.

struct Machine : State {
  uint32_t turns;
  uint32_t stepped;  // How far the stepped pointer has gone.
  std::array<bool, kThreads> active;
};

struct Statement {
  std::string ptx;
  std::function<void(Machine&)> run;
};

// A statement in which each active thread gives one register a value, from what all threads held before.
using Formula = std::function<uint32_t(const Machine&, unsigned thread)>;
using Writes = std::vector<std::pair<unsigned, Formula>>;

Statement assignment(std::string ptx, const Writes& writes) {
  return {std::move(ptx), [writes](Machine& machine) {
            const Machine before = machine;
            for (unsigned thread = 0; thread < kThreads; ++thread) {
              for (const auto& [target, formula] : writes) {
                if (machine.active[thread]) machine.registers[thread][target] = formula(before, thread);
              }
            }
          }};
}

std::string listOf(const std::vector<unsigned>& registers) {
  std::string text;
  for (unsigned each : registers) text += format("{}%r{}", text.empty() ? "" : ", ", each);
  return "{" + text + "}";
}

unsigned inWarpOf(unsigned thread, unsigned lane) { return thread / kLanes * kLanes + lane; }
float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
float halfIn(uint32_t word, unsigned index) {
  return std::bit_cast<_Float16>(static_cast<uint16_t>(word >> 16 * index));
}

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  Statement sequence(unsigned length, unsigned depth) {
    std::vector<Statement> parts;
    while (parts.size() < length) {
      switch (below(depth < 2 ? 13 : 10)) {
        case 0: parts.push_back(load()); break;
        case 1: parts.push_back(loneProduct()); break;
        case 2:
        case 3: parts.push_back(arithmetic()); break;
        case 4: parts.push_back(exchange()); break;
        case 5: parts.push_back(divergentBranch()); break;
        case 10:
        case 11: parts.push_back(loop(depth)); break;
        case 12: parts.push_back(branchOfWarps(depth)); break;
        default: addStepOfTile(parts);
      }
      if (depth == 0 && below(8) == 0) parts.push_back(changeOfSharedMemory());
    }
    return joined(std::move(parts));
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  static Statement joined(std::vector<Statement> parts) {
    std::string ptx;
    for (const Statement& part : parts) ptx += part.ptx + "\n";
    return {ptx, [parts = std::move(parts)](Machine& machine) {
              for (const Statement& part : parts) part.run(machine);
            }};
  }

  // Different ones, in a run or scattered.
  std::vector<unsigned> operands(unsigned count) {
    std::vector<unsigned> all{0, 1, 2, 3, 4, 5, 6, 7};
    std::ranges::rotate(all, all.begin() + 4 * static_cast<ptrdiff_t>(below(2)));
    if (below(4) == 0) std::ranges::shuffle(all, random_);
    all.resize(count);
    return all;
  }

  // Sets %at to the shared address of a row of 16 bytes. Its formula gives the offset in the array.
  std::pair<std::string, Formula> rowAddress() {
    const unsigned start = kRowBytes * below(64), pitch = kRowBytes * (1 + below(5)), source = below(kWords);
    switch (below(4)) {
      case 0:
        return {format("mad.lo.u32 %at, %thread, {}, %base; add.u32 %at, %at, {};", pitch, start),
                [=](const Machine&, unsigned thread) { return thread * pitch + start; }};
      case 1:
        return {format("shl.b32 %at, %thread, 6; shl.b32 %t, %thread, 3; and.b32 %t, %t, 48; xor.b32 %at, %at, %t; "
                       "xor.b32 %at, %at, {}; add.u32 %at, %at, %base;",
                       start),
                [=](const Machine&, unsigned thread) { return thread << 6 ^ (thread << 3 & 48) ^ start; }};
      case 2:
        return {format("add.u32 %at, %stepped, {};", start),
                [=](const Machine& machine, unsigned thread) { return thread * 48 + machine.stepped + start; }};
      default:
        return {format("shr.u32 %at, %r{}, 10; and.b32 %at, %at, 48; mad.lo.u32 %at, %thread, 64, %at; add.u32 %at, "
                       "%at, %base;",
                       source),
                [=](const Machine& machine, unsigned thread) {
                  return (machine.registers[thread][source] >> 10 & 48) + thread * 64;
                }};
    }
  }

  Statement load() { return load(operands(1U << below(3))); }

  Statement load(const std::vector<unsigned>& targets) {
    enum Kind : uint8_t { kRows, kTransposed, kPlain };
    const auto [ptx, address] = rowAddress();
    const auto kind = static_cast<Kind>(below(3));
    Writes writes;
    for (unsigned tile = 0; tile < targets.size(); ++tile) {
      writes.emplace_back(targets[tile], [address, kind, tile](const Machine& machine, unsigned thread) {
        const unsigned quad = thread % kLanes / 4, quarter = thread % 4;
        auto word = [&](unsigned row, unsigned index) {
          return machine.shared[address(machine, inWarpOf(thread, 8 * tile + row)) / 4 + index];
        };
        auto half = [&](unsigned row) { return word(row, quad / 2) >> 16 * (quad % 2) & 0xffff; };
        if (kind == kPlain) return machine.shared[address(machine, thread) / 4 + tile];
        return kind == kRows ? word(quad, quarter) : half(2 * quarter) | half(2 * quarter + 1) << 16;
      });
    }
    const std::string vector = targets.size() == 1 ? "" : format(".v{}", targets.size());
    const std::string opcode = kind == kPlain ? format("ld.shared{}.b32", vector)
                                              : format("ldmatrix.sync.aligned.m8n8.x{}{}.shared.b16", targets.size(),
                                                       kind == kRows ? "" : ".trans");
    return assignment(format("{} {} {}, [%at];", ptx, opcode, listOf(targets)), writes);
  }

  // `a` has two words for each slice.
  Statement product(const std::vector<unsigned>& a, unsigned tile, bool ofIntegers, const std::vector<unsigned>& b) {
    const unsigned first = ofIntegers ? kIntegers : kFloats, to = first + 4 * tile;
    const unsigned from = below(8) ? to : first + 4 * below(kTiles);
    const bool aIsSigned = below(4), saturates = ofIntegers && below(4) == 0;
    Writes writes;
    for (unsigned index = 0; index < 4; ++index) {
      writes.emplace_back(to + index, [=](const Machine& machine, unsigned thread) {
        const uint32_t start = machine.registers[thread][from + index];
        const unsigned row = thread % kLanes / 4, column = thread % 4 * 2 + index % 2;
        int64_t sum = static_cast<int32_t>(start);
        float real = asFloat(start);
        for (unsigned word = 0; word < 4 * b.size(); ++word) {
          const uint32_t x = machine.registers[inWarpOf(thread, 4 * row + word % 4)][a[word / 4 * 2 + index / 2]];
          const uint32_t y = machine.registers[inWarpOf(thread, 4 * column + word % 4)][b[word / 4]];
          for (unsigned half : {0, 1}) real += halfIn(x, half) * halfIn(y, half);
          for (unsigned bit : {0, 8, 16, 24}) {
            const int64_t left = aIsSigned ? static_cast<int8_t>(x >> bit) : static_cast<uint8_t>(x >> bit);
            sum += left * static_cast<int8_t>(y >> bit);
          }
        }
        return ofIntegers ? static_cast<uint32_t>(saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum)
                          : bitsOf(real);
      });
    }
    const std::string form = ofIntegers ? format("k{}.row.col{}.s32.{}8.s8.s32", 16 * b.size(),
                                                 saturates ? ".satfinite" : "", aIsSigned ? 's' : 'u')
                                        : format("k{}.row.col.f32.f16.f16.f32", 8 * b.size());
    return assignment(format("mma.sync.aligned.m16n8{} {}, {}, {}, {};", form, listOf({to, to + 1, to + 2, to + 3}),
                             listOf(a), listOf(b), listOf({from, from + 1, from + 2, from + 3})),
                      writes);
  }

  Statement loneProduct() {
    const std::vector<unsigned> a = operands(4), b = operands(2);
    const unsigned tile = below(kTiles);
    return product(a, tile, below(2), b);
  }

  // As a real kernel's: it loads A and two tiles of B, if not always afresh, and multiplies.
  void addStepOfTile(std::vector<Statement>& parts) {
    const bool ofIntegers = below(2), hasTwoSlices = below(4), loadsAhead = below(4) == 0;
    const std::vector<unsigned> a{0, 1, 2, 3}, b{4, 5, 6, 7};
    auto addLoads = [&] {
      for (const auto* words : {&a, &b}) {
        if (below(4)) parts.push_back(load(*words));
      }
    };
    if (!loadsAhead) addLoads();
    for (unsigned tile = below(2); tile < kTiles; ++tile) {
      const unsigned first = b[tile % 2 * size_t{2}];
      parts.push_back(hasTwoSlices ? product(a, tile, ofIntegers, {first, first + 1})
                                   : product({0, 1}, tile, ofIntegers, {first}));
    }
    if (loadsAhead) addLoads();
  }

  // The same operation on a tile's four sums, with an operand for each row, each column or each element.
  Statement arithmetic() {
    const unsigned kind = below(4), pattern = below(3), other = 4 * below(2);
    const unsigned integers = kIntegers + 4 * below(kTiles), floats = kFloats + 4 * below(kTiles);
    const unsigned summed = kIntegers + 4 * below(kTiles);
    std::vector<Statement> parts;
    for (unsigned index = 0; index < 4; ++index) {
      const unsigned word = other + (pattern == 0 ? index / 2 : pattern == 1 ? index % 2 : index);
      const unsigned integer = integers + index, real = floats + index, sum = summed + index;
      auto add = [&](std::string ptx, unsigned target, auto formula) {
        parts.push_back(assignment(std::move(ptx), {{target, [=](const Machine& machine, unsigned thread) {
                                                       return formula(machine.registers[thread]);
                                                     }}}));
      };
      if (kind == 0) {
        add(format("mad.lo.u32 %r{0}, %r{1}, %r{2}, %r{0};", sum, integer, word), sum,
            [=](const auto& r) { return r[integer] * r[word] + r[sum]; });
      } else if (kind == 1) {
        add(format("setp.lt.s32 %p, %r{1}, 0; neg.f32 %t, %r{0}; selp.b32 %r{0}, %t, %r{0}, %p;", real, word), real,
            [=](const auto& r) { return r[real] ^ (r[word] & 0x8000'0000); });
      } else if (kind == 2) {
        const unsigned target = other + index % 2 * 2 + index / 2;  // A result becomes an A.
        add(format("mul.lo.u32 %t, %r{}, 0x10001; and.b32 %r{}, %t, {};", integer, target, kSmallHalves), target,
            [=](const auto& r) { return r[integer] * 0x10001 & kSmallHalves; });
      } else {
        add(format("xor.b32 %r{0}, %r{0}, %r{1};", integer, word), integer,
            [=](const auto& r) { return r[integer] ^ r[word]; });
      }
    }
    return joined(std::move(parts));
  }

  Statement exchange() {
    const unsigned target = below(kRegisters), distance = 1 + below(kLanes - 1);
    return assignment(format("shfl.sync.bfly.b32 %r{0}, %r{0}, {1}, 31, -1;", target, distance),
                      {{target, [=](const Machine& machine, unsigned thread) {
                          return machine.registers[thread ^ distance][target];
                        }}});
  }

  Statement changeOfSharedMemory() {
    const unsigned source = below(kWords), pitch = 1 + 2 * below(15);
    return {format("bar.sync 0; mad.lo.u32 %at, %thread, {}, %base; st.shared.b32 [%at], %r{}; bar.sync 0;", 4 * pitch,
                   source),
            [=](Machine& machine) {
              for (unsigned thread = 0; thread < kThreads; ++thread)
                machine.shared[size_t{thread} * pitch] = machine.registers[thread][source];
            }};
  }

  static Statement branch(unsigned mask, const Statement& body) {
    return {format("{{ and.b32 %t, %thread, {}; setp.ne.u32 %p, %t, 0; @%p bra SKIP;\n{}SKIP: }} bar.warp.sync -1;",
                   mask, body.ptx),
            [=](Machine& machine) {
              const auto before = machine.active;
              for (unsigned thread = 0; thread < kThreads; ++thread) machine.active[thread] &= !(thread & mask);
              body.run(machine);
              machine.active = before;
            }};
  }

  Statement divergentBranch() {
    const unsigned mask = 1 + below(kLanes - 1);
    return branch(mask, arithmetic());
  }

  Statement branchOfWarps(unsigned depth) { return branch(kLanes, sequence(1 + below(3), depth + 1)); }

  // The stepped pointer comes back afterwards, so that it stays in bounds.
  Statement loop(unsigned depth) {
    const unsigned step = kRowBytes * below(8);
    const Statement body = sequence(2 + below(4), depth + 1);
    return {format("{{ .reg .u32 %left; mov.u32 %left, %turns; setp.eq.u32 %p, %left, 0; @%p bra DONE;\nAGAIN:\n{}"
                   "add.u32 %stepped, %stepped, {}; sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra AGAIN;\n"
                   "DONE: mad.lo.u32 %stepped, %turns, -{}, %stepped; }}",
                   body.ptx, step, step),
            [=](Machine& machine) {
              for (uint32_t turn = 0; turn < machine.turns; ++turn, machine.stepped += step) body.run(machine);
              machine.stepped -= machine.turns * step;
            }};
  }

  std::minstd_rand random_;
};

}  // namespace

Program randomProgram(uint32_t seed) {
  Statement body = Generator(seed).sequence(12, 0);
  if (seed % 6 == 0) body.ptx += "bar.sync 1, 32;\n";  // A barrier for part of the block brings the resume loop.
  std::string loads, stores;
  for (unsigned index = 0; index < kRegisters; ++index) {
    loads += format("ld.global.b32 %r{}, [%own+{}];\n", index, 4 * index);
    stores += format("st.global.b32 [%own+{}], %r{};\n", 4 * index, index);
  }
  std::string ptx =
      format(R"(.version 8.7
      .target sm_89
      .address_size 64
      .entry run(.param .u64 state, .param .u32 turns) {{
        .reg .b32 %r<{0}>, %thread, %turns, %base, %stepped, %at, %t, %u; .reg .u64 %state, %own; .reg .pred %p;
        .shared .align 16 .b8 words[{1}];
        ld.param.u64 %state, [state]; ld.param.u32 %turns, [turns];
        mov.u32 %thread, %tid.x; mov.u32 %base, words; mad.lo.u32 %stepped, %thread, 48, %base;
        shl.b32 %t, %thread, 2;
        FILL: .pragma "nounroll"; mad.wide.u32 %own, %t, 1, %state; ld.global.b32 %u, [%own+{2}];
        add.u32 %at, %base, %t; st.shared.b32 [%at], %u; add.u32 %t, %t, {3}; setp.lt.u32 %p, %t, {1}; @%p bra FILL;
        bar.sync 0;
        mad.wide.u32 %own, %thread, {4}, %state;
        {5}{6}{7}ret;
      }})",
             kRegisters, kSharedBytes, sizeof(State::registers), 4 * kThreads, 4 * kRegisters, loads, body.ptx, stores);
  return {std::move(ptx), [run = body.run](State& state, uint32_t turns) {
            Machine machine{state, turns, 0, {}};
            machine.active.fill(true);
            run(machine);
            state.registers = machine.registers;
          }};
}

State randomState(uint32_t seed) {
  std::minstd_rand random(seed);
  auto word = [&] {
    auto half = [&] {
      return uint32_t{std::bit_cast<uint16_t>(static_cast<_Float16>(static_cast<int>(random() % 15) - 7))};
    };
    const uint32_t low = half();
    return low | half() << 16;
  };
  State state{};
  std::ranges::generate(state.shared, word);
  for (auto& registers : state.registers) {
    std::generate_n(registers.begin(), kWords, word);
    std::generate_n(&registers[kFloats], 4 * kTiles, [&] { return bitsOf(static_cast<float>(random() % 100)); });
    std::generate_n(&registers[kIntegers], 4 * kTiles, [&] { return random() * 2; });
  }
  return state;
}

}  // namespace ferry::matrix_test
