// A thread's local arrays share one alloca, the frame, which SROA promotes to registers only if every offset in it is
// constant. This rewrites a dynamically indexed access as extractelement or insertelement over the few slots that it
// can address, as AMDGPUPromoteAlloca does for a whole small array.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

constexpr unsigned kWordBytes = 4;
constexpr uint64_t kLargestFrameBytes = uint64_t{64} * kWordBytes;
// Each slot costs a comparison and a select.
constexpr uint64_t kMaxSlots = 16;

// A load or store, and the least and greatest offsets that it can have.
struct AccessRange {
  llvm::Instruction* access;
  uint64_t bytes, first, last;
};

class FrameAccess : llvm::IRBuilder<> {
 public:
  FrameAccess(llvm::AllocaInst& frame, const AccessRange& range)
      : IRBuilder(range.access),
        frame_(frame),
        access_(*range.access),
        bits_(getIntNTy(8 * range.bytes)),
        stride_(std::max<uint64_t>(range.bytes, kWordBytes)),
        first_(llvm::alignDown(range.first, stride_)),
        slots_((range.last - first_) / stride_ + 1) {}

  void replace() {
    llvm::Value* offset = CreateSub(offsetOf(getLoadStorePointerOperand(&access_)), getInt32(first_));
    llvm::Value* slot = CreateUDiv(offset, getInt32(stride_));
    // An access of less than a word is a bit field of its slot.
    llvm::Type* whole = getIntNTy(8 * stride_);
    llvm::Value* shift = llvm::ConstantInt::get(whole, 0);
    if (bits_ != whole) shift = CreateShl(CreateURem(offset, getInt32(kWordBytes)), 3);

    llvm::SmallVector<llvm::Value*> choices;
    llvm::Value* words = llvm::PoisonValue::get(llvm::FixedVectorType::get(getInt32Ty(), stride_ / kWordBytes));
    for (uint64_t word = 0; word < stride_ / kWordBytes; ++word) {
      words = CreateInsertElement(words, CreateExtractElement(choices.emplace_back(loadSlots(word)), slot), word);
    }
    llvm::Value* old = CreateBitCast(words, whole);
    if (auto* store = dyn_cast<llvm::StoreInst>(&access_)) {
      llvm::Value* field = CreateShl(CreateZExt(CreateBitCast(store->getValueOperand(), bits_), whole), shift);
      if (bits_ != whole) {
        llvm::Value* mask = CreateShl(CreateZExt(llvm::Constant::getAllOnesValue(bits_), whole), shift);
        field = CreateOr(field, CreateAnd(CreateFreeze(old), CreateNot(mask)));
      }
      words = CreateBitCast(field, words->getType());
      for (auto [word, choice] : enumerate(choices)) {
        storeSlots(word, CreateInsertElement(choice, CreateExtractElement(words, word), slot));
      }
    } else {
      access_.replaceAllUsesWith(CreateBitCast(CreateTrunc(CreateLShr(old, shift), bits_), access_.getType()));
    }
    access_.eraseFromParent();
  }

 private:
  llvm::Value* offsetOf(llvm::Value* address) {
    if (address == &frame_) return getInt32(0);
    llvm::Value* offset = offsetOf(cast<llvm::Instruction>(address)->getOperand(0));
    auto* step = dyn_cast<llvm::GetElementPtrInst>(address);
    return step ? CreateAdd(offset, emitGEPOffset(this, frame_.getDataLayout(), step)) : offset;
  }

  llvm::Value* addressOf(uint64_t slot, uint64_t word) {
    return CreatePtrAdd(&frame_, getInt32(first_ + slot * stride_ + word * kWordBytes));
  }

  // A vector of the given word of every slot.
  llvm::Value* loadSlots(uint64_t word) {
    llvm::Value* choices = llvm::PoisonValue::get(llvm::FixedVectorType::get(getInt32Ty(), slots_));
    for (uint64_t slot = 0; slot < slots_; ++slot) {
      choices = CreateInsertElement(choices, CreateLoad(getInt32Ty(), addressOf(slot, word)), slot);
    }
    return choices;
  }

  void storeSlots(uint64_t word, llvm::Value* choices) {
    for (uint64_t slot = 0; slot < slots_; ++slot) {
      CreateStore(CreateExtractElement(choices, slot), addressOf(slot, word));
    }
  }

  llvm::AllocaInst& frame_;
  llvm::Instruction& access_;
  llvm::Type* bits_;
  uint64_t stride_, first_, slots_;
};

// The dynamically indexed accesses. Empty if any of them cannot be rewritten, since the frame then stays in memory.
llvm::SmallVector<AccessRange> findDynamicAccesses(llvm::AllocaInst& frame, uint64_t frameBytes) {
  llvm::Function& kernel = *frame.getFunction();
  llvm::TargetLibraryInfoImpl noLibrary(llvm::Triple(kernel.getParent()->getTargetTriple()));
  llvm::TargetLibraryInfo library(noLibrary);
  llvm::AssumptionCache assumptions(kernel);
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  llvm::ScalarEvolution evolution(kernel, library, assumptions, dominators, loops);

  llvm::SmallVector<AccessRange> accesses;
  for (llvm::Instruction& access : instructions(kernel)) {
    llvm::Value* address = getLoadStorePointerOperand(&access);
    if (!address || getUnderlyingObject(address) != &frame) continue;
    llvm::ConstantRange range = evolution.getSignedRange(evolution.removePointerBase(evolution.getSCEV(address)));
    if (range.isSingleElement()) continue;

    uint64_t bytes = frame.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
    if (bytes > frameBytes || getLoadStoreAlignment(&access) < bytes) return {};
    int64_t first = std::max<int64_t>(range.getSignedMin().getSExtValue(), 0);
    int64_t last = std::min(range.getSignedMax().getSExtValue(), static_cast<int64_t>(frameBytes - bytes));
    if (first > last || (last - first) / bytes >= kMaxSlots) return {};
    accesses.push_back({&access, bytes, static_cast<uint64_t>(first), static_cast<uint64_t>(last)});
  }
  return accesses;
}

}  // namespace

void fixFrameAddresses(llvm::Module& module) {
  for (llvm::Instruction& instruction : module.getFunction(abi::kEntryPoint)->getEntryBlock()) {
    auto* frame = dyn_cast<llvm::AllocaInst>(&instruction);
    if (!frame) continue;
    uint64_t bytes = module.getDataLayout().getTypeAllocSize(frame->getAllocatedType());
    if (bytes > kLargestFrameBytes) return;
    for (const AccessRange& range : findDynamicAccesses(*frame, bytes)) FrameAccess(*frame, range).replace();
    return;
  }
}

}  // namespace ferry::amdgpu
