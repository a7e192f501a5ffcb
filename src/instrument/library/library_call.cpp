#include "instrument/library/library_call.h"

#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// A module that defines a function with a modelled name defines this symbol too, and callers refer to it weakly. So
/// the linker decides whether the model applies, and the reader knows without any event.
GlobalVariable &ownershipMarker(Module &module, StringRef function) {
  const std::string name = ("__memreel_own." + GlobalValue::dropLLVMManglingEscape(function)).str();
  if (GlobalVariable *known = module.getNamedGlobal(name))
    return *known;
  return *new GlobalVariable(module, Type::getInt8Ty(module.getContext()), true, GlobalValue::ExternalWeakLinkage,
                             nullptr, name);
}

template <class Unseen>
Unseen *unseen(Unseen *instruction) {
  instruction->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(instruction->getContext(), {}));
  return instruction;
}

Constant *zeroWord(Module &module) {
  Type *word = Type::getInt64Ty(module.getContext());
  return module.getOrInsertGlobal("memreel.zero", word, [&] {
    return new GlobalVariable(module, word, true, GlobalValue::PrivateLinkage, ConstantInt::get(word, 0),
                              "memreel.zero");
  });
}

} // namespace

Value *Term::number(IRBuilderBase &builder) const {
  Value *held = value(builder);
  return held->getType()->isPointerTy() ? builder.CreatePtrToInt(held, builder.getInt64Ty())
                                        : builder.CreateZExt(held, builder.getInt64Ty());
}

Value *Term::pointer(IRBuilderBase &builder) const {
  Value *held = value(builder);
  return held->getType()->isPointerTy() ? held : builder.CreateIntToPtr(held, builder.getPtrTy());
}

Value *Term::condition(IRBuilderBase &builder) const {
  Value *held = value(builder);
  return held->getType()->isIntegerTy(1) ? held : builder.CreateIsNotNull(held);
}

Term Term::combine(Instruction::BinaryOps operation, Term left, Term right) {
  IRBuilderBase &builder = left.builder_ ? *left.builder_ : *right.builder_;
  Value *first = left.number(builder);
  return {builder, builder.CreateBinOp(operation, first, right.number(builder))};
}

Term Term::compare(CmpInst::Predicate predicate, Term left, Term right) {
  IRBuilderBase &builder = left.builder_ ? *left.builder_ : *right.builder_;
  Value *first = left.number(builder);
  return {builder, builder.CreateICmp(predicate, first, right.number(builder))};
}

/// A pointer stays one, so that an address can be traced to the object that it was made from.
Term operator+(Term left, Term right) {
  if (!left.value_ || !left.value_->getType()->isPointerTy())
    return Term::combine(Instruction::Add, left, right);
  return {*left.builder_, left.builder_->CreatePtrAdd(left.value_, right.number(*left.builder_))};
}

Term choose(Term condition, Term ifSo, Term otherwise) {
  if (!condition.builder_)
    return condition.number_ != 0 ? ifSo : otherwise;
  IRBuilderBase &builder = *condition.builder_;
  Value *test = condition.condition(builder);
  Value *first = ifSo.number(builder);
  return {builder, builder.CreateSelect(test, first, otherwise.number(builder))};
}

LibraryCall::LibraryCall(Plan &plan, CallBase &call, const LibraryMatch &match, format::Callee &callee)
    : plan_(plan), call_(call), match_(match), callee_(callee), arguments_(call.args()), builder_(call.getContext()) {
  Instruction *next = call.isTerminator() ? call.getSuccessor(0)->getTerminator() : call.getNextNode();
  moveTo(next);
  Instruction *effectsEnd = SplitBlockAndInsertIfThen(isLibrarys(), next, false);
  afterCall_ = effectsEnd->getParent()->getSinglePredecessor()->getTerminator();
  moveTo(effectsEnd);
}

void LibraryCall::markAsProgramsOwn(Function &function) {
  const LibraryFunctions *row = function.hasLocalLinkage() ? nullptr : findLibraryFunction(function.getName());
  if (!row || !row->model)
    return;
  GlobalVariable &marker = ownershipMarker(*function.getParent(), function.getName());
  marker.setInitializer(Constant::getNullValue(marker.getValueType()));
  marker.setLinkage(GlobalValue::WeakAnyLinkage);
  marker.setVisibility(function.getVisibility());
}

Value *LibraryCall::isLibrarys() {
  return builder_.CreateIsNull(&ownershipMarker(*call_.getModule(), externalCallee(call_)->getName()));
}

