#include "passes/matrices/addresses.h"

#include <algorithm>
#include <unordered_set>

namespace ferry::ir::passes::matrices {
namespace {

constexpr size_t kMostTerms = 8;
constexpr uint32_t kLaneMask = abi::kWarpSize - 1;

template <class Entry>
LaneTable tabulate(Entry entry) {
  LaneTable table;
  for (unsigned lane = 0; lane < table.size(); ++lane) table[lane] = entry(lane);
  return table;
}

}  // namespace

LaneAddresses::LaneAddresses(Editor& editor) : editor_(editor), threadValues_(editor.function()) {
  for (Value each : editor.function().instructions()) {
    if (each->type != kI32 && each->type != kI64) continue;
    if (Sum sum = combine(each); sum.terms.size() <= kMostTerms && !sum.terms.contains(each)) sums_[each] = sum;
  }
}

LaneAddresses::Sum LaneAddresses::sumOf(Value value) const {
  if (value->isConstant()) return {{}, static_cast<uint32_t>(value->immediate)};
  auto known = sums_.find(value);
  return known == sums_.end() ? Sum{{{value, 1}}} : known->second;
}

LaneAddresses::Sum LaneAddresses::combine(Value value) {
  Sum result;
  auto add = [&](Value part, uint32_t factor) {
    const Sum sum = sumOf(part);
    for (auto [term, coefficient] : sum.terms) result.terms[term] += factor * coefficient;
    result.constant += factor * sum.constant;
  };
  const std::vector<Value>& operands = value->operands;
  const bool byConstant = operands.size() == 2 && operands[1]->isConstant();
  if (value->op == Op::Add || value->op == Op::Sub) {
    add(operands[0], 1);
    add(operands[1], value->op == Op::Add ? 1 : -1);
  } else if (value->op == Op::Mul && byConstant) {
    add(operands[0], operands[1]->immediate);
  } else if (value->op == Op::Shl && byConstant && operands[1]->immediate < kI32.bits()) {
    add(operands[0], 1U << operands[1]->immediate);
  } else if ((value->op == Op::Trunc || value->op == Op::ZExt || value->op == Op::SExt) &&
             operands[0]->type.bits() >= kI32.bits()) {
    add(operands[0], 1);
  } else if (value->op == Op::Phi && stepsUniformly(value)) {
    add(operands[0], 1);
    Value distance =
        editor_.at(editor_.after(value), [&](Builder& builder) { return builder.sub(value, operands[0]); });
    result.terms[*distances_.insert(distance).first] = 1;
  } else {
    result.terms[value] = 1;
  }
  return result;
}

// Whether it is a loop's pointer that differs between lanes, and that all lanes of a warp move by the same amounts.
bool LaneAddresses::stepsUniformly(Value phi) const {
  const Block* header = phi->block;
  if (!editor_.loops().isHeader(header->id) || phi->operands.size() != 2 || !editor_.isEnteredTogether(header) ||
      editor_.isWarpUniform(phi, header))
    return false;
  std::unordered_set<Value> seen{phi};
  for (std::vector<Value> pending{phi->operands[1]}; !pending.empty();) {
    Value each = pending.back();
    pending.pop_back();
    if (!seen.insert(each).second) continue;
    if (!each->block || !editor_.loops().contains(header->id, each->block->id)) return false;
    auto isUniform = [&](size_t operand) { return editor_.isWarpUniform(each->operands[operand], each->block); };
    if ((each->op == Op::Add || each->op == Op::Sub) && isUniform(1)) {
      pending.push_back(each->operands[0]);
    } else if (each->op == Op::Add && isUniform(0)) {
      pending.push_back(each->operands[1]);
    } else if (each->op == Op::Select && isUniform(0)) {
      pending.insert(pending.end(), each->operands.begin() + 1, each->operands.end());
    } else if (each->op == Op::Phi && editor_.isEnteredTogether(each->block)) {
      pending.insert(pending.end(), each->operands.begin(), each->operands.end());
    } else {
      return false;
    }
  }
  return true;
}

LaneAddresses::Parts LaneAddresses::partsOf(Value address) const {
  const Sum sum = sumOf(address);
  Parts parts{.constant = sum.constant};
  for (auto term : sum.terms) {
    const bool isOfThread = editor_.isOriginal(term.first) && !threadValues_.of(term.first).empty();
    (isOfThread ? parts.ofThread : parts.others).insert(term);
  }
  return parts;
}

Value LaneAddresses::laneValue(const LaneTable& table) {
  Value& value = laneValues_[table];
  if (!value) value = editor_.at(editor_.start(), [&](Builder& builder) { return lookUp(builder, table); });
  return value;
}

// Copies the value's computation, from the other lane's index on.
Value LaneAddresses::inLane(Value ofThread, Value lane) {
  auto copyOf = [&](Value value) -> Value& { return recomputed_[{value, lane}]; };
  return editor_.at(editor_.start(), [&](Builder& builder) {
    for (std::vector<Value> stack{ofThread}; !stack.empty();) {
      Value top = stack.back();
      auto missing = std::ranges::find_if(top->operands, [&](Value each) { return each->block && !copyOf(each); });
      if (missing != top->operands.end()) {
        stack.push_back(*missing);
        continue;
      }
      stack.pop_back();
      if (copyOf(top)) continue;
      Instruction copy = *top;
      for (Value& operand : copy.operands) operand = operand->block ? copyOf(operand) : operand;
      Value made = builder.append(std::move(copy));
      copyOf(top) = top->op == Op::LocalId ? builder.bitOr(builder.bitAnd(made, ~kLaneMask), lane) : made;
    }
    return copyOf(ofThread);
  });
}

// Each lane's sum of its terms of one kind.
Value LaneAddresses::chooseByLane(const PartsByLane& parts, Terms Parts::* kind, Point point,
                                  const std::function<Value(Value)>& termValue) {
  return editor_.at(point, [&](Builder& builder) {
    Value result = nullptr;
    for (auto each = parts.begin(); each != parts.end(); ++each) {
      auto isAlike = [&](const Parts* other) { return other->*kind == *each->*kind; };
      if (std::any_of(parts.begin(), each, isAlike)) continue;
      Value sum = builder.i32(0);
      for (auto [term, coefficient] : *each->*kind)
        sum = builder.add(sum, builder.mul(builder.resize(kI32, termValue(term)), coefficient));
      Value wantsIt = laneValue(tabulate([&](unsigned lane) { return isAlike(parts[lane]); }));
      result = result ? builder.select(builder.ne(wantsIt, 0), sum, result) : sum;
    }
    return result;
  });
}

// All of the address that depends on the thread's index alone.
Address LaneAddresses::partOfThread(const Sources& sources, const PartsByLane& parts, Value lane) {
  const LaneTable constants = tabulate([&](unsigned each) { return parts[each]->constant + sources[each].offset; });
  const uint32_t threads = editor_.function().maxThreads;
  std::vector<uint32_t> table(threads);
  for (uint32_t thread = 0; thread < threads; ++thread) {
    const uint32_t own = thread & kLaneMask;
    const uint32_t source = std::min(thread - own + sources[own].lane, threads - 1);  // A partial warp loads nothing.
    table[thread] = constants[own];
    for (auto [term, coefficient] : parts[own]->ofThread) table[thread] += coefficient * threadValues_.of(term)[source];
  }
  auto leastOf = [](const auto& all) {
    return std::ranges::min(all, {}, [](uint32_t each) { return static_cast<int32_t>(each); });
  };
  const uint32_t least = leastOf(table), leastConstant = leastOf(constants);
  for (uint32_t& entry : table) entry -= least;

  Value& base = tables_[std::move(table)];
  if (!base) {
    Value terms =
        chooseByLane(parts, &Parts::ofThread, editor_.start(), [&](Value term) { return inLane(term, lane); });
    Value rest = laneValue(tabulate([&](unsigned each) { return constants[each] - leastConstant; }));
    base = editor_.at(editor_.start(),
                      [&](Builder& builder) { return builder.add(builder.add(terms, rest), leastConstant - least); });
  }
  return {base, least};
}

Value LaneAddresses::otherTerm(Value term, Value lane, Point use) {
  if (distances_.contains(term) || editor_.isWarpUniform(term, use.block)) return term;
  const Point ready = editor_.after(term), point = editor_.forShuffle(ready, use);
  auto shuffle = [&](Builder& builder) {
    return builder.shuffle(builder.allLanes(), builder.resize(kI32, term), lane);
  };
  if (point.block != ready.block) return editor_.at(point, shuffle);
  Value& shared = shuffled_[{term, lane}];
  if (!shared) shared = editor_.at(point, shuffle);
  return shared;
}

Address LaneAddresses::gather(const Sources& sources, Point use) {
  std::map<Value, Parts> known;
  PartsByLane parts;
  for (size_t lane = 0; lane < parts.size(); ++lane) {
    auto [entry, isNew] = known.try_emplace(sources[lane].address);
    if (isNew) entry->second = partsOf(entry->first);
    parts[lane] = &entry->second;
  }
  Value lane = laneValue(tabulate([&](unsigned each) { return sources[each].lane; }));
  Address address = partOfThread(sources, parts, lane);
  Value others = chooseByLane(parts, &Parts::others, use, [&](Value term) { return otherTerm(term, lane, use); });
  address.base = editor_.at(use, [&](Builder& builder) { return builder.add(others, address.base); });
  return address;
}

}  // namespace ferry::ir::passes::matrices
