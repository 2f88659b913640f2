// Instructions that move data between lanes.
#include "virtual_gpu/rdna/isa/lane_shuffle.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

constexpr int kRowLanes = 16;

template <class Function>
LaneShuffle shuffleBy(Function sourceOf) {
  LaneShuffle shuffle;
  for (unsigned lane = 0; lane < kLanes; ++lane) shuffle.from[lane] = sourceOf(lane);
  return shuffle;
}

// The same choice within each run of lanes.
LaneShuffle shuffleWithinRuns(const std::vector<unsigned>& choices) {
  return shuffleBy([&](unsigned lane) { return lane - lane % choices.size() + choices[lane % choices.size()]; });
}

std::optional<LaneShuffle> parseRowControl(Statement& statement) {
  if (const auto choices = statement.list("quad_perm"); !choices.empty()) return shuffleWithinRuns(choices);
  if (statement.flag("row_mirror")) return shuffleBy([](unsigned lane) { return lane ^ 15; });
  if (statement.flag("row_half_mirror")) return shuffleBy([](unsigned lane) { return lane ^ 7; });
  static constexpr std::pair<std::string_view, int (*)(int position, int n)> kControls[] = {
      {"row_shl", [](int position, int n) { return position + n; }},
      {"row_shr", [](int position, int n) { return position - n; }},
      {"row_ror", [](int position, int n) { return (position - n) & (kRowLanes - 1); }},
      {"row_share", [](int, int n) { return n; }},
      {"row_xmask", [](int position, int n) { return position ^ n; }},
  };
  for (const auto& [name, sourceOf] : kControls) {
    const auto n = statement.number(name);
    if (!n) continue;
    return shuffleBy([&](int lane) {
      const int position = sourceOf(lane % kRowLanes, static_cast<int>(*n));
      return position >= 0 && position < kRowLanes ? lane - lane % kRowLanes + position : LaneShuffle::kNoLane;
    });
  }
  return {};
}

void runShuffle(Wave& wave, const LaneShuffle& shuffle, const Operand& to, const Operand& from) {
  Lanes values;
  const LaneMask written = shuffle.apply(wave.vgpr[from.index], values, wave.exec());
  wave.writeLanes(to.index, values, written);
}

// Two scalars hold four bits for each place in a row; `kOtherRow` is XORed into the lane that they choose.
template <unsigned kOtherRow>
Action bindPermuteRows(Statement& statement) {
  const Operand to = statement.destination(), from = statement.source();
  const Operand low = statement.source(), high = statement.source();
  const uint32_t options = statement.mask("op_sel");
  return [=](Wave& wave) {
    const uint64_t choices = static_cast<uint32_t>(wave.readScalar(low)) | wave.readScalar(high) << 32;
    LaneShuffle shuffle = shuffleBy(
        [&](unsigned lane) { return ((lane & kRowLanes) ^ kOtherRow) | (choices >> lane % kRowLanes * 4 & 15); });
    shuffle.readsInactive = options & 1;
    shuffle.zeroIfMissing = options & 2;
    runShuffle(wave, shuffle, to, from);
  };
}

Action bindSwizzle(Statement& statement) {
  constexpr unsigned kQuadMode = 0x8000, kRotateMode = 0xc000;
  const Operand to = statement.destination(), from = statement.source();
  const unsigned pattern = statement.immediate();
  statement.flag("offset");
  statement.footprint().uses(kLdsPipe);
  if (pattern >= kRotateMode) refuse("the rotating and FFT modes of", statement.mnemonic());
  const LaneShuffle shuffle = shuffleBy([&](unsigned lane) {
    if (pattern >= kQuadMode) return (lane & ~3U) | (pattern >> lane % 4 * 2 & 3);
    return (((lane & pattern) | pattern >> 5) ^ pattern >> 10) % kLanes;
  });
  return [=](Wave& wave) { runShuffle(wave, shuffle, to, from); };
}

