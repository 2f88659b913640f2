#include "passes/scheduling/resume_loop.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "abi/status.h"
#include "abi/thread_state.h"
#include "ir/builder.h"
#include "passes/hubs.h"
#include "passes/scheduling/convergence.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

class ResumeLoop {
 public:
  ResumeLoop(Function& function, SuspendPoints points, const abi::Target& target)
      : function_(function), points_(std::move(points)), target_(target), builder_(function, nullptr) {}

  void build() {
    // A block may have back edges to several loops, so its terminator gets a block that no point will split.
    std::map<Block*, Block*> ends;
    for (SuspendPoints::BackEdge& edge : points_.backEdges) {
      Block*& end = ends[edge.from];
      if (!end) end = splitBlock(function_, *edge.from, edge.from->instructions.size() - 1);
      edge.from = end;
    }
    Block* prologue = function_.entry();
    const std::vector<Block*> points = splitAtPoints();
    demoteValues(function_);
    const size_t kernelsVariables = function_.variables.size();

    builder_.moveTo(prologue);
    prologue->instructions.pop_back();
    state_ = builder_.variable(builder_.i32(kFerryReady));
    resumeAt_ = builder_.variable(builder_.i32(0));
    mask_ = builder_.variable(builder_.i32(0));
    request_ = builder_.variable(builder_.i32(0));
    votes_ = builder_.variable(builder_.i32(0));
    round_ = builder_.variable(builder_.i32(0));
    Block *round = function_.addBlock(), *turn = function_.addBlock();
    resumptions_ = {prologue->successors[0]};
    builder_.jump(round);
    Builder(function_, round).jump(turn);
    endOfTurn_ = function_.addBlock();

    for (const SuspendPoints::BackEdge& edge : points_.backEdges) suspendOn(edge);
    for (Block* block : points) suspendAt(*block);
    const Hub hub{endOfTurn_, suspensions_};
    routeThroughHubs(function_, {&hub, 1}, kernelsVariables);

    // If the back end could see which case comes next, it would thread jumps around the loop and undo it.
    builder_.moveTo(turn);
    resumptions_.push_back(endOfTurn_);
    builder_.switchOn(builder_.opaque(builder_.select(isIn(kFerryReady), builder_.read(resumeAt_), -1)), resumptions_);

    builder_.moveTo(endOfTurn_);
    builder_.write(state_, builder_.opaque(builder_.read(state_)));
    if (!kinds_.empty()) performCollectives();
    bool spins = std::ranges::any_of(points_.backEdges, &SuspendPoints::BackEdge::spins);
    if (!kinds_.empty() || !std::ranges::all_of(points_.backEdges, &SuspendPoints::BackEdge::spins))
      repeatIf(anyLane(isIn(kFerryReady)), turn);
    repeatIf(endRound(spins), round);
    builder_.exit();
    promoteVariables(function_);
  }

 private:
  // A kind of collective, with the variables through which its sites hand it operands.
  struct Kind {
    Instruction model;
    std::vector<Variable> operands;
    Variable result;
  };

  bool isPoint(Value each) const {
    return each->endsThread() || (each->id < points_.instructions.size() && points_.instructions[each->id]);
  }

  // Starts a block at each point, and returns those blocks. The entry keeps what comes before its first point, so that
  // those values need not be carried round the loop.
  std::vector<Block*> splitAtPoints() {
    std::vector<Block*> points;
    splitBlock(function_, *function_.entry(), function_.entry()->instructions.size() - 1);
    for (size_t id = 0, count = function_.blocks.size(); id < count; ++id) {
      Block& block = *function_.blocks[id];
      for (size_t index = block.instructions.size(); index-- > 0;) {
        if (isPoint(block.instructions[index])) points.push_back(splitBlock(function_, block, index));
      }
    }
    return points;
  }

  Value isIn(unsigned state) { return builder_.eq(builder_.read(state_), state); }
  Value anyLane(Value predicate) { return builder_.ne(builder_.ballot(builder_.allLanes(), predicate), 0); }

  void repeatIf(Value condition, Block* start) {
    Block* after = function_.addBlock();
    builder_.branch(condition, start, after);
    builder_.moveTo(after);
  }

  // Ends the thread's turn. The builder moves to where it resumes.
  void suspend(unsigned state) {
    builder_.write(state_, state);
    builder_.write(resumeAt_, resumptions_.size());
    suspensions_.push_back(builder_.block());
    builder_.jump(resumptions_.emplace_back(function_.addBlock()));
    builder_.moveTo(resumptions_.back());
  }

