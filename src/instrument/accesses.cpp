#include "instrument/accesses.h"

#include "instrument/lanes.h"
#include "instrument/structured_accesses.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// An instruction that has the form of an access, whether or not it can be traced.
struct Candidate {
  AccessKind kind;
  SmallVector<const Value *, 2> pointers;
  Type *type = nullptr;          // of the value moved, unless this is a range
  const Value *length = nullptr; // of a range
};

std::optional<Candidate> candidateOf(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return Candidate{AccessKind::Load, {load->getPointerOperand()}, load->getType()};
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return Candidate{AccessKind::Store, {store->getPointerOperand()}, store->getValueOperand()->getType()};
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return Candidate{AccessKind::AtomicUpdate, {update->getPointerOperand()}, update->getType()};
  if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return Candidate{AccessKind::CompareExchange, {swap->getPointerOperand()}, swap->getNewValOperand()->getType()};
  if (const auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return Candidate{AccessKind::Copy, {copy->getRawDest(), copy->getRawSource()}, nullptr, copy->getLength()};
  if (const auto *fill = dyn_cast<MemSetInst>(&instruction))
    return Candidate{AccessKind::Fill, {fill->getRawDest()}, nullptr, fill->getLength()};
  if (const auto lanes = laneOperandsOf(instruction))
    return Candidate{
        lanes->isLoad ? AccessKind::LaneLoad : AccessKind::LaneStore, {lanes->pointer}, lanes->data->getType()};
  return std::nullopt;
}

/// Whether the candidate leaves the program's memory alone after all.
bool touchesNothing(const Candidate &candidate, const DataLayout &layout) {
  if (candidate.pointers.front()->isSwiftError()) // such a slot lives in a register
    return true;
  if (candidate.type)
    return layout.getTypeStoreSize(candidate.type).isZero();
  const auto *length = dyn_cast<ConstantInt>(candidate.length);
  return length && length->isZero();
}

std::optional<std::string> obstacleToTracing(const Candidate &candidate, const DataLayout &layout) {
  for (const Value *pointer : candidate.pointers)
    if (const unsigned space = pointer->getType()->getPointerAddressSpace())
      return "address space " + std::to_string(space);
  Type *type = candidate.type;
  if (!type)
    return std::nullopt;
  if (type->isScalableTy())
    return "scalable vector";
  if (type->isTargetExtTy() || type->isX86_AMXTy())
    return "target-specific type";
  const bool hasLanes = candidate.kind == AccessKind::LaneLoad || candidate.kind == AccessKind::LaneStore;
  if (hasLanes && !layout.typeSizeEqualsStoreSize(type->getScalarType()))
    return "vector lanes that are not whole bytes";
  return std::nullopt;
}

bool mayTouchProgramMemory(const IntrinsicInst &call) {
  if (call.isAssumeLikeIntrinsic() || call.onlyAccessesInaccessibleMemory())
    return false;
  // These take an address and claim an effect only so that they stay in place.
  static constexpr StringLiteral kHints[] = {"prefetch", "clflush",  "clwb",           "cldemote",    "clear_cache",
                                             "va_end",   "fake.use", "stackprotector", "stackrestore"};
  const StringRef name = call.getCalledFunction()->getName();
  if (any_of(kHints, [&](StringRef hint) { return name.contains(hint); }))
    return false;
  return any_of(call.args(), [](const Use &argument) { return argument->getType()->isPtrOrPtrVectorTy(); });
}

/// Alignment, padding and the hint of a spin loop are common, and touch nothing.
bool mayTouchMemory(const InlineAsm &assembly) {
  static constexpr StringLiteral kHarmless[] = {"", ".p2align", ".balign", ".align", "nop", "pause", "yield"};
  SmallVector<StringRef> statements;
  SplitString(assembly.getAsmString(), statements, "\n;");
  return any_of(statements, [](StringRef statement) { return !is_contained(kHarmless, getToken(statement).first); });
}

using MemberVisitor = function_ref<void(Type *type, ArrayRef<unsigned> path, uint64_t offset)>;

void forEachMember(const DataLayout &layout, Type *type, MemberVisitor visit, SmallVectorImpl<unsigned> &path,
                   uint64_t offset) {
  if (!type->isAggregateType()) {
    visit(type, path, offset);
    return;
  }
  auto *structure = dyn_cast<StructType>(type);
  const uint64_t count = structure ? structure->getNumElements() : type->getArrayNumElements();
  for (unsigned index = 0; index < count; ++index) {
    Type *member = structure ? structure->getElementType(index) : type->getArrayElementType();
    const uint64_t memberOffset = structure ? layout.getStructLayout(structure)->getElementOffset(index).getFixedValue()
                                            : index * layout.getTypeAllocSize(member).getFixedValue();
    path.push_back(index);
    forEachMember(layout, member, visit, path, offset + memberOffset);
    path.pop_back();
  }
}

void forEachMember(Instruction &access, MemberVisitor visit) {
  SmallVector<unsigned> path;
  forEachMember(access.getModule()->getDataLayout(), getLoadStoreType(&access), visit, path, 0);
}

Value *addressAt(IRBuilderBase &builder, Value *base, uint64_t offset) {
  return offset == 0 ? base : builder.CreatePtrAdd(base, builder.getInt64(offset));
}

/// Returns the aggregate that replaces the load.
Value *splitLoad(LoadInst &load) {
  IRBuilder<> builder(&load);
  Value *whole = PoisonValue::get(load.getType());
  forEachMember(load, [&](Type *type, ArrayRef<unsigned> path, uint64_t offset) {
    Value *member = builder.CreateAlignedLoad(type, addressAt(builder, load.getPointerOperand(), offset),
                                              commonAlignment(load.getAlign(), offset), load.isVolatile());
    whole = builder.CreateInsertValue(whole, member, path);
  });
  load.replaceAllUsesWith(whole);
  load.eraseFromParent();
  return whole;
}

void splitStore(StoreInst &store) {
  IRBuilder<> builder(&store);
  forEachMember(store, [&](Type *, ArrayRef<unsigned> path, uint64_t offset) {
    Value *member = FindInsertedValue(store.getValueOperand(), path);
    if (!member)
      member = builder.CreateExtractValue(store.getValueOperand(), path);
    builder.CreateAlignedStore(member, addressAt(builder, store.getPointerOperand(), offset),
                               commonAlignment(store.getAlign(), offset), store.isVolatile());
  });
  store.eraseFromParent();
}

/// Hands the members of a rebuilt aggregate straight to their users, and drops it if nothing else needs it.
void forwardMembers(Value *whole) {
  if (isa<Constant>(whole))
    return;
  for (User *user : make_early_inc_range(whole->users())) {
    auto *extract = dyn_cast<ExtractValueInst>(user);
    if (!extract || extract->getType()->isAggregateType())
      continue;
    extract->replaceAllUsesWith(FindInsertedValue(whole, extract->getIndices()));
    extract->eraseFromParent();
  }
  while (whole->use_empty() && isa<InsertValueInst>(whole)) {
    auto *insert = cast<InsertValueInst>(whole);
    whole = insert->getAggregateOperand();
    insert->eraseFromParent();
  }
}

void splitAggregateAccesses(Function &function) {
  SmallVector<LoadInst *> loads;
  SmallVector<StoreInst *> stores;
  for (Instruction &instruction : instructions(function)) {
    if (!isa<LoadInst, StoreInst>(instruction) || !getLoadStoreType(&instruction)->isAggregateType() ||
        !classifyAccess(instruction))
      continue;
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      loads.push_back(load);
    else
      stores.push_back(cast<StoreInst>(&instruction));
  }
  for (StoreInst *store : stores)
    splitStore(*store);
  for (LoadInst *load : loads)
    forwardMembers(splitLoad(*load));
}

/// The optimiser turns a table of pointers into one of distances, which this intrinsic reads.
void expandRelativeLoads(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::load_relative)
      continue;
    IRBuilder<> builder(call);
    Value *table = call->getArgOperand(0);
    Value *distance =
        builder.CreateAlignedLoad(builder.getInt32Ty(), builder.CreatePtrAdd(table, call->getArgOperand(1)), Align(4));
    call->replaceAllUsesWith(builder.CreatePtrAdd(table, distance));
    call->eraseFromParent();
  }
}

} // namespace