// Each lane gives the byte address of the lane that it reads from (backward), or writes to.
template <bool kBackward>
Action bindPermute(Statement& statement) {
  const Operand to = statement.destination(), address = statement.source(), from = statement.source();
  const auto offset = static_cast<uint32_t>(statement.number("offset").value_or(0));
  statement.footprint().uses(kLdsPipe);
  return [=](Wave& wave) {
    const auto partner = [&](unsigned lane) { return (wave.vgpr[address.index][lane] + offset) / 4 % kLanes; };
    if constexpr (kBackward) {
      runShuffle(wave, shuffleBy(partner), to, from);
    } else {
      Lanes values{};
      forEachLane(wave.exec(), [&](unsigned lane) { values[partner(lane)] = wave.vgpr[from.index][lane]; });
      wave.writeLanes(to.index, values, wave.exec());
    }
  };
}

Action bindReadFirstLane(Statement& statement) {
  const Operand to = statement.destination(), from = statement.source();
  return [=](Wave& wave) { wave.writeScalar(to, wave.readLane(from, std::countr_zero(wave.exec()) % kLanes)); };
}

Action bindReadLane(Statement& statement) {
  const Operand to = statement.destination(), from = statement.source(), lane = statement.source();
  return [=](Wave& wave) { wave.writeScalar(to, wave.readLane(from, wave.readScalar(lane) % kLanes)); };
}

Action bindWriteLane(Statement& statement) {
  const Operand to = statement.destination(), from = statement.source(), lane = statement.source();
  return [=](Wave& wave) { wave.vgpr[to.index][wave.readScalar(lane) % kLanes] = wave.readScalar(from); };
}

Action bindSwap(Statement& statement) {
  const Operand a = statement.destination(), b = statement.destination();
  return [=](Wave& wave) {
    forEachLane(wave.exec(), [&](unsigned lane) { std::swap(wave.vgpr[a.index][lane], wave.vgpr[b.index][lane]); });
  };
}

Action bindSwapHalves(Statement& statement) {
  const Operand a = statement.destinationOrHalf(), b = statement.destinationOrHalf();
  for (const Operand& half : {a, b}) statement.footprint().writes(half, half.part);
  const unsigned aShift = a.part == Operand::Part::High ? 16 : 0, bShift = b.part == Operand::Part::High ? 16 : 0;
  return [=](Wave& wave) {
    forEachLane(wave.exec(), [&](unsigned lane) {
      uint32_t &first = wave.vgpr[a.index][lane], &second = wave.vgpr[b.index][lane];
      const uint32_t difference = (first >> aShift ^ second >> bShift) & 0xffff;
      first ^= difference << aShift;
      second ^= difference << bShift;
    });
  };
}

}  // namespace

LaneMask LaneShuffle::apply(const Lanes& in, Lanes& out, LaneMask exec) const {
  const LaneMask readable = readsInactive ? kAllLanes : exec;
  LaneMask found = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const bool present = from[lane] != kNoLane && hasLane(readable, from[lane]);
    out[lane] = present ? in[from[lane]] : 0;
    found |= LaneMask{present} << lane;
  }
  return exec & enabled & (zeroIfMissing ? kAllLanes : found);
}

std::optional<LaneShuffle> parseDpp(Statement& statement) {
  std::optional<LaneShuffle> shuffle = parseRowControl(statement);
  if (shuffle) {
    const int64_t rows = statement.number("row_mask").value_or(15), banks = statement.number("bank_mask").value_or(15);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (!hasLane(rows, lane / kRowLanes) || !hasLane(banks, lane / 4 % 4)) shuffle->enabled &= ~(1U << lane);
    }
    shuffle->zeroIfMissing = statement.flag("bound_ctrl");
  } else if (const auto choices = statement.list("dpp8"); !choices.empty()) {
    shuffle = shuffleWithinRuns(choices);
  }
  if (shuffle) shuffle->readsInactive = statement.flag("fi");
  return shuffle;
}

void addCrossLane(Opcodes& table) {
  table.add("v_readfirstlane_b32", bindReadFirstLane);
  table.add("v_readlane_b32", bindReadLane);
  table.add("v_writelane_b32", bindWriteLane);
  table.add("v_swap_b32", bindSwap);
  table.add("v_swap_b16", bindSwapHalves);
  table.add("v_permlane16_b32", bindPermuteRows<0>);
  table.add("v_permlanex16_b32", bindPermuteRows<kRowLanes>);
  table.add("ds_swizzle_b32", bindSwizzle);
  table.add("ds_bpermute_b32", bindPermute<true>);
  table.add("ds_permute_b32", bindPermute<false>);
}

}  // namespace rdna