  void suspendOn(const SuspendPoints::BackEdge& edge) {
    builder_.moveTo(function_.addBlock());
    std::ranges::replace(edge.from->successors, edge.header, builder_.block());
    suspend(edge.spins ? kFerryYielded : kFerryReady);
    builder_.jump(edge.header);
  }

  Variable handOver(const Instruction& collective) {
    auto kind = std::ranges::find_if(kinds_, [&](const Kind& each) { return areOfOneKind(each.model, collective); });
    if (kind == kinds_.end()) {
      kind = kinds_.insert(kind, {collective, {mask_}, function_.addVariable(collective.type)});
      for (Value operand : collective.operands | std::views::drop(1))
        kind->operands.push_back(function_.addVariable(operand->type));
    }
    for (size_t i = 0; i < collective.operands.size(); ++i) builder_.write(kind->operands[i], collective.operands[i]);
    suspend(kFerryAtCollective + (kind - kinds_.begin()));
    return kind->result;
  }

  Variable requestBarrier(const Instruction& barrier) {
    hasBarriers_ = true;
    Value request = builder_.i32(0);
    if (barrier.op == Op::NamedBarrier) {
      hasNamedBarriers_ = true;
      Value warps = builder_.binary(Op::UDiv, barrier.operands[1], abi::kWarpSize);
      request = builder_.bitOr(barrier.operands[0], builder_.shl(warps, +kFerryBarrierWarpsShift));
      request = builder_.bitOr(request, builder_.select(barrier.operands[2], +kFerryVotesTrue, 0));
      if (BarrierKind(barrier.immediate) == BarrierKind::Arrive) request = builder_.bitOr(request, +kFerryArriveOnly);
    }
    builder_.write(request_, request);
    suspend(kFerryAtBarrier);
    return votes_;
  }

  // Replaces a point by a request to the scheduler. Only reads of its operands come before it in its block.
  void suspendAt(Block& block) {
    auto position = std::ranges::find_if(block.instructions, [&](Value each) { return isPoint(each); });
    Instruction& instruction = **position;
    std::vector<Value> rest(position + (instruction.type == kVoid), block.instructions.end());
    block.instructions.erase(position, block.instructions.end());
    std::vector<Block*> successors = std::move(block.successors);
    builder_.moveTo(&block);
    if (instruction.endsThread()) {
      traps_ |= instruction.op == Op::Trap;
      builder_.write(state_, +kFerryExited);
      suspensions_.push_back(&block);
      return builder_.exit();
    }
    Variable result = isWarpCollective(instruction) ? handOver(instruction) : requestBarrier(instruction);
    instruction = {
        .op = Op::Read, .type = instruction.type, .id = instruction.id, .immediate = static_cast<uint32_t>(result)};
    for (Value each : rest) each->block = builder_.block();
    builder_.block()->instructions = std::move(rest);
    builder_.block()->successors = std::move(successors);
  }

  void performCollectives() {
    Value state = builder_.read(state_), mask = builder_.read(mask_), all = builder_.allLanes();
    // A collective is complete when each lane of its mask has exited, or waits at the same kind with the same mask.
    Value present = builder_.call("ferry_match_64", kI32, {all, builder_.concatenate(mask, state)}, Op::CallCollective);
    Value remaining = builder_.ballot(all, builder_.ne(state, +kFerryExited));
    Value complete = builder_.eq(builder_.bitAnd(builder_.bitAnd(mask, remaining), builder_.bitNot(present)), 0);
    for (size_t index = 0; index < kinds_.size(); ++index) {
      builder_.ifThen(builder_.bitAnd(complete, builder_.eq(state, kFerryAtCollective + index)), [&] {
        Instruction collective = kinds_[index].model;
        std::ranges::transform(kinds_[index].operands, collective.operands.begin(),
                               [&](Variable each) { return builder_.read(each); });
        Value result = builder_.append(std::move(collective));
        if (kinds_[index].model.op == Op::Shuffle) result = zeroFromOtherSites(result);
        if (result->type != kVoid) builder_.write(kinds_[index].result, result);
        builder_.write(state_, +kFerryReady);
      });
    }
  }

