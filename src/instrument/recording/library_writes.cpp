// What the C library's functions write, worked out from their arguments and results.
#include "instrument/recording/library_calls.h"
#include "instrument/recording/library_names.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr uint64_t kNarrow = 1;
constexpr uint64_t kWide = 4;

/// The terms in which a model describes one call. Lengths count characters of `width` bytes.
class Effects {
public:
  Effects(CallBase &call, IRBuilderBase &after, uint64_t width) : call_(call), builder_(after), width_(width) {}

  Value *argument(unsigned index) const { return call_.getArgOperand(index); }
  Value *result() const { return &call_; }
  bool isFortifiedCall() const { return isFortified(call_.getCalledFunction()->getName()); }

  Value *number(uint64_t value) { return builder_.getInt64(value); }
  Value *plusOne(Value *count) { return builder_.CreateAdd(count, number(1)); }
  Value *minus(Value *left, Value *right) { return builder_.CreateSub(left, right); }
  Value *times(Value *left, Value *right) { return builder_.CreateMul(left, right); }
  Value *least(Value *left, Value *right) {
    return builder_.CreateSelect(builder_.CreateICmpULT(left, right), left, right);
  }
  Value *unless(Value *failed, Value *count) { return builder_.CreateSelect(failed, number(0), count); }
  Value *unlessNull(Value *pointer, Value *count) { return unless(builder_.CreateIsNull(pointer), count); }
  Value *resultIsNegative() { return builder_.CreateIsNeg(result()); }
  Value *resultIsNotZero() { return builder_.CreateIsNotNull(result()); }
  Value *resultAsCount() { return builder_.CreateSExt(result(), builder_.getInt64Ty()); }
  /// For a result that is a string's length, or negative.
  Value *printed() { return unless(resultIsNegative(), plusOne(resultAsCount())); }
  Value *advanced(Value *pointer, Value *count) { return builder_.CreatePtrAdd(pointer, inBytes(count)); }
  Value *distanceToResult(Value *pointer, Value *ifNull) {
    Value *distance = minus(builder_.CreatePtrToInt(result(), builder_.getInt64Ty()),
                            builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()));
    return builder_.CreateSelect(resultIsNotZero(), distance, ifNull);
  }

  Value *pointerAt(Value *address) { return unseen(builder_.CreateLoad(builder_.getPtrTy(), address)); }
  Value *lengthOf(Value *text, Value *limit = nullptr) {
    return ask(width_ == kWide ? "__memreel_wide_string_length" : "__memreel_string_length",
               {text, limit ? limit : number(~0ULL)});
  }
  Value *movedByRealloc() { return ask("__memreel_realloc_moved", {}); }

  void copy(Value *to, Value *from, Value *count) { writes.push_back({to, from, nullptr, inBytes(count)}); }
  void fill(Value *to, Value *byte, Value *count) {
    writes.push_back({to, nullptr, builder_.CreateTrunc(byte, builder_.getInt8Ty()), inBytes(count)});
  }
  void zero(Value *to, Value *count) { fill(to, number(0), count); }
  void write(Value *to, Value *count) { writes.push_back({to, nullptr, nullptr, inBytes(count)}); }

  SmallVector<LibraryWrite, 2> writes;

private:
  Value *inBytes(Value *count) { return width_ == kNarrow ? count : times(count, number(width_)); }

  static Instruction *unseen(Instruction *instruction) {
    instruction->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(instruction->getContext(), {}));
    return instruction;
  }

  Value *ask(StringRef helper, ArrayRef<Value *> arguments) {
    SmallVector<Type *, 2> types;
    for (const Value *value : arguments)
      types.push_back(value->getType());
    auto *type = FunctionType::get(builder_.getInt64Ty(), types, false);
    CallInst *question = builder_.CreateCall(call_.getModule()->getOrInsertFunction(helper, type), arguments);
    question->setDoesNotThrow();
    return unseen(question);
  }

  CallBase &call_;
  IRBuilderBase &builder_;
  uint64_t width_;
};

