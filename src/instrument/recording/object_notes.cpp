#include "instrument/recording/object_notes.h"

#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace memreel::instrument {

Constant *distanceBetween(Constant *from, int64_t offset, Constant *to) {
  IRBuilder<> builder(from->getContext());
  Value *start = builder.CreatePtrToInt(builder.CreatePtrAdd(from, builder.getInt64(offset)), builder.getInt64Ty());
  Value *distance = builder.CreateSub(builder.CreatePtrToInt(to, builder.getInt64Ty()), start);
  return cast<Constant>(builder.CreateTrunc(distance, builder.getInt32Ty()));
}

GlobalVariable &addNote(Module &module, abi::NoteType type, ArrayRef<Constant *> targets) {
  IRBuilder<> builder(module.getContext());
  SmallVector<Constant *> fields{builder.getInt32(sizeof abi::kNoteName), builder.getInt32(4 * targets.size()),
                                 builder.getInt32(static_cast<uint32_t>(type)),
                                 ConstantDataArray::getString(module.getContext(), abi::kNoteName)};
  SmallVector<Type *> types;
  for (const Constant *field : fields)
    types.push_back(field->getType());
  types.append(targets.size(), builder.getInt32Ty());
  auto *layout = StructType::get(module.getContext(), types);
  auto *note = new GlobalVariable(module, layout, true, GlobalValue::PrivateLinkage, nullptr, "memreel.note");
  for (Constant *target : targets) {
    // LLVM leaves the note read-only only if it sees that the distance needs no relocation at load time, which it does
    // through offsets that are marked as in bounds.
    APInt offset(64, 0);
    Value *object = target->stripAndAccumulateConstantOffsets(module.getDataLayout(), offset, true);
    Value *inBounds = builder.CreateInBoundsPtrAdd(object, builder.getInt(offset));
    fields.push_back(distanceBetween(note, 0, cast<Constant>(inBounds)));
  }
  note->setInitializer(ConstantStruct::get(layout, fields));
  note->setSection(".note.memreel." + std::to_string(static_cast<uint32_t>(type)));
  note->setAlignment(Align(4));
  return *note;
}

} // namespace memreel::instrument
