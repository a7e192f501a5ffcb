#include "instrument/recording/mirror_code.h"

#include "instrument/recording/operations.h"
#include "instrument/recording/recipe_builder.h"
#include "instrument/recording/value_layout.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

constexpr int64_t kOriginOffset = abi::kMirrorOffset + format::kMirrorOrigin;

/// On x86 the test and its cold path are one piece of assembly. That leaves the block whole and the registers alone,
/// so it compiles faster and to less than half the code. $0 is scratch if `scratch` is given; then come the value,
/// the mirror and the miss.
struct MissAssembly {
  std::string test;       // ends in a conditional jump's mnemonic
  std::string correction; // of the mirror at (%r11)
  StringRef constraint;
  Type *scratch = nullptr;

  void emit(IRBuilderBase &builder, Value *value, Value *mirror, uint32_t miss) const {
    const uint32_t bytes = 1U << (miss >> 8 & 0xff);
    const bool isWhole = miss >> 16 == 0;
    const unsigned first = scratch ? 1 : 0;
    const std::string code =
        (test + " .Lmemreel_miss${:uid}\n.Lmemreel_back${:uid}:\n.subsection 1\n.Lmemreel_miss${:uid}:\nleaq $" +
         Twine(first + 1) + ", %r11\n" + correction + "\npushq $" + Twine(first + 2) + "\ncall *__memreel_miss" +
         (isWhole ? Twine(bytes) : Twine("_at")) + "@GOTPCREL(%rip)\njmp .Lmemreel_back${:uid}\n.subsection 0")
            .str();
    const std::string constraints = ((scratch ? "=&x," : "") + constraint + ",*m,i,~{r11},~{flags}").str();
    auto *type = FunctionType::get(scratch ? scratch : builder.getVoidTy(),
                                   {value->getType(), mirror->getType(), builder.getInt32Ty()}, false);
    CallInst *call = builder.CreateCall(InlineAsm::get(type, code, constraints, true),
                                        {value, mirror, builder.getInt32(isWhole ? miss & 0xff : miss)});
    call->addParamAttr(1, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getIntNTy(8 * bytes)));
    call->setDoesNotThrow();
  }
};

MissAssembly comparison(Type *type, const Machine &machine) {
  if (type->isIntegerTy()) {
    const std::string suffix(1, "bwlq"[Log2_32(type->getIntegerBitWidth() / 8)]);
    return {"cmp" + suffix + " $0, $1\njne", "mov" + suffix + " $0, (%r11)", "r"};
  }
  if (machine.hasAvx)
    return {"vxorps $2, $1, $0\nvptest $0, $0\njnz", "vmovups $1, (%r11)", "x", type};
  return {"movdqu $2, $0\npcmpeqb $1, $0\npmovmskb $0, %r11d\nincw %r11w\njnz", "movups $1, (%r11)", "x", type};
}

} // namespace

Value *MirrorCode::slot(IRBuilderBase &builder, uint32_t offset) const {
  return at(builder, state_, abi::kMirrorOffset + offset);
}

Value *MirrorCode::mirrorOf(IRBuilderBase &builder, Value *address) {
  const MirrorPlace place = mirrorPlaceOf(address, plan_);
  Value *base = nullptr;
  if (place.inFrame) {
    // The same distance serves every variable, and the addressing mode adds it for free.
    if (!frameDistance_)
      frameDistance_ = builder.CreateSub(asInteger(builder, state_),
                                         builder.CreateAnd(asInteger(builder, plan_.frame), ~runtime_.mirrorMask()));
    base =
        builder.CreateIntToPtr(builder.CreateAdd(asInteger(builder, place.base), frameDistance_), builder.getPtrTy());
  } else {
    Value *&masked = maskedBases_[place.base];
    if (!masked)
      masked = builder.CreateAnd(asInteger(builder, place.base), runtime_.mirrorMask());
    base = builder.CreatePtrAdd(state_, masked);
  }
  return at(builder, base, kOriginOffset + place.offset);
}

