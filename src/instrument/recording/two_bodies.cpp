#include "instrument/recording/two_bodies.h"

#include "instrument/recording/entry_switch.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// The assembler would refuse a second copy of a named label or a macro.
bool definesSymbols(const InlineAsm &assembly) {
  static const Regex definition(R"((^|[;\n])[ \t]*(([A-Za-z_.][A-Za-z0-9_.$]*|"[^"]*")[ \t]*:|\.(macro|equiv)[ \t]))"
                                R"(|\.l?comm[ \t])");
  std::string text(assembly.getAsmString());
  std::ranges::replace(text, '\n', ';');
  return definition.match(text);
}

bool canCopyCode(const Function &function) {
  return !function.hasPrologueData() && none_of(instructions(function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->isInlineAsm() && definesSymbols(*cast<InlineAsm>(call->getCalledOperand()));
  });
}

/// The variables that hold addresses of a function's labels, or lead to such a variable, and the code that uses them.
/// Each body needs tables of its own labels.
struct LabelTables {
  SetVector<GlobalVariable *> variables;
  SmallPtrSet<Function *, 2> users;
  bool areSeenFromOutside = false;

  explicit LabelTables(Function &function) {
    SetVector<User *> reached;
    for (BasicBlock &block : function)
      if (BlockAddress *label = BlockAddress::lookup(&block))
        reached.insert(label);
    for (size_t i = 0; i < reached.size(); ++i) {
      if (auto *instruction = dyn_cast<Instruction>(reached[i])) {
        users.insert(instruction->getFunction());
        continue;
      }
      if (auto *global = dyn_cast<GlobalValue>(reached[i])) {
        auto *variable = dyn_cast<GlobalVariable>(global);
        if (variable && variable->isDiscardableIfUnused())
          variables.insert(variable);
        else
          areSeenFromOutside = true;
      }
      reached.insert(reached[i]->user_begin(), reached[i]->user_end());
    }
  }
};

SetVector<Function *> functionsToCopy(ArrayRef<Function *> functions) {
  SetVector<Function *> chosen;
  for (Function *function : functions)
    if (canCopyCode(*function))
      chosen.insert(function);
  // Code with one body could use only one copy of a table, so the labels in it must have one body too.
  for (bool changed = true; changed;) {
    const DenseSet<Function *> copied(chosen.begin(), chosen.end());
    changed = chosen.remove_if([&](Function *function) {
      const LabelTables tables(*function);
      return tables.areSeenFromOutside || !all_of(tables.users, [&](Function *user) { return copied.contains(user); });
    });
  }
  return chosen;
}

/// The function that holds `use`, if that is the callee of a call.
Function *callerAt(const Use &use) {
  auto *call = dyn_cast<CallBase>(use.getUser());
  return call && call->isCallee(&use) ? call->getFunction() : nullptr;
}

/// Whether no linker can put another definition in the function's place. Tests keep a function from being inlined so
/// that lld's `--wrap` can replace it.
bool isFinalDefinition(const Function &function) {
  return function.hasLocalLinkage() || (function.isDSOLocal() && !function.isInterposable() && !function.hasComdat() &&
                                        !function.hasFnAttribute(Attribute::NoInline));
}

} // namespace

TwoBodies::TwoBodies(Module &module, ArrayRef<Function *> functions)
    : module_(module), tracedBodies_(functions.begin(), functions.end()) {
  const SetVector<Function *> copied = functionsToCopy(functions);
  ValueToValueMapTy plainLabels;
  SetVector<GlobalVariable *> tables;
  SetVector<Function *> labelUsers;
  DenseSet<const Function *> copies;
  for (Function *function : copied) {
    const LabelTables labels(*function);
    ValueToValueMapTy parts;
    Function *plain = plainBodies_[function] = CloneFunction(function, parts);
    plain->setComdat(function->getComdat());
    copies.insert(plain);
    for (BasicBlock &block : *function)
      if (BlockAddress *label = BlockAddress::lookup(&block))
        plainLabels[label] = BlockAddress::get(cast<BasicBlock>(parts[&block]));
    for (GlobalVariable *table : labels.variables) {
      if (!tables.insert(table))
        continue;
      auto *copy = new GlobalVariable(module, table->getValueType(), table->isConstant(), GlobalValue::PrivateLinkage,
                                      nullptr, "memreel.labels", nullptr, table->getThreadLocalMode());
      copy->setAlignment(table->getAlign());
      copy->setComdat(function->getComdat());
      plainLabels[table] = copy;
    }
    labelUsers.insert(labels.users.begin(), labels.users.end());
  }
  constexpr auto kOnlyWhatIsMapped =
      static_cast<RemapFlags>(int{RF_NoModuleLevelChanges} | int{RF_IgnoreMissingLocals});
  for (GlobalVariable *table : tables)
    cast<GlobalVariable>(plainLabels[table])
        ->setInitializer(MapValue(table->getInitializer(), plainLabels, kOnlyWhatIsMapped));
  for (Function *user : labelUsers)
    if (Function *plain = plainBodies_.lookup(user))
      for (Instruction &instruction : instructions(*plain))
        RemapInstruction(&instruction, plainLabels, kOnlyWhatIsMapped);

  // A function that only traced bodies call is cheaper to record, so plain bodies let go of the originals now.
  for (const auto &[traced, plain] : plainBodies_)
    traced->replaceUsesWithIf(plain, [&](Use &use) { return copies.contains(callerAt(use)); });
}

void TwoBodies::connect(const RuntimeInterface &runtime) {
  if (plainBodies_.empty())
    return;
  Constant &isRecorded = defineRecordingFlag(module_, runtime);
  for (const auto &[traced, plain] : plainBodies_) {
    const bool staysDirect = isFinalDefinition(*plain);
    bool needsSwitch = !plain->hasLocalLinkage();
    traced->removeDeadConstantUsers();
    traced->replaceUsesWithIf(plain, [&](Use &use) {
      const bool stays = isa<BlockAddress>(use.getUser()) || (staysDirect && tracedBodies_.contains(callerAt(use)));
      needsSwitch |= !stays;
      return !stays;
    });
    plain->takeName(traced);
    traced->setName(plain->getName() + ".traced");
    traced->setLinkage(GlobalValue::InternalLinkage);
    if (needsSwitch)
      addEntrySwitch(*plain, *traced, isRecorded);
  }
}

} // namespace memreel::instrument
