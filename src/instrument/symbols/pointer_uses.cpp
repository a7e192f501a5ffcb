#include "instrument/symbols/pointer_uses.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr unsigned kMaxSteps = 16;
constexpr unsigned kMaxValues = 64;

/// Null unless exactly one pointer starts there.
const DIDerivedType *pointerAt(const DIType *type, uint64_t offset) {
  const auto *whole = dyn_cast_or_null<DICompositeType>(bareType(type));
  if (!whole)
    return offset == 0 ? asPointer(type) : nullptr;
  if (whole->getTag() == dwarf::DW_TAG_array_type)
    return bytesOf(whole->getBaseType()) ? pointerAt(whole->getBaseType(), offset % bytesOf(whole->getBaseType()))
                                         : nullptr;
  const DIDerivedType *found = nullptr;
  for (const DINode *element : whole->getElements()) {
    const DIDerivedType *field = asField(element);
    if (!field || offset < field->getOffsetInBits() / 8)
      continue;
    const uint64_t within = offset - field->getOffsetInBits() / 8;
    const uint64_t bytes = bytesOf(field->getBaseType());
    if (const DIDerivedType *pointer = within < bytes || bytes == 0 ? pointerAt(field->getBaseType(), within) : nullptr)
      if (std::exchange(found, pointer))
        return nullptr;
  }
  return found;
}

const DIType *pointeeOf(const DIType *type) { return asPointer(type) ? asPointer(type)->getBaseType() : nullptr; }

const DISubprogram *calleeOf(const CallBase &call) {
  return call.getCalledFunction() ? call.getCalledFunction()->getSubprogram() : nullptr;
}

const DIType *parameterType(const CallBase &call, unsigned index) {
  const DISubprogram *callee = calleeOf(call);
  if (!callee || !callee->getType() || callee->getType()->getTypeArray().size() != call.arg_size() + 1 ||
      call.hasStructRetAttr())
    return nullptr;
  return callee->getType()->getTypeArray()[index + 1];
}

/// A variable that is also set from another pointer need not hold the block when it is read.
bool holdsOnlyNewPointers(const AllocaInst &variable) {
  unsigned stores = 0;
  unsigned copies = 0;
  for (const User *user : variable.users()) {
    const auto *store = dyn_cast<StoreInst>(user);
    if (!store || isa<ConstantPointerNull>(store->getValueOperand()))
      continue;
    ++stores;
    copies += !isa<CallBase>(store->getValueOperand());
  }
  return stores <= 1 || copies == 0;
}

} // namespace

const DIType *resultOf(const DISubprogram &function) {
  const DISubroutineType *type = function.getType();
  return type && type->getTypeArray().size() > 0 ? type->getTypeArray()[0] : nullptr;
}

bool isByte(const DIType *type) { return isa_and_nonnull<DIBasicType>(bareType(type)) && bytesOf(type) == 1; }

bool PointerUses::note(const DIType *pointerType) {
  const DIType *type = pointeeOf(pointerType);
  if (isByte(type) && !bytes_)
    bytes_ = type;
  if (isByte(type) || bytesOf(type) == 0)
    return false;
  disagree_ |= pointee_ && bareType(pointee_) != bareType(type);
  pointee_ = type;
  return true;
}

PointerUses::Spot PointerUses::spotAt(const Value &address, const DataLayout &layout, unsigned depth) const {
  if (const VariablePart part = variables_.at(&address); part.variable)
    return {part.variable->getType(), part.offset};
  if (const DIVariable *variable = variables_.holding(&address))
    return {pointeeOf(variable->getType())};
  if (const auto *global = dyn_cast<GlobalVariable>(&address)) {
    SmallVector<DIGlobalVariableExpression *, 1> sources;
    global->getDebugInfo(sources);
    const auto offset = sources.empty() ? std::nullopt : partOffset(*sources[0]->getExpression());
    return offset ? Spot{sources[0]->getVariable()->getType(), *offset} : Spot{};
  }
  if (depth == kMaxSteps)
    return {};
  if (const auto *load = dyn_cast<LoadInst>(&address)) {
    const Spot from = spotAt(*load->getPointerOperand(), layout, depth + 1);
    return {pointeeOf(pointerAt(from.type, from.offset))};
  }
  if (const auto *call = dyn_cast<CallBase>(&address)) {
    if (call->getIntrinsicID() == Intrinsic::threadlocal_address)
      return spotAt(*call->getArgOperand(0), layout, depth + 1);
    return {calleeOf(*call) ? pointeeOf(resultOf(*calleeOf(*call))) : nullptr};
  }
  const auto *step = dyn_cast<GEPOperator>(&address);
  Spot spot = step ? spotAt(*step->getPointerOperand(), layout, depth + 1) : Spot{};
  if (!spot.type)
    return {};
  // Elements of an array are all alike, so its index does not matter.
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    const auto *known = dyn_cast<ConstantInt>(index.getOperand());
    if (StructType *record = index.getStructTypeOrNull(); record && known) {
      spot.offset += layout.getStructLayout(record)->getElementOffset(known->getZExtValue());
    } else if (index == gep_type_begin(step)) {
      const uint64_t stride = index.getSequentialElementStride(layout).getKnownMinValue();
      if (stride != bytesOf(spot.type) && !known)
        return {};
      spot.offset += stride == bytesOf(spot.type) ? 0 : stride * known->getSExtValue();
    }
  }
  return spot;
}