void LibraryCall::moveTo(Instruction *next) {
  builder_.SetInsertPoint(next);
  builder_.SetCurrentDebugLocation(call_.getDebugLoc());
}

Term LibraryCall::widened(Value *value) {
  const bool isNarrow = value->getType()->isIntegerTy() && !value->getType()->isIntegerTy(1);
  return {builder_, isNarrow ? builder_.CreateSExtOrTrunc(value, builder_.getInt64Ty()) : value};
}

Term LibraryCall::operator[](unsigned argument) { return widened(operand(argument)); }
Term LibraryCall::result() { return widened(&call_); }

std::optional<StringRef> LibraryCall::literal(Term pointer) {
  StringRef text;
  const Value *value = pointer.value(builder_);
  const bool isKnown = isa<Constant>(value) && value->getType()->isPointerTy() && characterBytes() == 1 &&
                       getConstantStringInfo(value, text, false) && text.contains('\0');
  return isKnown ? std::optional(text.take_front(text.find('\0'))) : std::nullopt;
}

int64_t LibraryCall::perTarget(int64_t onX86, int64_t onAArch64) const {
  return Triple(call_.getModule()->getTargetTriple()).isX86() ? onX86 : onAArch64;
}

/// Code just before the call shares the call's segment, so it cannot be under a branch.
Term LibraryCall::guarded(Term address) {
  if (!isEarlier_)
    return address;
  Value *pointer = address.pointer(builder_);
  Value *applies = isLibrarys();
  Value *isSafe = builder_.CreateAnd(applies, builder_.CreateIsNotNull(pointer));
  return {builder_, builder_.CreateSelect(isSafe, pointer, zeroWord(*call_.getModule()))};
}

Term LibraryCall::load(Term address, unsigned bytes) {
  Value *pointer = guarded(address).pointer(builder_);
  return widened(unseen(builder_.CreateAlignedLoad(builder_.getIntNTy(8 * bytes), pointer, Align(1), true)));
}

Term LibraryCall::probe(Term address, unsigned bytes) {
  Value *pointer = address.pointer(builder_);
  if (isa<ConstantPointerNull>(pointer) ||
      isDereferenceablePointer(pointer, builder_.getIntNTy(8 * bytes), plan_.layout))
    return load(address, bytes);
  return ask("probe", {address, bytes});
}

/// The runtime answers with what is missing, which is nearly always zero, and so is not logged.
Term LibraryCall::readableBytes(Term address, Term bytes, Term isInDoubt) {
  return bytes - ask("unreadable_bytes", {address, choose(isInDoubt, bytes, 0)});
}

Term LibraryCall::ask(StringRef name, ArrayRef<Term> arguments) {
  SmallVector<Value *, 8> values;
  for (const Term &argument : arguments)
    values.push_back(argument.number(builder_));
  const SmallVector<Type *, 8> types(values.size(), builder_.getInt64Ty());
  CallInst *question =
      builder_.CreateCall(call_.getModule()->getOrInsertFunction(
                              ("__memreel_" + name).str(), FunctionType::get(builder_.getInt64Ty(), types, false)),
                          values);
  question->setDoesNotThrow();
  return {builder_, unseen(question)};
}

Term LibraryCall::stringLength(Term text, Term limit) {
  if (const std::optional<StringRef> known = literal(text))
    return least({builder_, builder_.getInt64(known->size())}, limit);
  return characters(ask(characterBytes() == 1 ? "string_length" : "wide_string_length", {guarded(text), limit}));
}

Term LibraryCall::stringBytes(Term text, Term limit) {
  const Term length = stringLength(text, limit);
  return choose(length == characters({builder_, limit.value(builder_)}), length, length + characterBytes());
}

void LibraryCall::when(Term condition, Effects effects) {
  Value *test = condition.condition(builder_);
  if (const auto *known = dyn_cast<ConstantInt>(test))
    return known->isZero() ? void() : effects();
  Instruction *next = &*builder_.GetInsertPoint();
  moveTo(SplitBlockAndInsertIfThen(test, next, false));
  effects();
  moveTo(next);
}

