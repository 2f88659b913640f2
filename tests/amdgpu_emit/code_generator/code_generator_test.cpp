// The passes that Ferry adds to LLVM's code generator, on LLVM IR.
#include "amdgpu_emit/code_generator.h"

#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/SourceMgr.h>

#include "support/format.h"

namespace ferry::amdgpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;

enum class Move { Sink, Rematerialise };

// Does what LLVM 19 did to v_permlane: moves an instruction into the divergent branch that uses its result.
class FaultyPass final : public llvm::MachineFunctionPass {
 public:
  FaultyPass(llvm::StringRef opcode, Move move) : MachineFunctionPass(id), opcode_(opcode), move_(move) {}

  llvm::StringRef getPassName() const override { return "Faulty pass"; }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    llvm::MachineBasicBlock &entry = function.front(), &branch = *entry.getNextNode();
    for (llvm::MachineInstr& instruction : entry) {
      if (!function.getSubtarget().getInstrInfo()->getName(instruction.getOpcode()).starts_with(opcode_)) continue;
      if (move_ == Move::Rematerialise) {
        branch.insert(branch.begin(), function.CloneMachineInstr(&instruction));
        instruction.eraseFromParent();
      } else {
        branch.splice(branch.begin(), &entry, instruction.getIterator());
      }
      return true;
    }
    return false;
  }

 private:
  static inline char id;
  llvm::StringRef opcode_;
  Move move_;
};

class FaultyGenerator final : public CodeGenerator {
 public:
  FaultyGenerator(llvm::StringRef opcode, Move move) : opcode_(opcode), move_(move) {}

 private:
  void add(llvm::Pass* pass) override {
    if (isPass(*pass, "machine-sink")) CodeGenerator::add(new FaultyPass(opcode_, move_));
    CodeGenerator::add(pass);
  }

  llvm::StringRef opcode_;
  Move move_;
};

struct Generated {
  std::string assembly, errors;
  std::string ir;  // As instruction selection saw it.
};

Generated generate(CodeGenerator&& generator, const std::string& text, const char* architecture) {
  Generated result;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* errors) {
        if (diagnostic->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        diagnostic->print(printer);
      },
      &result.errors);
  llvm::TargetMachine& machine = machineFor(architecture);
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, problem, context);
  if (!module) throw std::runtime_error(problem.getMessage().str());
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  result.assembly = generator.generate(*module, machine, llvm::CodeGenFileType::AssemblyFile).str();
  llvm::raw_string_ostream(result.ir) << *module;
  return result;
}

struct Collective {
  const char* opcode;
  const char* call;  // Of %value, %test or %halves. It defines %result.
  const char* type = "i32";
};

std::string usedByOneLane(const Collective& collective) {
  return format(R"(
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr <16 x half>, ptr addrspace(1) %out, i32 %lane
        %value = load volatile i32, ptr addrspace(1) %own
        %halves = load volatile <16 x half>, ptr addrspace(1) %own
        %test = icmp ugt i32 %value, 9
        %result = call {0} @llvm.amdgcn.{1}
        %isFirst = icmp eq i32 %lane, 0
        br i1 %isFirst, label %use, label %done
      use:
        store {0} %result, ptr addrspace(1) %out
        br label %done
      done:
        ret void
      }})",
                collective.type, collective.call);
}

constexpr Collective kPermlane{"V_PERMLANEX16", "permlanex16(i32 poison, i32 %value, i32 1, i32 2, i1 false, i1 true)"};
constexpr Collective kCollectives[] = {
    kPermlane,
    {"V_PERMLANE16", "permlane16(i32 poison, i32 %value, i32 1, i32 2, i1 false, i1 true)"},
    {"V_MOV_B32_dpp", "update.dpp(i32 poison, i32 %value, i32 177, i32 15, i32 15, i1 true)"},
    {"V_READLANE", "readlane(i32 %value, i32 5)"},
    {"DS_BPERMUTE", "ds.bpermute(i32 %value, i32 %value)"},
    {"DS_SWIZZLE", "ds.swizzle(i32 %value, i32 1055)"},
    {"V_CMP_GT_U32", "ballot(i1 %test)"},
};

void expectCaughtOnlyWhenSunk(const Collective& collective, const char* architecture) {
  SCOPED_TRACE(format("{} on {}", collective.opcode, architecture));
  const std::string text = usedByOneLane(collective);
  EXPECT_EQ(generate(CodeGenerator(), text, architecture).errors, "");
  EXPECT_THAT(generate(FaultyGenerator(collective.opcode, Move::Sink), text, architecture).errors,
              AllOf(HasSubstr("Faulty pass"), HasSubstr(collective.opcode)));
}

