#include "instrument/symbols/globals.h"

#include "instrument/recording/object_notes.h"
#include "instrument/recording/runtime_interface.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// Not the compiler's own tables, whose listing would keep a linker from dropping unused code.
bool isProgramData(const GlobalVariable &variable) {
  const StringRef name = variable.getName();
  return variable.getAddressSpace() == 0 && !variable.hasAppendingLinkage() && !name.starts_with("_ZT") &&
         !name.starts_with("llvm.") && !name.starts_with("memreel.") && !name.starts_with("__memreel") &&
         !name.starts_with("_TraceMemory") && variable.getSection() != "llvm.metadata" &&
         !variable.getSection().starts_with(".debug");
}

bool isExported(const GlobalVariable *variable) {
  return variable->hasExternalLinkage() || variable->hasCommonLinkage() || variable->hasWeakLinkage();
}

/// To list such a variable would keep `--gc-sections` from dropping it, and all that it refers to.
bool mustNotKeepAlive(const GlobalVariable &variable) {
  const auto model = variable.getParent()->getCodeModel();
  const bool isInReach = model != CodeModel::Medium && model != CodeModel::Large;
  return variable.isDSOLocal() && isInReach && variable.getInitializer()->needsRelocation();
}

Constant *wordAfter(GlobalVariable &slot, size_t index) {
  IRBuilder<> builder(slot.getContext());
  return cast<Constant>(at(builder, &slot, static_cast<int64_t>(sizeof(abi::ModuleSlot) + index * sizeof(uint64_t))));
}

/// A hidden symbol at the descriptor of the module that defines the variable.
std::string homeOf(const GlobalVariable &variable) {
  return ("memreel.home." + GlobalValue::dropLLVMManglingEscape(variable.getName()).split('@').first).str();
}

} // namespace

Globals::Globals(Module &module, bool forJit, SymbolTable &table) : module_(module), forJit_(forJit) {
  for (GlobalVariable &variable : module.globals()) {
    if (!isProgramData(variable) || (forJit && (variable.isThreadLocal() || variable.isDeclarationForLinker())))
      continue;
    // Nothing outside a group that the linker may discard can refer to its local symbols.
    if (!variable.isDeclarationForLinker() && !(variable.hasLocalLinkage() && variable.hasComdat()))
      add(variable, table);
    else if (variable.isDeclarationForLinker() && !variable.use_empty())
      declared_.push_back(&variable);
  }
}

void Globals::add(GlobalVariable &variable, SymbolTable &table) {
  const uint64_t bytes = module_.getDataLayout().getTypeAllocSize(variable.getValueType());
  SmallVector<DIGlobalVariableExpression *, 1> sources;
  variable.getDebugInfo(sources);
  // String literals have debug information without a name.
  erase_if(sources, [](const auto *source) { return source->getVariable()->getName().empty(); });
  if (bytes == 0 || (sources.empty() && variable.hasPrivateLinkage()))
    return;
  format::VariableSymbol symbol{.size = bytes};
  if (sources.empty()) {
    symbol.name = table.stringIndex(demangle(GlobalValue::dropLLVMManglingEscape(variable.getName())));
  } else {
    const std::optional<uint64_t> offset = partOffset(*sources[0]->getExpression());
    symbol = table.variable({sources[0]->getVariable(), offset.value_or(0)}, bytes);
    // The optimiser may keep a variable that has only two values as one bit.
    if (!offset || (variable.getValueType()->isIntegerTy(1) && bytesOf(sources[0]->getVariable()->getType()) != 1))
      symbol.type = 0;
  }
  (variable.isThreadLocal() ? table.symbols().threadLocals : table.symbols().globals).push_back(symbol);
  (variable.isThreadLocal() ? threadLocals_ : globals_).push_back(&variable);
}

bool Globals::areExported() const {
  return !forJit_ && (any_of(globals_, isExported) || any_of(threadLocals_, isExported));
}

Constant *Globals::makeLocator(GlobalVariable &slot) const {
  IRBuilder<> builder(module_.getContext());
  if (threadLocals_.empty())
    return ConstantPointerNull::get(builder.getPtrTy());
  Function *locator = Function::Create(FunctionType::get(builder.getVoidTy(), {builder.getInt64Ty()}, false),
                                       GlobalValue::PrivateLinkage, "memreel.locate", module_);
  locator->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", locator));
  for (const auto [index, variable] : enumerate(threadLocals_)) {
    Value *address = builder.CreatePtrToInt(builder.CreateThreadLocalAddress(variable), builder.getInt64Ty());
    builder.CreateStore(builder.CreateSub(address, locator->getArg(0)), wordAfter(slot, globals_.size() + index));
  }
  builder.CreateRetVoid();
  return locator;
}

Globals::Fields Globals::fieldsFor(GlobalVariable &descriptor) const {
  IRBuilder<> builder(module_.getContext());
  const size_t variables = globals_.size() + threadLocals_.size();
  GlobalVariable &slot =
      addSlot(module_, sizeof(abi::ModuleSlot) + variables * sizeof(uint64_t), "memreel.module_slot");
  std::vector<Constant *> words(globals_.begin(), globals_.end());
  SmallVector<GlobalValue *> notes;
  for (const auto [index, variable] : enumerate(globals_)) {
    if (forJit_ || !mustNotKeepAlive(*variable))
      continue;
    words[index] = ConstantPointerNull::get(builder.getPtrTy());
    GlobalVariable &note = addNote(module_, abi::NoteType::Global, {variable, wordAfter(slot, index)});
    note.setMetadata(LLVMContext::MD_associated, MDNode::get(module_.getContext(), ValueAsMetadata::get(variable)));
    note.setComdat(variable->getComdat());
    notes.push_back(&note);
  }
  if (!notes.empty())
    appendToCompilerUsed(module_, notes);

  for (const GlobalVariable *variable : declared_) {
    GlobalValue *home = module_.getNamedValue(homeOf(*variable));
    if (!home) {
      home = new GlobalVariable(module_, builder.getInt8Ty(), false, GlobalValue::ExternalWeakLinkage, nullptr,
                                homeOf(*variable));
      home->setVisibility(GlobalValue::HiddenVisibility);
    }
    words.push_back(home);
  }
  for (const GlobalVariable *variable : concat<GlobalVariable *const>(globals_, threadLocals_))
    if (!forJit_ && isExported(variable) && !module_.getNamedValue(homeOf(*variable)))
      GlobalAlias::create(builder.getInt8Ty(), 0, GlobalValue::WeakAnyLinkage, homeOf(*variable), &descriptor, &module_)
          ->setVisibility(GlobalValue::HiddenVisibility);

  Constant *contents = ConstantArray::get(ArrayType::get(builder.getPtrTy(), words.size()), words);
  auto *table =
      new GlobalVariable(module_, contents->getType(), true, GlobalValue::PrivateLinkage, contents, "memreel.globals");
  return {&slot, globals_.size(), threadLocals_.size(), declared_.size(), table, makeLocator(slot)};
}

} // namespace memreel::instrument
