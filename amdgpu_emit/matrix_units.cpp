// Lowers the matrix products of devicelib/matrix.cl to WMMA.
//
// WMMA computes 16x16 and PTX's mma 16x8, so two products that share their A fragment become one WMMA. Its accumulator
// has another layout across the lanes. The conversion, ferry_mma_exchange, is its own inverse: two in a row cancel, and
// those of a loop that only accumulates move out of the loop.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

using llvm::CallInst;
using llvm::Value;

constexpr char kExchange[] = "ferry_mma_exchange";
constexpr char kPairedSuffix[] = "_paired";
constexpr unsigned kTileSums = 4, kUnitSums = 2 * kTileSums;

enum ProductArgument : uint8_t { kMask, kLane, kRows, kColumns, kSums };

// A lane's accumulator elements for two tiles, as integers or floats.
using Sums = llvm::SmallVector<Value*, kUnitSums>;

void declareCollective(llvm::Function& function) {
  function.setConvergent();
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
}

// Appends calls of replacements/matrix.cl.
class UnitBuilder : public llvm::IRBuilder<> {
 public:
  explicit UnitBuilder(llvm::Instruction* before) : IRBuilder(before) {}

  llvm::Type* sumsType() { return llvm::FixedVectorType::get(getInt32Ty(), kUnitSums); }

  Value* call(llvm::StringRef name, llvm::ArrayRef<Value*> arguments) {
    auto types = llvm::to_vector(llvm::map_range(arguments, [](Value* argument) { return argument->getType(); }));
    auto callee = BB->getModule()->getOrInsertFunction(name, llvm::FunctionType::get(sumsType(), types, false));
    declareCollective(*cast<llvm::Function>(callee.getCallee()));
    return CreateCall(callee, arguments);
  }

  Value* vector(llvm::Type* type, llvm::ArrayRef<Value*> elements) {
    Value* result = llvm::PoisonValue::get(type);
    for (auto [index, element] : enumerate(elements)) {
      result = CreateInsertElement(result, CreateBitCast(element, type->getScalarType()), index);
    }
    return result;
  }

  Value* exchange(const Sums& sums) { return call(kExchange, vector(sumsType(), sums)); }

  Sums elements(Value* vector) {
    Sums sums(cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
    for (auto [index, sum] : enumerate(sums)) sum = CreateExtractElement(vector, index);
    return sums;
  }
};

// `second` may be `first` itself, which then wastes half of the WMMA.
void multiplyTogether(CallInst& first, CallInst& second) {
  UnitBuilder builder(&second);
  Sums sums = builder.elements(first.getArgOperand(kSums));
  sums.append(builder.elements(second.getArgOperand(kSums)));
  Value* product = builder.call((first.getCalledFunction()->getName() + kPairedSuffix).str(),
                                {first.getArgOperand(kLane), first.getArgOperand(kRows), first.getArgOperand(kColumns),
                                 second.getArgOperand(kColumns), builder.exchange(sums)});
  sums = builder.elements(builder.call(kExchange, product));
  first.replaceAllUsesWith(builder.vector(first.getType(), llvm::ArrayRef(sums).take_front(kTileSums)));
  if (&second != &first) {
    second.replaceAllUsesWith(builder.vector(second.getType(), llvm::ArrayRef(sums).take_back(kTileSums)));
    second.eraseFromParent();
  }
  first.eraseFromParent();
}

// Finds the next product with the same A fragment, and sinks `first`'s users below it. Returns `first` if it cannot.
CallInst& makeRoomForPartner(CallInst& first) {
  llvm::SmallSetVector<llvm::Instruction*, 16> dependents;
  dependents.insert(&first);
  auto depends = [&](Value* operand) { return dependents.contains(dyn_cast<llvm::Instruction>(operand)); };
  for (llvm::Instruction* next = first.getNextNode(); next; next = next->getNextNode()) {
    if (llvm::any_of(next->operands(), depends)) {
      if (next->mayHaveSideEffects() || next->mayReadFromMemory() || next->isTerminator()) break;
      dependents.insert(next);
      continue;
    }
    auto* second = dyn_cast<CallInst>(next);
    if (second && second->getCalledFunction() == first.getCalledFunction() &&
        second->getArgOperand(kRows) == first.getArgOperand(kRows)) {
      for (llvm::Instruction* dependent : reverse(dependents.getArrayRef().drop_front())) dependent->moveAfter(second);
      return *second;
    }
  }
  return first;
}

void pairProducts(llvm::Function& kernel, llvm::ArrayRef<llvm::Function*> helpers) {
  llvm::SmallVector<llvm::WeakVH> products;
  for (llvm::BasicBlock& block : kernel) {
    for (llvm::Instruction& instruction : block) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call && llvm::is_contained(helpers, call->getCalledFunction())) products.emplace_back(call);
    }
  }
  for (Value* product : products) {
    if (auto* first = cast_or_null<CallInst>(product)) multiplyTogether(*first, makeRoomForPartner(*first));
  }
}

