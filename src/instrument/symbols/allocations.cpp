#include "instrument/symbols/allocations.h"

#include "instrument/library/table.h"
#include "instrument/symbols/pointer_uses.h"
#include "instrument/symbols/rust.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kNotes = "memreel.allocations";
constexpr StringLiteral kPoolAllocator = "__memreel_pool_allocated";

StringRef calleeName(const CallBase &call) {
  return call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
}
bool isSize(const Value *value) { return value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64); }

bool isWrapper(const Function &function) {
  const DISubprogram *source = function.getSubprogram();
  const DIDerivedType *result = source ? asPointer(resultOf(*source)) : nullptr;
  if (!result)
    return false;
  if (!bareType(result->getBaseType()))
    return any_of(function.args(), [](const Argument &argument) { return isSize(&argument); });
  return isByte(result->getBaseType()) &&
         (source->getName().contains_insensitive("dup") || source->getName().contains_insensitive("alloc"));
}

bool mayYieldBlock(const CallBase &call) {
  if (callsAllocator(call))
    return true;
  if (!call.getType()->isPointerTy() || isa<IntrinsicInst>(call) || call.isInlineAsm())
    return false;
  const Function *callee = call.getCalledFunction();
  return callee && !callee->isDeclaration() ? isWrapper(*callee) : any_of(call.args(), isSize);
}

/// The sizes of the structs that some pointer steps over.
DenseSet<uint64_t> indexedSizes(Module &module) {
  DenseSet<uint64_t> sizes;
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      const auto *step = dyn_cast<GetElementPtrInst>(&instruction);
      if (!step || !step->hasIndices() || !step->getSourceElementType()->isStructTy())
        continue;
      // `header + 1` is how code reaches what follows a struct.
      if (const auto *index = dyn_cast<ConstantInt>(step->getOperand(1)); !index || index->getValue().ugt(1))
        sizes.insert(module.getDataLayout().getTypeAllocSize(step->getSourceElementType()).getKnownMinValue());
    }
  }
  return sizes;
}

bool asksForSeveral(const CallBase &call, const DIType &type, const DenseSet<uint64_t> &indexed) {
  const uint64_t bytes = bytesOf(&type);
  const bool isRecord = isa<DICompositeType>(bareType(&type)) && bareType(&type)->getTag() != dwarf::DW_TAG_array_type;
  if (!isRecord || bytes == 0)
    return true;
  const auto isMultiple = [bytes](const Value *value) {
    return isa<ConstantInt>(value) && cast<ConstantInt>(value)->getValue().urem(bytes) == 0;
  };
  const bool hasCount = count_if(call.args(), isSize) > 1;
  for (const Value *argument : call.args()) {
    const auto *arithmetic = dyn_cast<BinaryOperator>(argument);
    if (arithmetic && arithmetic->getOpcode() == Instruction::Add)
      return false;
    if (arithmetic && arithmetic->getOpcode() == Instruction::Mul && any_of(arithmetic->operands(), isMultiple))
      return true;
    if (hasCount && isa<ConstantInt>(argument) && cast<ConstantInt>(argument)->equalsInt(bytes))
      return true;
  }
  return indexed.contains(bytes);
}

Allocation newExpression(const CallBase &call, const DIType &type, bool isOptimised) {
  Allocation found{.type = &type, .isArray = calleeName(call).starts_with("_Zna")};
  if (!found.isArray || !isa<DICompositeType>(bareType(&type)) ||
      !(bareType(&type)->getFlags() & DINode::FlagNonTrivial))
    return found;
  if (isOptimised)
    return {};
  for (const User *user : call.users())
    if (const auto *step = dyn_cast<GetElementPtrInst>(user); step && step->getSourceElementType()->isIntegerTy(8))
      if (const auto *bytes = dyn_cast<ConstantInt>(step->getOperand(1)); bytes && bytes->getValue().uge(8))
        found.headerBytes = std::max<uint32_t>(found.headerBytes, bytes->getZExtValue());
  return found;
}

Allocation infer(CallBase &call, const FunctionVariables &variables, const DenseSet<uint64_t> &indexed,
                 bool isOptimised) {
  if (const auto *type = dyn_cast_or_null<DIType>(call.getMetadata("heapallocsite")); bareType(type))
    return newExpression(call, *type, isOptimised);
  PointerUses uses(variables);
  if (calleeName(call) == "posix_memalign" && !call.arg_empty())
    uses.followStoredAt(*call.getArgOperand(0));
  else if (const auto *read = calleeName(call) == kPoolAllocator ? dyn_cast<LoadInst>(call.getArgOperand(0)) : nullptr)
    uses.followStoredAt(*read->getPointerOperand());
  else
    uses.follow(call);
  const bool isReturned = uses.isReturnedUntyped() && isWrapper(*call.getFunction());
  // A wrapper's `char *` says nothing of what its callers keep there, unless it copies a string.
  const DIType *type = uses.pointee();
  if (isReturned && isByte(type) && !call.getFunction()->getName().contains_insensitive("dup"))
    type = nullptr;
  // Rust's allocators give `*mut u8` for anything.
  if (isByte(type) && calleeName(call).contains("__rust_"))
    type = nullptr;
  return {type, type && asksForSeveral(call, *type, indexed), isReturned};
}

