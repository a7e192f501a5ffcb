#include "instrument/symbols/array_fields.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kIndexedField = "memreel.indexed-field";
constexpr StringLiteral kFieldRooms = "memreel.field-rooms";

struct FieldPointer {
  IndexedField field;
  std::optional<uint64_t> offset; // in the array, if it is constant
};

std::optional<IndexedField> checkedField(StructType *record, unsigned index, const DataLayout &layout) {
  auto *array = dyn_cast<ArrayType>(record->getElementType(index));
  const uint64_t bytes = layout.getTypeAllocSize(record).getKnownMinValue();
  // The compiler spells out the padding at the end of a packed struct.
  const unsigned fields = record->getNumElements() - (record->isPacked() && record->elements().back()->isArrayTy());
  if (!array || array->getNumElements() < 2 || index + 1 >= fields || !record->hasName() ||
      record->getName().starts_with("union.") || !isUInt<32>(bytes))
    return std::nullopt;
  return IndexedField{static_cast<uint32_t>(bytes),
                      static_cast<uint32_t>(layout.getStructLayout(record)->getElementOffset(index)),
                      static_cast<uint32_t>(layout.getTypeAllocSize(array))};
}

/// The address of a global's field is folded into a distance, which is zero for the first as for the whole.
std::optional<FieldPointer> fieldOfGlobal(Value *pointer, const DataLayout &layout, Type *indexedType) {
  APInt distance(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  auto *global = dyn_cast<GlobalVariable>(pointer->stripAndAccumulateConstantOffsets(layout, distance, true));
  auto *record = global ? dyn_cast<StructType>(global->getValueType()) : nullptr;
  if (!record || !record->isSized() || distance.uge(layout.getTypeAllocSize(record).getKnownMinValue()))
    return std::nullopt;
  const unsigned index = layout.getStructLayout(record)->getElementContainingOffset(distance.getZExtValue());
  const std::optional<IndexedField> field = checkedField(record, index, layout);
  if (!field || distance != field->offset ||
      (indexedType ? indexedType != record->getElementType(index) : distance.isZero()))
    return std::nullopt;
  return FieldPointer{*field, 0};
}

/// The front end makes one step for each member and subscript of an expression.
std::optional<FieldPointer> fieldPointerOf(Value *pointer, const DataLayout &layout, Type *indexedType = nullptr) {
  if (isa<Constant>(pointer))
    return fieldOfGlobal(pointer, layout, indexedType);
  auto *step = dyn_cast<GetElementPtrInst>(pointer);
  if (!step)
    return std::nullopt;
  Type *source = step->getSourceElementType();
  if (auto *record = dyn_cast<StructType>(source); record && step->getNumIndices() == 2) {
    const auto field = checkedField(record, cast<ConstantInt>(step->getOperand(2))->getZExtValue(), layout);
    // Without a subscript or a decay to a pointer, the program has taken the field's address, and may mean more than
    // it.
    return field && indexedType ? std::optional(FieldPointer{*field, 0}) : std::nullopt;
  }
  const bool subscripts = source->isArrayTy() && step->getNumIndices() == 2;
  std::optional<FieldPointer> found = fieldPointerOf(step->getPointerOperand(), layout, subscripts ? source : nullptr);
  APInt distance(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  if (found && found->offset && step->accumulateConstantOffset(layout, distance))
    *found->offset += distance.getSExtValue();
  else if (found)
    found->offset.reset();
  return found;
}

void attach(Instruction &instruction, StringRef kind, ArrayRef<uint64_t> numbers) {
  LLVMContext &context = instruction.getContext();
  SmallVector<Metadata *> operands;
  for (const uint64_t number : numbers)
    operands.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), number)));
  instruction.setMetadata(kind, MDNode::get(context, operands));
}

SmallVector<uint64_t, 4> numbersIn(const Instruction &instruction, StringRef kind) {
  SmallVector<uint64_t, 4> numbers;
  if (const MDNode *node = instruction.hasMetadataOtherThanDebugLoc() ? instruction.getMetadata(kind) : nullptr)
    for (const MDOperand &operand : node->operands())
      numbers.push_back(mdconst::extract<ConstantInt>(operand)->getZExtValue());
  return numbers;
}

void noteCall(CallBase &call, const DataLayout &layout) {
  const auto *range = dyn_cast<MemIntrinsic>(&call);
  const auto *length = range ? dyn_cast<ConstantInt>(range->getLength()) : nullptr;
  if (!range && (!call.getCalledFunction() || call.getCalledFunction()->isIntrinsic() ||
                 !call.getCalledFunction()->isDeclaration()))
    return;
  SmallVector<uint64_t> rooms;
  for (const Use &argument : call.args()) {
    const auto found = argument->getType()->isPointerTy() ? fieldPointerOf(argument, layout) : std::nullopt;
    if (!found || !found->offset || *found->offset >= found->field.bytes)
      continue;
    if (const uint64_t room = found->field.bytes - *found->offset; !length || length->getValue().ugt(room))
      rooms.append({argument.getOperandNo(), room});
  }
  if (!rooms.empty())
    attach(call, kFieldRooms, rooms);
}

} // namespace

void noteArrayFields(Module &module) {
  const DataLayout &layout = module.getDataLayout();
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      if (auto *call = dyn_cast<CallBase>(&instruction))
        noteCall(*call, layout);
      Value *pointer = getLoadStorePointerOperand(&instruction);
      if (const auto found = pointer ? fieldPointerOf(pointer, layout) : std::nullopt;
          found && (!found->offset || *found->offset >= found->field.bytes))
        attach(instruction, kIndexedField, {found->field.structBytes, found->field.offset, found->field.bytes});
    }
  }
}

std::optional<IndexedField> indexedFieldOf(const Instruction &instruction) {
  const auto numbers = numbersIn(instruction, kIndexedField);
  if (numbers.size() != 3 || !isa<LoadInst, StoreInst>(instruction))
    return std::nullopt;
  return IndexedField{static_cast<uint32_t>(numbers[0]), static_cast<uint32_t>(numbers[1]),
                      static_cast<uint32_t>(numbers[2])};
}

SmallVector<std::pair<unsigned, uint64_t>, 2> fieldRoomsOf(const Instruction &instruction) {
  const auto numbers = numbersIn(instruction, kFieldRooms);
  const auto *call = dyn_cast<CallBase>(&instruction);
  SmallVector<std::pair<unsigned, uint64_t>, 2> rooms;
  for (size_t i = 0; call && i + 1 < numbers.size(); i += 2)
    if (numbers[i] < call->arg_size() && call->getArgOperand(numbers[i])->getType()->isPointerTy())
      rooms.emplace_back(numbers[i], numbers[i + 1]);
  return rooms;
}

} // namespace memreel::instrument