std::optional<AccessKind> classifyAccess(const Instruction &instruction) {
  const auto candidate = candidateOf(instruction);
  if (!candidate || instruction.hasMetadata(LLVMContext::MD_nosanitize))
    return std::nullopt;
  const DataLayout &layout = instruction.getModule()->getDataLayout();
  if (touchesNothing(*candidate, layout) || obstacleToTracing(*candidate, layout))
    return std::nullopt;
  return candidate->kind;
}

std::optional<std::string> untracedReason(const Instruction &instruction) {
  if (!instruction.mayReadOrWriteMemory() || instruction.hasMetadata(LLVMContext::MD_nosanitize))
    return std::nullopt;
  if (const auto candidate = candidateOf(instruction)) {
    const DataLayout &layout = instruction.getModule()->getDataLayout();
    return touchesNothing(*candidate, layout) ? std::nullopt : obstacleToTracing(*candidate, layout);
  }
  if (isa<VAArgInst, VAStartInst, VACopyInst>(instruction))
    return "variable arguments";
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction); intrinsic && mayTouchProgramMemory(*intrinsic))
    return Intrinsic::getBaseName(intrinsic->getIntrinsicID()).str();
  if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->isInlineAsm())
    if (mayTouchMemory(*cast<InlineAsm>(call->getCalledOperand())))
      return "inline assembly";
  return std::nullopt;
}

SmallVector<Value *> memoryWords(IRBuilderBase &builder, Value *value) {
  const DataLayout &layout = builder.GetInsertBlock()->getModule()->getDataLayout();
  if (value->getType()->isPtrOrPtrVectorTy())
    value = builder.CreatePtrToInt(value, layout.getIntPtrType(value->getType()));
  const unsigned bits = layout.getTypeSizeInBits(value->getType()).getFixedValue();

  SmallVector<Value *> words;
  if (value->getType()->isVectorTy() && bits > 64 && bits % 64 == 0) {
    Value *vector = builder.CreateBitCast(value, FixedVectorType::get(builder.getInt64Ty(), bits / 64));
    for (unsigned word = 0; word < bits / 64; ++word)
      words.push_back(builder.CreateExtractElement(vector, word));
    return words;
  }
  const unsigned storedBits = alignTo(bits, 8);
  Value *number =
      builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)), builder.getIntNTy(storedBits));
  for (unsigned low = 0; low < storedBits; low += 64) {
    Value *rest = low == 0 ? number : builder.CreateLShr(number, low);
    words.push_back(builder.CreateTrunc(rest, builder.getIntNTy(std::min(64U, storedBits - low))));
  }
  return words;
}

void simplifyAccesses(Function &function) {
  expandRelativeLoads(function);
  expandStructuredAccesses(function);
  splitAggregateAccesses(function);
}

Value *valueAfterUpdate(IRBuilderBase &builder, AtomicRMWInst &update) {
  return buildAtomicRMWValue(update.getOperation(), builder, &update, update.getValOperand());
}

} // namespace memreel::instrument