/// The product of its sizes if they are constant and small, or else zero.
uint32_t constantBytes(const CallBase &call) {
  uint64_t bytes = 1;
  for (const Value *argument : make_filter_range(call.args(), isSize))
    bytes = isa<ConstantInt>(argument) ? SaturatingMultiply(bytes, cast<ConstantInt>(argument)->getZExtValue()) : 0;
  return isUInt<31>(bytes) ? bytes : 0;
}

MDNode *encode(const CallBase &call, const Allocation &found) {
  LLVMContext &context = call.getContext();
  const uint64_t bits = uint64_t{constantBytes(call)} << 32 | uint64_t{found.headerBytes} << 2 |
                        uint64_t{found.isReturned} << 1 | uint64_t{found.isArray};
  return MDTuple::get(context, {call.getDebugLoc().get(), const_cast<DIType *>(found.type),
                                ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), bits))});
}

uint64_t bitsOf(const MDNode &note) { return mdconst::extract<ConstantInt>(note.getOperand(2))->getZExtValue(); }

Allocation decode(const MDNode &note) {
  const uint64_t bits = bitsOf(note);
  return {dyn_cast_or_null<DIType>(note.getOperand(1)), (bits & 1) != 0, (bits & 2) != 0,
          static_cast<uint32_t>(bits) >> 2};
}

/// Zero bytes stand for every call there.
auto keyOf(const DILocation &at, uint32_t bytes = 0) {
  return std::tuple(at.getScope()->getSubprogram(), at.getLine(), at.getColumn(), bytes);
}

} // namespace

bool callsAllocator(const CallBase &call) {
  const StringRef name = calleeName(call);
  const LibraryFunctions *row = findLibraryFunction(name);
  return (row && (row->allocator.roles & format::kAllocatesBlock)) || (name == kPoolAllocator && !call.arg_empty()) ||
         name.ends_with("__rust_alloc") || name.ends_with("__rust_alloc_zeroed") || name.ends_with("__rust_realloc") ||
         rustAllocation(call);
}

void noteAllocations(Module &module, bool isOptimised) {
  if (module.getNamedMetadata(kNotes) || module.debug_compile_units().empty())
    return;
  noteHolders(module);
  NamedMDNode *notes = module.getOrInsertNamedMetadata(kNotes);
  const DenseSet<uint64_t> indexed = indexedSizes(module);
  for (Function &function : module) {
    std::optional<FunctionVariables> variables;
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (!call || !call->getDebugLoc() || !mayYieldBlock(*call))
        continue;
      if (!variables)
        variables.emplace(function);
      // The note on the call tells apart the calls of one macro; the list outlasts inlining and rewriting.
      MDNode *note = encode(*call, infer(*call, *variables, indexed, isOptimised));
      notes->addOperand(note);
      call->setMetadata(kNotes, MDTuple::get(module.getContext(), {nullptr, note->getOperand(1), note->getOperand(2)}));
    }
  }
}

AllocationNotes::AllocationNotes(const Module &module) : holders(module) {
  const NamedMDNode *notes = module.getNamedMetadata(kNotes);
  for (unsigned index = 0; notes && index < notes->getNumOperands(); ++index) {
    const MDNode &note = *notes->getOperand(index);
    if (const auto *at = dyn_cast_or_null<DILocation>(note.getOperand(0)))
      for (const uint32_t bytes : {uint32_t{0}, static_cast<uint32_t>(bitsOf(note) >> 32)})
        if (const auto [known, isNew] = byPosition_.try_emplace(keyOf(*at, bytes), decode(note));
            known->second != decode(note))
          known->second = {};
  }
}

std::optional<Allocation> AllocationNotes::find(const CallBase &call, uint32_t &wrappers) const {
  if (const std::optional<Allocation> found = rustAllocation(call))
    return found;
  const MDNode *own = call.getMetadata(kNotes);
  if (!own && !callsAllocator(call))
    return std::nullopt;
  Allocation found;
  for (const DILocation *at = call.getDebugLoc().get(); at; at = at->getInlinedAt(), ++wrappers) {
    // Where malloc and memset have become calloc, only the size tells the calls of one macro apart.
    const auto sized = wrappers == 0 ? byPosition_.find(keyOf(*at, constantBytes(call))) : byPosition_.end();
    const Allocation level = own && wrappers == 0         ? decode(*own)
                             : sized != byPosition_.end() ? sized->second
                                                          : byPosition_.lookup(keyOf(*at));
    if (!found.type)
      found = level;
    found.isReturned = level.isReturned;
    if (!level.isReturned)
      break;
  }
  return found;
}

} // namespace memreel::instrument