StringRef PointerUses::nameAt(const Value &address, const DataLayout &layout) const {
  if (const DIVariable *variable = variables_.at(&address).variable)
    return variable->getName() == "this" ? "" : variable->getName();
  if (const auto *global = dyn_cast<GlobalVariable>(&address)) {
    SmallVector<DIGlobalVariableExpression *, 1> sources;
    global->getDebugInfo(sources);
    return sources.empty() ? "" : sources[0]->getVariable()->getName();
  }
  if (const auto *load = dyn_cast<LoadInst>(&address))
    return nameAt(*load->getPointerOperand(), layout);
  const auto *step = dyn_cast<GEPOperator>(&address);
  if (!step)
    return {};
  const Spot base = spotAt(*step->getPointerOperand(), layout);
  const Spot spot = spotAt(address, layout);
  // Goes down to the struct that the step starts from, and takes its field.
  const uint64_t stepped = layout.getTypeAllocSize(step->getSourceElementType()).getKnownMinValue();
  uint64_t start = 0;
  for (const auto *whole = dyn_cast_or_null<DICompositeType>(bareType(spot.type)); whole;) {
    const auto found = find_if(whole->getElements(), [&](const DINode *element) {
      const DIDerivedType *field = asField(element);
      return field && spot.offset - start - field->getOffsetInBits() / 8 < bytesOf(field->getBaseType());
    });
    if (found == whole->getElements().end())
      break;
    const DIDerivedType &field = *asField(*found);
    if (!field.getName().empty() && start == base.offset && (bytesOf(whole) <= stepped || stepped == 1))
      return field.getName();
    start += field.getOffsetInBits() / 8;
    whole = dyn_cast_or_null<DICompositeType>(bareType(field.getBaseType()));
  }
  return step->getSourceElementType()->isStructTy() ? "" : nameAt(*step->getPointerOperand(), layout);
}

void PointerUses::followStoredAt(const Value &address) {
  const auto *instruction = dyn_cast<Instruction>(&address);
  const auto *global = dyn_cast<GlobalValue>(address.stripInBoundsOffsets());
  const Module *module = instruction              ? instruction->getModule()
                         : global                 ? global->getParent()
                         : isa<Argument>(address) ? cast<Argument>(address).getParent()->getParent()
                                                  : nullptr;
  const Spot spot = module ? spotAt(address, module->getDataLayout()) : Spot{};
  const auto *variable = dyn_cast<AllocaInst>(&address);
  if (note(pointerAt(spot.type, spot.offset)) || !variable)
    return;
  // The slot for a function's result has no name, and is set wherever the function returns.
  if (spot.type && !holdsOnlyNewPointers(*variable))
    return;
  for (const User *user : variable->users())
    if (isa<LoadInst>(user))
      follow(*user);
}

void PointerUses::follow(const Value &pointer) {
  if (seen_.size() == kMaxValues || !seen_.insert(&pointer).second)
    return;
  if (const DIVariable *variable = variables_.holding(&pointer); variable && note(variable->getType()))
    return;
  for (const Use &use : pointer.uses()) {
    const User *user = use.getUser();
    if (const auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 0) {
      followStoredAt(*store->getPointerOperand());
    } else if (const auto *call = dyn_cast<CallBase>(user); call && call->isArgOperand(&use)) {
      note(parameterType(*call, call->getArgOperandNo(&use)));
    } else if (const auto *leave = dyn_cast<ReturnInst>(user)) {
      const DISubprogram *function = leave->getFunction()->getSubprogram();
      isReturned_ = true;
      isReturnedUntyped_ |= !function || !note(resultOf(*function));
    } else if (isa<PHINode, SelectInst>(user)) {
      follow(*user);
    }
  }
}

} // namespace memreel::instrument
