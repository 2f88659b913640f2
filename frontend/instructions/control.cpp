#include "abi/status.h"
#include "frontend/instructions/lowering.h"
#include "frontend/lowering/call_site.h"
#include "frontend/lowering/kernel_lowering.h"

namespace ferry::frontend {
namespace {

void lowerBra(Lowering& in) {
  in.jump(in.frame().blockAt(in.operand(0)));
  in.unreachable();
}

void lowerBrx(Lowering& in) {
  const ptx::Operand& list = in.operand(1);
  const std::vector<ptx::Label>& labels = in.frame().body().labels;
  if (list.kind != ptx::Operand::Kind::Label || labels[list.index].kind != ptx::Label::Kind::BranchTargets) {
    ptx::reject(list.text, "expected the label of a .branchtargets list");
  }
  std::vector<ir::Block*> targets;
  for (const ptx::Operand& label : labels[list.index].targets) targets.push_back(in.frame().blockAt(label));
  in.switchOn(in.source(0), targets);
  in.unreachable();
}

// Repacks the words as 64-bit ones, and pads them with zeros to `bytes` bytes.
Words paddedTo(Lowering& in, const Words& words, uint64_t bytes) {
  Words padded(bytes / 8, in.i64(0));
  for (unsigned bit = 0; ir::Value word : words) {
    padded[bit / 64] = in.bitOr(padded[bit / 64], in.shl(in.resize(ir::kI64, word), bit % 64));
    bit += word->type.bits();
  }
  return padded;
}

Words argumentsFor(Lowering& in, const CallSite& site, const ptx::Function& callee) {
  Frame& frame = in.frame();
  if (!callee.isDefined() || !accepts(callee, site.signature))
    in.invalid(format("the call does not fit the definition of '{}'", callee.name));
  Words arguments;
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const ptx::Variable& formal = callee.parameters[i];
    Words words;
    if (i < site.arguments.size()) {
      frame.appendWords(in, site.arguments[i], formal.isUnsized ? site.signature.parameters[i] : formal.size, words);
    }
    std::ranges::copy(formal.isUnsized ? paddedTo(in, words, formal.size) : words, std::back_inserter(arguments));
  }
  return arguments;
}

void takeResults(Lowering& in, const CallSite& site, const ptx::Function& callee, std::span<const ir::Value> words) {
  for (size_t i = 0; i < site.results.size(); ++i)
    in.frame().takeWords(in, site.results[i], callee.results[i].size, words);
}

void callFunction(Lowering& in, const CallSite& site, uint32_t index) {
  KernelLowering& kernel = in.frame().kernel();
  const ptx::Function& callee = kernel.program().function(index);
  if (!callee.isDefined()) {
    throw ptx::Fault{site.target->text, format("Ferry does not let kernels call {}", callee.name),
                     Failure::Unsupported};
  }
  takeResults(in, site, callee,
              kernel.call(in, in.frame().function(), callee.definition, argumentsFor(in, site, callee)));
}

// An indirect call chooses among the functions whose address is taken, and that fit it.
void lowerCall(Lowering& in) {
  const CallSite site(in.statement().opcode, in.statement().operands, in.frame().body());
  if (site.isDirect()) return callFunction(in, site, site.target->index);

  KernelLowering& kernel = in.frame().kernel();
  ir::Value address = in.get(*site.target, *ptx::findType("u32"));
  const std::vector<uint32_t> candidates = kernel.program().indirectCallees(site.signature);
  if (auto dispatcher = kernel.dispatcherFor(candidates)) {
    const ptx::Function& model = kernel.program().function(candidates[0]);
    Words arguments = argumentsFor(in, site, model);
    arguments.push_back(address);
    return takeResults(in, site, model, kernel.call(in, in.frame().function(), *dispatcher, arguments));
  }
  kernel.chooseCallee(in, address, candidates, [&](uint32_t candidate) { callFunction(in, site, candidate); });
}

void lowerRet(Lowering& in) {
  in.jump(in.frame().returnBlock());
  in.unreachable();
}

void lowerExit(Lowering& in) {
  if (in.frame().isSystemCall()) {  // A system call exits only after it has reported an error.
    in.exitAfterError();
  } else {
    in.exit();
  }
  in.unreachable();
}

void lowerAlloca(Lowering& in) {
  uint64_t alignment = in.operandCount() > 2 ? in.number(2) : 8;
  if (!std::has_single_bit(alignment) || alignment > 1 << 23)
    in.invalid("an alignment must be a power of two, up to 2^23");
  in.result(in.resize(in.type().held,
                      in.frame().kernel().allocateOnStack(in, in.source(1), std::max<uint64_t>(alignment, 8))));
}

void lowerStackSave(Lowering& in) { in.result(in.resize(in.type().held, in.read(in.frame().kernel().stackTop()))); }

void lowerStackRestore(Lowering& in) { in.write(in.frame().kernel().stackTop(), in.resize(ir::kI32, in.source(0))); }

constexpr Rule kControlRules[] = {
    {"bra{.uni}", "_", lowerBra},
    {"brx.idx{.uni}", "u32, _", lowerBrx, 30},
    {"call{.uni}", "_, _?, _?, _?", lowerCall},
    {"ret{.uni}", "", lowerRet},
    {"exit", "", lowerExit},
    {"trap", "", [](Lowering& in) { in.trap(kFerryTrap); }},
    {"brkpt", "", [](Lowering& in) { in.trap(kFerryTrap); }, 11},
    {"nanosleep.u32", "T",
     [](Lowering& in) { in.call("ferry_sleep", ir::kVoid, {in.source(0)}, ir::Op::CallWithEffects); }, 70},
    {"pmevent{.mask}", "#", ignoreHint},
    {"alloca(.u32|.u64)", "=T, T, #?", lowerAlloca, 52},
    {"stacksave(.u32|.u64)", "=T", lowerStackSave, 52},
    {"stackrestore(.u32|.u64)", "T", lowerStackRestore, 52},
    // Grids of one stream never overlap, so each has waited for the one before.
    {"griddepcontrol(.launch_dependents|.wait)", "", ignoreHint, 90},
    {"setmaxnreg(.inc|.dec).sync.aligned.u32", "#", ignoreHint, 90},
};

}  // namespace

Rules controlRules() { return kControlRules; }

}  // namespace ferry::frontend