void copyMemory(Effects &e) { e.copy(e.argument(0), e.argument(1), e.argument(2)); }
void copySourceFirst(Effects &e) { e.copy(e.argument(1), e.argument(0), e.argument(2)); }
void copyUpToByte(Effects &e) {
  e.copy(e.argument(0), e.argument(1), e.distanceToResult(e.argument(0), e.argument(3)));
}
void fillMemory(Effects &e) { e.fill(e.argument(0), e.argument(1), e.argument(2)); }
void fillWideMemory(Effects &e) { e.write(e.argument(0), e.argument(2)); }
void zeroMemory(Effects &e) { e.zero(e.argument(0), e.argument(1)); }

void copyString(Effects &e) { e.copy(e.argument(0), e.argument(1), e.plusOne(e.lengthOf(e.argument(0)))); }

void copyAndPad(Effects &e) {
  Value *room = e.argument(2);
  Value *copied = e.least(e.plusOne(e.lengthOf(e.argument(0), room)), room);
  e.copy(e.argument(0), e.argument(1), copied);
  e.zero(e.advanced(e.argument(0), copied), e.minus(room, copied));
}

Value *startOfAppended(Effects &e, Value *length) {
  return e.advanced(e.argument(0), e.minus(e.lengthOf(e.argument(0)), length));
}

void appendString(Effects &e) {
  Value *length = e.lengthOf(e.argument(1));
  e.copy(startOfAppended(e, length), e.argument(1), e.plusOne(length));
}

void appendPart(Effects &e) {
  Value *length = e.lengthOf(e.argument(1), e.argument(2));
  Value *start = startOfAppended(e, length);
  e.copy(start, e.argument(1), length);
  e.zero(e.advanced(start, length), e.number(1));
}

void copyWhatFits(Effects &e) { e.write(e.argument(0), e.least(e.plusOne(e.result()), e.argument(2))); }

void appendWhatFits(Effects &e) {
  Value *before = e.minus(e.result(), e.lengthOf(e.argument(1)));
  e.write(e.advanced(e.argument(0), before), e.minus(e.least(e.plusOne(e.result()), e.argument(2)), before));
}

Value *returnedString(Effects &e) { return e.unlessNull(e.result(), e.plusOne(e.lengthOf(e.result()))); }
void duplicateString(Effects &e) { e.copy(e.result(), e.argument(0), returnedString(e)); }
void returnString(Effects &e) { e.write(e.result(), returnedString(e)); }

void duplicatePart(Effects &e) {
  Value *length = e.lengthOf(e.result());
  e.copy(e.result(), e.argument(0), length);
  e.zero(e.advanced(e.result(), length), e.unlessNull(e.result(), e.number(1)));
}

void print(Effects &e) { e.write(e.argument(0), e.printed()); }
void printWhatFits(Effects &e) { e.write(e.argument(0), e.least(e.printed(), e.argument(1))); }
void formatTime(Effects &e) { e.write(e.argument(0), e.unlessNull(e.result(), e.printed())); }
void returnLine(Effects &e) { e.write(e.pointerAt(e.argument(0)), e.printed()); }

void printToNewBlock(Effects &e) {
  returnLine(e);
  e.write(e.argument(0), e.unless(e.resultIsNegative(), e.number(sizeof(uint64_t))));
}

/// With MSG_TRUNC the result may exceed the buffer, which may be null.
template <unsigned Buffer>
void receive(Effects &e) {
  Value *received = e.unless(e.resultIsNegative(), e.least(e.result(), e.argument(Buffer + 1)));
  e.write(e.argument(Buffer), e.unlessNull(e.argument(Buffer), received));
}

void readItems(Effects &e) { e.write(e.argument(0), e.times(e.result(), e.argument(e.isFortifiedCall() ? 2 : 1))); }

void allocateZeroed(Effects &e) { e.zero(e.result(), e.unlessNull(e.result(), e.times(e.argument(0), e.argument(1)))); }
void reallocate(Effects &e) { e.copy(e.result(), e.argument(0), e.unlessNull(e.result(), e.movedByRealloc())); }
void allocateInto(Effects &e) { e.write(e.argument(0), e.unless(e.resultIsNotZero(), e.number(sizeof(uint64_t)))); }

