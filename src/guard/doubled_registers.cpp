#include "guard/doubled_registers.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

using namespace llvm;

namespace memreel::guard {
namespace {

// Loads, stores and additions all keep their two address parts in these operands.
constexpr unsigned kBaseOperand = 1;
constexpr unsigned kIndexOperand = 2;

struct DoubledUse {
  MachineInstr *user;
  MachineInstr *extension;
};

// AArch64's opcode and register enumerations are not among LLVM's installed headers, so names stand in for them.
StringRef opcodeName(const MachineInstr &instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
}

MCRegister flagsRegister(const MachineFunction &function) {
  const TargetRegisterInfo &info = *function.getSubtarget().getRegisterInfo();
  for (unsigned reg = 1; reg < info.getNumRegs(); ++reg)
    if (StringRef(info.getName(reg)) == "NZCV")
      return reg;
  report_fatal_error("memreel guard: this AArch64 backend has no NZCV register");
}

bool mayBeExtension(const MachineInstr &instruction) {
  return instruction.isSubregToReg() || opcodeName(instruction) == "SBFMXri";
}

MachineInstr *definitionBehindCopies(const MachineOperand &operand, const MachineRegisterInfo &registers) {
  for (const MachineOperand *use = &operand; use->isReg() && use->isUse() && use->getReg().isVirtual();) {
    MachineInstr *definition = registers.getVRegDef(use->getReg());
    if (!definition || !definition->isCopy())
      return definition;
    use = &definition->getOperand(1);
  }
  return nullptr;
}

// Additions count because MachineSink can fold `ADD x, x` into an access and so create the duplicate itself.
SmallVector<DoubledUse> findDoubledUses(MachineFunction &function) {
  const MachineRegisterInfo &registers = function.getRegInfo();
  SmallVector<DoubledUse> uses;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &user : block) {
      if (user.getNumOperands() <= kIndexOperand || user.isDebugInstr())
        continue;
      MachineInstr *source = definitionBehindCopies(user.getOperand(kIndexOperand), registers);
      if (source && source == definitionBehindCopies(user.getOperand(kBaseOperand), registers) &&
          mayBeExtension(*source) && (user.mayLoadOrStore() || opcodeName(user).starts_with("ADDX")))
        uses.push_back({&user, source});
    }
  }
  return uses;
}

bool clobbers(const MachineInstr &extension, MCRegister flags) {
  const MachineOperand &last = extension.getOperand(extension.getNumOperands() - 1);
  return last.isReg() && last.isImplicit() && last.isDef() && last.getReg() == flags;
}

DoubledFold describe(const DoubledUse &use) {
  DoubledFold fold;
  raw_string_ostream instruction(fold.instruction);
  use.user->print(instruction, /*IsStandalone=*/true, /*SkipOpers=*/false, /*SkipDebugLoc=*/true,
                  /*AddNewLine=*/false);
  fold.instruction.resize(std::min(fold.instruction.size(), fold.instruction.find(" :: "))); // Memory operands.
  raw_string_ostream(fold.doubledRegister) << printReg(use.extension->getOperand(0).getReg());
  for (const MachineInstr *located : {use.user, use.extension}) {
    if (const DILocation *location = located->getDebugLoc(); location && location->getLine() != 0) {
      fold.file = location->getFilename();
      fold.line = location->getLine();
      break;
    }
  }
  return fold;
}

} // namespace

// MachineSink folds a definition into all of its users or into none, so a doubled extension is either left alone
// or hits the bug: blocking it loses no good fold. An instruction that clobbers the flags is never folded but still
// sinks, and the clobber changes no register's uses or pressure, so every other decision stays as it was.
bool sinkWithoutDoubledFolds(MachineFunction &function, function_ref<bool()> runSink) {
  const SmallVector<DoubledUse> uses = findDoubledUses(function);
  if (uses.empty())
    return runSink();

  const MCRegister flags = flagsRegister(function);
  for (const DoubledUse &use : uses)
    if (!clobbers(*use.extension, flags))
      use.extension->addOperand(MachineOperand::CreateReg(flags, /*isDef=*/true, /*isImp=*/true, /*isKill=*/false,
                                                          /*isDead=*/true));
  const bool changed = runSink();
  // Sinking into loops may have cloned or erased the marked instructions, so look for them afresh.
  for (MachineBasicBlock &block : function)
    for (MachineInstr &instruction : block)
      if (mayBeExtension(instruction) && clobbers(instruction, flags))
        instruction.removeOperand(instruction.getNumOperands() - 1);
  return changed;
}

// With an unrelated index register each access is queued once, so the real pass survives, and it erases exactly
// the extensions that it would have folded twice.
std::vector<DoubledFold> findDoubledFolds(MachineFunction &function, function_ref<bool()> runSink) {
  MachineRegisterInfo &registers = function.getRegInfo();
  const MCInstrDesc &undefined = function.getSubtarget().getInstrInfo()->get(TargetOpcode::IMPLICIT_DEF);
  std::vector<std::pair<Register, DoubledFold>> suspects;
  for (const DoubledUse &use : findDoubledUses(function)) {
    suspects.emplace_back(use.extension->getOperand(0).getReg(), describe(use));
    MachineOperand &index = use.user->getOperand(kIndexOperand);
    index.setReg(registers.cloneVirtualRegister(index.getReg()));
    BuildMI(*use.user->getParent(), *use.user, DebugLoc(), undefined, index.getReg());
  }
  runSink();

  std::vector<DoubledFold> folds;
  for (auto &[extension, fold] : suspects)
    if (registers.def_empty(extension))
      folds.push_back(std::move(fold));
  return folds;
}

} // namespace memreel::guard