  // Lanes that wait at different shuffles all run this one instruction. A source lane that is at another site, and not
  // in the mask, counts as absent and gives 0.
  Value zeroFromOtherSites(Value shuffle) {
    Value mask = shuffle->operands[0], source = shuffle->operands[2], site = builder_.read(resumeAt_);
    Value isAtSameSite = builder_.eq(builder_.shuffle(mask, site, source), site);
    return builder_.select(builder_.bitOr(isAtSameSite, builder_.isBitSet(mask, source)), shuffle, 0);
  }

  void moveState(Value condition, unsigned from, unsigned to) {
    builder_.write(state_, builder_.select(builder_.bitAnd(condition, isIn(from)), to, builder_.read(state_)));
  }

  // Returns whether there is to be another round.
  Value endRound(bool spins) {
    if (spins && traps_) {  // The thread that this one waits for may have trapped.
      builder_.ifThen(isIn(kFerryYielded), [&] {
        Access error{.order = Order::Relaxed, .scope = Scope::System, .offset = offsetof(FerryStatus, error)};
        moveState(builder_.ne(builder_.load(kI32, builder_.hidden(abi::Hidden::Status), error), 0), kFerryYielded,
                  kFerryExited);
      });
    }
    if (spins) moveState(builder_.boolean(true), kFerryYielded, kFerryReady);
    if (hasNamedBarriers_) return endRoundOfNamedBarriers();
    if (hasBarriers_ || (spins && !target_.has.independentWarps)) return endRoundOfBlock(spins || !kinds_.empty());
    return anyLane(builder_.bitNot(isIn(kFerryExited)));
  }

  // A thread raises a flag by storing the round's number in it. Odd and even rounds have their own flags, so one
  // barrier is enough; and a flag that happens to hold the number costs only a round.
  Value endRoundOfBlock(bool mayBeRunning) {
    Value round = builder_.add(builder_.read(round_), 1);
    builder_.write(round_, round);
    Value flags = builder_.add(builder_.shl(builder_.bitAnd(round, 1), 3), function_.reserveSharedWords(4));
    const Access alive{.space = Space::Shared, .order = Order::Relaxed, .scope = Scope::Block};
    Access running = alive;
    running.offset = 4;
    builder_.ifThen(builder_.bitNot(isIn(kFerryExited)), [&] {
      builder_.store(flags, round, alive);
      if (mayBeRunning)
        builder_.ifThen(builder_.bitNot(isIn(kFerryAtBarrier)), [&] { builder_.store(flags, round, running); });
    });
    builder_.barrier();
    auto isRaised = [&](Access flag) {
      return builder_.eq(builder_.load(kI32, flags, {.space = flag.space, .offset = flag.offset}), round);
    };
    moveState(mayBeRunning ? builder_.bitNot(isRaised(running)) : builder_.boolean(true), kFerryAtBarrier, kFerryReady);
    return isRaised(alive);
  }

  Value endRoundOfNamedBarriers() {
    Value words = builder_.convert(Op::SharedPointer, kSharedPointer,
                                   builder_.i32(function_.reserveSharedWords(kFerryBarrierWords)));
    Value round = builder_.read(round_);
    builder_.write(round_, 1);
    Value reply = builder_.call("ferry_barrier_round", kI32,
                                {words, builder_.threadIndex(), builder_.threadsInBlock(), round, builder_.read(state_),
                                 builder_.read(request_)},
                                Op::CallWithEffects);
    builder_.write(votes_, builder_.bitAnd(reply, +kFerryVotesMask));
    moveState(builder_.ne(builder_.bitAnd(reply, +kFerryReleased), 0), kFerryAtBarrier, kFerryReady);
    return builder_.ne(builder_.bitAnd(reply, +kFerryBlockAlive), 0);
  }

  Function& function_;
  SuspendPoints points_;
  const abi::Target& target_;
  Builder builder_;
  Variable state_{}, resumeAt_{};  // A FerryThreadState, and an index into resumptions_.
  Variable mask_{};                // Of the collective at which the thread waits.
  Variable request_{}, votes_{};   // To and from the barrier at which it waits: see abi/thread_state.h.
  Variable round_{};
  Block* endOfTurn_ = nullptr;
  std::vector<Block*> suspensions_, resumptions_;
  std::vector<Kind> kinds_;
  bool hasBarriers_ = false, hasNamedBarriers_ = false, traps_ = false;
};

}  // namespace

void buildResumeLoop(Function& function, SuspendPoints points, const abi::Target& target) {
  ResumeLoop(function, std::move(points), target).build();
}

}  // namespace ferry::ir::passes