void LibraryCall::repeat(Term count, Term carried, function_ref<Term(Term, Term)> effects) {
  Value *end = count.number(builder_);
  Value *first = carried.number(builder_);
  Instruction *next = &*builder_.GetInsertPoint();
  BasicBlock *start = next->getParent();
  BasicBlock *head = start->splitBasicBlock(next);
  moveTo(next);
  PHINode *index = builder_.CreatePHI(builder_.getInt64Ty(), 2);
  PHINode *held = builder_.CreatePHI(builder_.getInt64Ty(), 2);
  auto *back = cast<BranchInst>(SplitBlockAndInsertIfThen(builder_.CreateICmpSLT(index, end), next, false));
  back->setSuccessor(0, head);
  moveTo(back);
  Value *later = effects({builder_, index}, {builder_, held}).number(builder_);
  index->addIncoming(builder_.getInt64(0), start);
  index->addIncoming(builder_.CreateAdd(index, builder_.getInt64(1)), back->getParent());
  held->addIncoming(first, start);
  held->addIncoming(later, back->getParent());
  moveTo(next);
}

void LibraryCall::before(Effects effects) {
  Instruction *next = &*builder_.GetInsertPoint();
  moveTo(&call_);
  when({builder_, isLibrarys()}, effects);
  moveTo(next);
}

Term LibraryCall::earlier(function_ref<Term()> value) {
  Instruction *next = &*builder_.GetInsertPoint();
  moveTo(&call_);
  isEarlier_ = true;
  const Term found = value();
  isEarlier_ = false;
  moveTo(next);
  return found;
}

void LibraryCall::range(Opcode opcode, Term address, Value *source, Term bytes, uint8_t flags) {
  Value *length = bytes.number(builder_);
  if (const auto *known = dyn_cast<ConstantInt>(length); known && known->isZero())
    return;
  plan_.addStep(builder_, {.opcode = opcode,
                           .flags = static_cast<uint8_t>(format::kRange | format::kLibrary | flags),
                           .address = address.pointer(builder_),
                           .value = source,
                           .extent = length,
                           .order = format::MemoryOrder::Relaxed,
                           .untracedCallee = &callee_});
}

void LibraryCall::readText(Term text, Term bytes) {
  if (!literal(text))
    read(text, bytes);
}

void LibraryCall::readString(Term text) {
  if (!literal(text))
    when(text, [&] { read(text, stringBytes(text)); });
}

void LibraryCall::copy(Term to, Term from, Term bytes, uint8_t flags) {
  range(Opcode::Copy, to, from.pointer(builder_), bytes, flags);
}

void LibraryCall::fill(Term to, Term byte, Term bytes, uint8_t flags) {
  range(Opcode::Fill, to, builder_.CreateTrunc(byte.number(builder_), builder_.getInt8Ty()), bytes, flags);
}

void LibraryCall::note(format::Note note, Term address, Term value) {
  plan_.addStep(builder_, {.opcode = Opcode::Tick,
                           .address = address.value(builder_),
                           .value = value.number(builder_),
                           .note = note,
                           .untracedCallee = &callee_});
}

void LibraryCall::may(uint8_t uses, unsigned argument) {
  for (format::PointerArgument &pointer : callee_.pointers)
    if (pointer.position == match_.positions[argument] && !isa<ConstantPointerNull>(operand(argument)))
      pointer.uses |= uses;
}

/// The C library does the same multiplication and division itself.
Term LibraryCall::transferAsBytes(unsigned size, unsigned count) {
  if (const auto *known = dyn_cast<ConstantInt>(operand(size)); known && known->isOne())
    return result();
  Instruction *next = &*builder_.GetInsertPoint();
  moveTo(&call_);
  Value *product = builder_.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, operand(size), operand(count));
  Value *total = builder_.CreateExtractValue(product, 0);
  Value *overflows = builder_.CreateExtractValue(product, 1);
  Value *isUnusual = builder_.CreateOr(overflows, builder_.CreateIsNull(total));
  Value *rewrites = builder_.CreateSelect(isUnusual, builder_.getFalse(), isLibrarys());
  Value *one = builder_.getInt64(1);
  Value *divisor = builder_.CreateSelect(rewrites, operand(size), one);
  Value *itemBytes = builder_.CreateSelect(rewrites, one, operand(size));
  call_.setArgOperand(match_.positions[size], itemBytes);
  call_.setArgOperand(match_.positions[count], builder_.CreateSelect(rewrites, total, operand(count)));
  moveTo(afterCall_);
  Instruction *items = builder_.Insert(BinaryOperator::CreateUDiv(divisor, divisor));
  call_.replaceAllUsesWith(items);
  items->setOperand(0, &call_);
  moveTo(next);
  return choose({builder_, overflows}, 0, result());
}

} // namespace memreel::instrument
