#include "instrument/symbols/block_holders.h"

#include "format/symbols.h"
#include "instrument/symbols/allocations.h"
#include "instrument/symbols/pointer_uses.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kNotes = "memreel.holders";
constexpr StringLiteral kHelperNotes = "memreel.helpers";

auto keyOf(const DILocation &at) { return std::tuple(at.getScope()->getSubprogram(), at.getLine(), at.getColumn()); }

bool isInLibrary(const DISubprogram &function) {
  SmallString<128> path(function.getFilename().starts_with("/") ? "" : function.getDirectory());
  (path += path.empty() || path.back() == '/' ? "" : "/") += function.getFilename();
  return format::isInstalledFile(path.str());
}

bool hasMethod(const DICompositeType &type, StringRef name) {
  return any_of(type.getElements(), [&](const DINode *element) {
    return isa_and_nonnull<DISubprogram>(element) && cast<DISubprogram>(element)->getName() == name;
  });
}

/// A class template that can be indexed or walked, as a home-made vector can.
bool isMethodOfContainer(const DISubprogram &function) {
  const auto *type = dyn_cast_or_null<DICompositeType>(function.getScope());
  return type && !type->getTemplateParams().empty() &&
         (hasMethod(*type, "operator[]") || (hasMethod(*type, "begin") && hasMethod(*type, "end")));
}

/// Such as `template <class T> T *make(size_t)`, or `double *new_vector(int)`.
bool hasAllocatorsSignature(const DISubprogram &function) {
  const DIDerivedType *result = asPointer(resultOf(function));
  if (!result || none_of(drop_begin(function.getType()->getTypeArray()), [](const DIType *parameter) {
        return isa_and_nonnull<DIBasicType>(bareType(parameter)) && bytesOf(parameter) >= 4;
      }))
    return false;
  const DIType *item = result->getBaseType();
  return !function.getTemplateParams().empty() || (isa_and_nonnull<DIBasicType>(bareType(item)) && !isByte(item));
}

bool isNamedLikeAllocator(const DISubprogram &function) {
  return function.getName().take_until([](char letter) { return letter == '<'; }).contains_insensitive("alloc");
}

bool returnsNewBlock(Function &function, const FunctionVariables &variables) {
  return any_of(instructions(function), [&](Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || !callsAllocator(*call))
      return false;
    PointerUses uses(variables);
    uses.follow(*call);
    return uses.isReturned();
  });
}

StringRef holderOf(const CallBase &call, const FunctionVariables &variables) {
  const PointerUses uses(variables);
  const DataLayout &layout = call.getModule()->getDataLayout();
  const Function *callee = call.getCalledFunction();
  const DISubprogram *source = callee ? callee->getSubprogram() : nullptr;
  if (source && isa_and_nonnull<DICompositeType>(source->getScope()) && !call.arg_empty() &&
      (isInLibrary(*source) || isMethodOfContainer(*source)))
    return uses.nameAt(*call.getArgOperand(0), layout);
  if (callee && callee->getName() == "posix_memalign" && !call.arg_empty())
    return uses.nameAt(*call.getArgOperand(0), layout);
  for (const User *user : call.users())
    if (const auto *store = dyn_cast<StoreInst>(user);
        store && store->getValueOperand() == &call && call.getType()->isPointerTy())
      return uses.nameAt(*store->getPointerOperand(), layout);
  return {};
}

} // namespace

void noteHolders(Module &module) {
  if (module.getNamedMetadata(kNotes) || module.debug_compile_units().empty())
    return;
  NamedMDNode *notes = module.getOrInsertNamedMetadata(kNotes);
  LLVMContext &context = module.getContext();
  for (Function &function : module) {
    if (!function.getSubprogram() || isInLibrary(*function.getSubprogram()))
      continue;
    const FunctionVariables variables(function);
    if (DISubprogram *source = function.getSubprogram();
        hasAllocatorsSignature(*source) && (isNamedLikeAllocator(*source) || returnsNewBlock(function, variables)))
      module.getOrInsertNamedMetadata(kHelperNotes)->addOperand(MDTuple::get(context, source));
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getDebugLoc() && !isa<IntrinsicInst>(call))
        if (const StringRef name = holderOf(*call, variables); !name.empty())
          notes->addOperand(MDTuple::get(context, {call->getDebugLoc().get(), MDString::get(context, name)}));
  }
}

BlockHolders::BlockHolders(const Module &module) {
  if (const NamedMDNode *helpers = module.getNamedMetadata(kHelperNotes))
    for (const MDNode *note : helpers->operands())
      helpers_[dyn_cast_or_null<DISubprogram>(note->getOperand(0))] = true;
  const NamedMDNode *notes = module.getNamedMetadata(kNotes);
  for (unsigned index = 0; notes && index < notes->getNumOperands(); ++index) {
    const MDNode &note = *notes->getOperand(index);
    const StringRef name = cast<MDString>(note.getOperand(1))->getString();
    // The calls of one macro share a position.
    if (const auto *at = dyn_cast_or_null<DILocation>(note.getOperand(0)))
      if (const auto known = names_.try_emplace(keyOf(*at), name).first; known->second != name)
        known->second = {};
  }
}

bool BlockHolders::allocatesForCaller(const DISubprogram &function) const {
  const auto [known, isNew] = helpers_.try_emplace(&function);
  if (isNew)
    known->second = isMethodOfContainer(function);
  return known->second;
}

StringRef BlockHolders::find(const CallBase &call, uint32_t &wrappers) const {
  uint32_t depth = 0;
  for (const DILocation *at = call.getDebugLoc().get(); at; at = at->getInlinedAt(), ++depth) {
    const DISubprogram &function = *at->getScope()->getSubprogram();
    if (depth < wrappers || isInLibrary(function))
      continue;
    if (!allocatesForCaller(function))
      return names_.lookup(keyOf(*at));
    wrappers = depth + 1;
  }
  return {};
}

} // namespace memreel::instrument