Value* withoutCasts(Value* value) {
  while (auto* cast = dyn_cast_or_null<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

// Null for an element that is not known.
Sums inputsOf(CallInst& exchange) {
  Sums sums(kUnitSums);
  for (auto [index, sum] : enumerate(sums)) sum = withoutCasts(findScalarElement(exchange.getArgOperand(0), index));
  return sums;
}

// A value that is an element of an exchange's result.
struct Exchanged {
  Value* from = nullptr;
  uint64_t index = 0;
};

Exchanged asExchanged(Value* value) {
  using namespace llvm::PatternMatch;
  Value* vector = nullptr;
  uint64_t index = 0;
  if (!value || !match(withoutCasts(value), m_ExtractElt(m_Value(vector), m_ConstantInt(index)))) return {};
  auto* call = dyn_cast<CallInst>(vector);
  if (!call || call->getCalledFunction()->getName() != kExchange) return {};
  return {call->getArgOperand(0), index};
}

// The vector that exchanging these would give, if it exists already.
Value* findExchanged(const Sums& sums) {
  Value* from = asExchanged(sums[0]).from;
  for (auto [index, sum] : enumerate(sums)) {
    Exchanged element = asExchanged(sum);
    if (element.from != from || element.index != index) return nullptr;
  }
  return from;
}

llvm::SmallVector<CallInst*> exchangesIn(llvm::Module& module) {
  llvm::SmallVector<CallInst*> calls;
  if (llvm::Function* exchange = module.getFunction(kExchange)) {
    for (llvm::User* user : exchange->users()) calls.push_back(cast<CallInst>(user));
  }
  return calls;
}

// Hoists the conversion of a loop-carried accumulator to the preheader. DCE later removes the old phis.
void exchangeBefore(llvm::Loop& loop, CallInst& exchange) {
  Sums first, next;
  for (Value* sum : inputsOf(exchange)) {
    auto* phi = dyn_cast_or_null<llvm::PHINode>(sum);
    if (!phi || phi->getParent() != loop.getHeader()) return;
    first.push_back(phi->getIncomingValueForBlock(loop.getLoopPreheader()));
    next.push_back(phi->getIncomingValueForBlock(loop.getLoopLatch()));
  }
  auto* product = dyn_cast_or_null<llvm::Instruction>(findExchanged(next));
  if (!product || !loop.contains(product)) return;

  UnitBuilder preheader(loop.getLoopPreheader()->getTerminator());
  llvm::PHINode* phi = UnitBuilder(&loop.getHeader()->front()).CreatePHI(preheader.sumsType(), 2);
  phi->addIncoming(preheader.exchange(first), loop.getLoopPreheader());
  phi->addIncoming(product, loop.getLoopLatch());
  exchange.replaceAllUsesWith(phi);
  exchange.eraseFromParent();
}

// Sinks conversions to the loop's exit. The loop is in LCSSA form, so each live-out value passes through a phi.
void exchangeAfter(llvm::Loop& loop) {
  llvm::BasicBlock& exit = *loop.getExitBlock();
  UnitBuilder builder(&*exit.getFirstInsertionPt());
  llvm::DenseMap<Value*, Value*> exchanged;
  for (llvm::PHINode& phi : exit.phis()) {
    auto [from, index] = asExchanged(phi.getIncomingValue(0));
    if (!isa_and_present<llvm::Instruction>(from) || !loop.contains(cast<llvm::Instruction>(from))) continue;
    if (!exchanged[from]) exchanged[from] = builder.call(kExchange, from);
    phi.replaceAllUsesWith(builder.CreateBitCast(builder.CreateExtractElement(exchanged[from], index), phi.getType()));
  }
}

void removeExchanges(llvm::Function& kernel) {
  llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  auto outermostFirst = loops.getLoopsInPreorder();
  for (llvm::Loop* loop : reverse(outermostFirst)) {
    // An exchange needs the whole warp. A product does too, so if each iteration has one, the whole warp enters
    // and leaves together.
    if (!loop->isLoopSimplifyForm() || !loop->getExitBlock() || loop->getExitingBlock() != loop->getLoopLatch())
      continue;
    for (CallInst* exchange : exchangesIn(*kernel.getParent())) {
      if (loop->contains(exchange)) exchangeBefore(*loop, *exchange);
    }
    exchangeAfter(*loop);
  }

  for (CallInst* exchange : exchangesIn(*kernel.getParent())) {
    Sums sums = inputsOf(*exchange);
    bool isUniform = isa_and_present<llvm::Constant>(sums[0]) && all_equal(sums);
    if (Value* known = isUniform ? exchange->getArgOperand(0) : findExchanged(sums))
      exchange->replaceAllUsesWith(known);
  }
}

}  // namespace

void useMatrixUnits(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::SmallVector<llvm::Function*> helpers;
  for (llvm::Function& function : module) {
    if (!hasReplacement((function.getName() + kPairedSuffix).str(), machine)) continue;
    function.deleteBody();
    declareCollective(function);
    helpers.push_back(&function);
  }
  if (helpers.empty()) return;

  llvm::Function& kernel = *module.getFunction(abi::kEntryPoint);
  optimise(module, machine, "cgscc(function-attrs),function(sroa,early-cse,simplifycfg)");
  pairProducts(kernel, helpers);
  optimise(module, machine, "function(instsimplify,loop-simplify,lcssa)");
  removeExchanges(kernel);
  replaceHelpers(module, machine);
}

}  // namespace ferry::amdgpu