TEST(ConvergenceVerifier, CatchesEachKindOfInstructionSinking) {
  for (const char* architecture : {"gfx1030", "gfx1100", "gfx1201"}) {
    for (const Collective& collective : kCollectives) expectCaughtOnlyWhenSunk(collective, architecture);
  }
  expectCaughtOnlyWhenSunk(
      {"V_WMMA", "wmma.f32.16x16x16.f16(<16 x half> %halves, <16 x half> %halves, <8 x float> zeroinitializer)",
       "<8 x float>"},
      "gfx1100");
  expectCaughtOnlyWhenSunk(
      {"V_WMMA", "wmma.i32.16x16x16.iu4(i1 true, i32 %value, i1 true, i32 %value, <8 x i32> zeroinitializer, i1 false)",
       "<8 x i32>"},
      "gfx1201");
}

TEST(ConvergenceVerifier, CatchesACopyInAnotherBlock) {
  EXPECT_THAT(
      generate(FaultyGenerator(kPermlane.opcode, Move::Rematerialise), usedByOneLane(kPermlane), "gfx1100").errors,
      HasSubstr(kPermlane.opcode));
}

TEST(ConvergenceVerifier, LeavesNoMarkInTheCode) {
  EXPECT_THAT(generate(CodeGenerator(), usedByOneLane({"", "ballot(i1 %test)"}), "gfx1100").assembly,
              testing::Not(HasSubstr("pcsection")));
}

// The high half is found to be a constant only after selection, and then leaves the loop.
TEST(ConvergenceVerifier, AllowsAMoveOfWhatWasFoldedToAConstant) {
  const Generated generated = generate(CodeGenerator(), R"(
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      entry:
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr i64, ptr addrspace(1) %out, i32 %lane
        br label %loop
      loop:
        %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
        %value = load volatile i32, ptr addrspace(1) %own
        %wide = zext i32 %value to i64
        %inverse = xor i64 %wide, -1
        %read = call i64 @llvm.amdgcn.readlane.i64(i64 %inverse, i32 5)
        %next = add i64 %sum, %read
        store volatile i64 %next, ptr addrspace(1) %own
        %again = icmp ugt i32 %value, 9
        br i1 %again, label %loop, label %done
      done:
        ret void
      })",
                                       "gfx1201");
  EXPECT_EQ(generated.errors, "");
  EXPECT_EQ(generated.assembly.find("v_readlane"), generated.assembly.rfind("v_readlane")) << generated.assembly;
}

// The inline assembly takes every register, so the allocator rematerialises the move where it may.
TEST(ConvergenceVerifier, AllowsAMoveIfTheKernelNeverDiverges) {
  auto branchingOn = [](std::string_view value) {
    return generate(CodeGenerator(),
                    format(R"(
        define amdgpu_kernel void @k(i32 %uniform) "amdgpu-num-vgpr"="24" {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %moved = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %lane, i32 177, i32 15, i32 15, i1 true)
          %isLow = icmp ult i32 {}, 3
          br i1 %isLow, label %use, label %done
        use:
          %many = call {{ <16 x i32>, <7 x i32> }} asm sideeffect "", "=&v,=&v,v"(i32 %lane)
          call void asm sideeffect "", "v,v"(i32 %moved, i32 %lane)
          br label %done
        done:
          ret void
        }})",
                           value),
                    "gfx1100");
  };
  const Generated uniform = branchingOn("%uniform"), divergent = branchingOn("%lane");
  EXPECT_EQ(uniform.errors + divergent.errors, "");
  EXPECT_GT(uniform.assembly.find("v_mov_b32_dpp"), uniform.assembly.find("%use"));
  EXPECT_LT(divergent.assembly.rfind("v_mov_b32_dpp"), divergent.assembly.find("%use"));
}

// LLVM 19 put the outer loop's if.break beside its condition, in the inner loop, and so lost the lanes that had left
// the inner loop before its last iteration.
TEST(CodeGenerator, LanesLeaveAnOuterLoopAtItsOwnLatch) {
  const std::string ir = generate(CodeGenerator(), R"(
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      entry:
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
        br label %outer
      outer:
        store volatile i32 0, ptr addrspace(1) %own
        br label %inner
      inner:
        %before = phi i1 [ false, %outer ], [ %leavesOuter, %inner ]
        %value = load volatile i32, ptr addrspace(1) %own
        %toggles = icmp ugt i32 %value, 20
        %leavesOuter = xor i1 %before, %toggles
        %leavesInner = icmp ult i32 %value, 7
        br i1 %leavesInner, label %latch, label %inner
      latch:
        store volatile i32 1, ptr addrspace(1) %own
        br i1 %leavesOuter, label %done, label %outer
      done:
        ret void
      })",
                                  "gfx1100")
                             .ir;
  const size_t latch = ir.find("\nlatch:");
  ASSERT_NE(latch, std::string::npos) << ir;
  EXPECT_THAT(ir.substr(latch), HasSubstr("if.break.i32(i1 %leavesOuter"));
}

}  // namespace
}  // namespace ferry::amdgpu