struct Model {
  NameSet names;
  /// The result and the first parameters, so that a program's own `getline` is not mistaken for the library's:
  /// `p` a pointer, `z` a size, `i` an int, `v` nothing.
  StringRef type;
  void (*describe)(Effects &);
  uint64_t width = kNarrow;
};

const Model kModels[] = {
    {NameSet("memcpy memmove mempcpy"), "p:ppz", copyMemory},
    {NameSet("wmemcpy wmemmove wmempcpy"), "p:ppz", copyMemory, kWide},
    {NameSet("bcopy"), "v:ppz", copySourceFirst},
    {NameSet("memccpy"), "p:ppiz", copyUpToByte},
    {NameSet("memset"), "p:piz", fillMemory},
    {NameSet("wmemset"), "p:piz", fillWideMemory, kWide},
    {NameSet("bzero explicit_bzero"), "v:pz", zeroMemory},
    {NameSet("strcpy stpcpy"), "p:pp", copyString},
    {NameSet("wcscpy wcpcpy"), "p:pp", copyString, kWide},
    {NameSet("strncpy stpncpy"), "p:ppz", copyAndPad},
    {NameSet("wcsncpy"), "p:ppz", copyAndPad, kWide},
    {NameSet("strcat"), "p:pp", appendString},
    {NameSet("wcscat"), "p:pp", appendString, kWide},
    {NameSet("strncat"), "p:ppz", appendPart},
    {NameSet("wcsncat"), "p:ppz", appendPart, kWide},
    {NameSet("strlcpy"), "z:ppz", copyWhatFits},
    {NameSet("strlcat"), "z:ppz", appendWhatFits},
    {NameSet("strdup"), "p:p", duplicateString},
    {NameSet("wcsdup"), "p:p", duplicateString, kWide},
    {NameSet("strndup"), "p:pz", duplicatePart},
    {NameSet("sprintf vsprintf"), "i:p", print},
    {NameSet("snprintf vsnprintf"), "i:pz", printWhatFits},
    {NameSet("swprintf vswprintf"), "i:pz", printWhatFits, kWide},
    {NameSet("asprintf vasprintf"), "i:p", printToNewBlock},
    {NameSet("strftime"), "z:pzpp", formatTime},
    {NameSet("read pread pread64 recv recvfrom"), "z:ipz", receive<1>},
    {NameSet("readlink"), "z:ppz", receive<1>},
    {NameSet("readlinkat"), "z:ippz", receive<2>},
    {NameSet("getrandom"), "z:pzi", receive<0>},
    {NameSet("fread"), "z:pzz", readItems},
    {NameSet("fgets getcwd realpath"), "p:p", returnString},
    {NameSet("getline getdelim __getdelim"), "z:pp", returnLine},
    {NameSet("calloc"), "p:zz", allocateZeroed},
    {NameSet("realloc reallocarray"), "p:pz", reallocate},
    {NameSet("posix_memalign"), "i:pzz", allocateInto},
};

char letterFor(const Type *type) {
  if (type->isPointerTy() && type->getPointerAddressSpace() == 0)
    return 'p';
  if (type->isVoidTy())
    return 'v';
  return type->isIntegerTy(64) ? 'z' : type->isIntegerTy(32) ? 'i' : '?';
}

std::string spell(const FunctionType &type) {
  std::string letters{letterFor(type.getReturnType()), ':'};
  for (const Type *parameter : type.params())
    letters += letterFor(parameter);
  return letters;
}

} // namespace

SmallVector<LibraryWrite, 2> libraryWrites(CallBase &call, IRBuilderBase &after) {
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclarationForLinker())
    return {};
  const StringRef name = plainLibraryName(callee->getName());
  const auto *model = find_if(kModels, [name](const Model &candidate) { return candidate.names.contains(name); });
  if (model == std::end(kModels) || !StringRef(spell(*call.getFunctionType())).starts_with(model->type))
    return {};
  Effects effects(call, after, model->width);
  model->describe(effects);
  return effects.writes;
}

} // namespace memreel::instrument