/// Cuts a value into what one comparison can take, and appends that after the pieces so far.
void MirrorCode::addPieces(IRBuilderBase &builder, Value *value, SmallVectorImpl<Piece> &pieces) const {
  const uint32_t start = pieces.empty() ? 0 : pieces.back().offset + pieces.back().bytes;
  const uint32_t bytes = plan_.layout.getTypeStoreSize(value->getType());
  const bool inVectors = value->getType()->isVectorTy() && bytes % 8 == 0 && bytes > 8;
  const uint32_t widest = !inVectors || !usesAssembly() || !machine_.hasSse2 ? 8 : machine_.hasAvx ? 32 : 16;
  if (value->getType()->isPtrOrPtrVectorTy())
    value = builder.CreatePtrToInt(value, plan_.layout.getIntPtrType(value->getType()));
  value = inVectors ? builder.CreateBitCast(value, FixedVectorType::get(builder.getInt64Ty(), bytes / 8))
                    : asInteger(builder, value);
  for (uint32_t done = 0; done < bytes;) {
    const uint32_t size = std::min(std::bit_floor(bytes - done), widest);
    Value *part = value;
    if (size < bytes && !inVectors)
      part = builder.CreateTrunc(builder.CreateLShr(value, 8 * done), builder.getIntNTy(8 * size));
    else if (size < bytes && size == 8)
      part = builder.CreateExtractElement(value, done / 8);
    else if (size < bytes)
      part = builder.CreateShuffleVector(value, createSequentialMask(done / 8, size / 8, 0));
    pieces.push_back({part, start + done, size});
    done += size;
  }
}

void MirrorCode::logIfDifferent(Instruction &marker, const Piece &piece, Value *mirror, uint32_t ahead) const {
  IRBuilder<> builder(&marker);
  mirror = at(builder, mirror, piece.offset);
  const uint32_t miss = abi::describeMiss(ahead, Log2_32(piece.bytes), piece.offset);
  if (usesAssembly())
    return comparison(piece.value->getType(), machine_).emit(builder, piece.value, mirror, miss);
  Value *predicted = builder.CreateAlignedLoad(piece.value->getType(), mirror, Align(1), true);
  enterColdPath(builder, builder.CreateICmpNE(predicted, piece.value));
  storeAt(builder, piece.value, mirror, 0);
  runtime_.callHook(builder, "__memreel_miss", Saves::Everything, builder.getVoidTy(),
                    {mirror, builder.getInt32(miss)});
}

void MirrorCode::logIfNaN(Instruction &marker, Value *real, const Piece &piece, Value *mirror, uint32_t ahead) const {
  IRBuilder<> builder(&marker);
  mirror = at(builder, mirror, piece.offset);
  const uint32_t miss = abi::describeMiss(ahead, Log2_32(piece.bytes), piece.offset);
  Type *type = real->getType();
  if (usesAssembly() && machine_.hasSse2 && (type->isFloatTy() || type->isDoubleTy())) {
    const std::string test =
        (Twine(machine_.hasAvx ? "v" : "") + (type->isFloatTy() ? "ucomiss" : "ucomisd") + " $0, $0\njp").str();
    return MissAssembly{test, "", "x"}.emit(builder, real, mirror, miss);
  }
  Value *lanes = asInteger(builder, builder.CreateFCmpUNO(real, real));
  if (usesAssembly() && lanes->getType()->getIntegerBitWidth() <= 32)
    return MissAssembly{"testl $0, $0\njnz", "", "r"}.emit(builder, builder.CreateZExt(lanes, builder.getInt32Ty()),
                                                           mirror, miss);
  enterColdPath(builder, builder.CreateIsNotNull(lanes));
  runtime_.callHook(builder, "__memreel_miss", Saves::Everything, builder.getVoidTy(),
                    {mirror, builder.getInt32(miss)});
}

void MirrorCode::emit(Instruction &marker, const Step &step) {
  IRBuilder<> builder(&marker);
  Value *value = step.value;
  Value *mirror = step.address ? mirrorOf(builder, step.address) : slot(builder, step.slot);
  if (step.extent) {
    mirror = builder.CreateSelect(step.extent, mirror, slot(builder, format::kIdleSlot));
    value = builder.CreateSelect(step.extent, value, Constant::getNullValue(value->getType()));
  }
  SmallVector<Value *, 2> parts{value};
  if (!step.address && predictedBytes(value->getType(), plan_.layout) == 4)
    parts = {builder.CreateZExt(value, builder.getInt32Ty())};
  else if (!step.address)
    parts = registerForm(builder, value);

  const bool writes = step.opcode == Opcode::Store || step.opcode == Opcode::Pin;
  if (writes)
    storeAt(builder, parts.front(), mirror, 0);
  if (writes && !step.mayBeNaN)
    return;
  SmallVector<Piece, 4> pieces;
  for (Value *part : parts)
    addPieces(builder, part, pieces);
  for (const Piece &piece : pieces) {
    if (writes)
      logIfNaN(marker, value, piece, mirror, step.ahead);
    else
      logIfDifferent(marker, piece, mirror, step.ahead);
  }
}

} // namespace memreel::instrument
