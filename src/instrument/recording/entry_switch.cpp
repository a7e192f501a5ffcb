#include "instrument/recording/entry_switch.h"

#include "instrument/recording/machine.h"
#include "instrument/recording/object_notes.h"

#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// Machine code as a constant, since that is the only thing that LLVM puts before a prologue.
class Code {
public:
  explicit Code(Function &function) : function_(function) {}

  int64_t size() const { return size_; }

  void bytes(std::initializer_list<uint8_t> values) {
    parts_.push_back(ConstantDataArray::get(function_.getContext(), ArrayRef(values)));
    size_ += static_cast<int64_t>(values.size());
  }
  void word(uint32_t value) { add32(ConstantInt::get(Type::getInt32Ty(function_.getContext()), value)); }
  /// The distance to `target` from the byte of this code at offset `from`.
  void distance(int64_t from, Constant &target) { add32(distanceBetween(&function_, from, &target)); }

  void install() { function_.setPrologueData(ConstantStruct::getAnon(parts_, /*Packed=*/true)); }

private:
  void add32(Constant *value) {
    parts_.push_back(value);
    size_ += 4;
  }

  Function &function_;
  SmallVector<Constant *> parts_;
  int64_t size_ = 0;
};

void switchOnX86(Code &code, Function &traced, Constant &isRecorded) {
  if (traced.getParent()->getModuleFlag("cf-protection-branch"))
    code.bytes({0xf3, 0x0f, 0x1e, 0xfa}); // endbr64
  code.bytes({0x80, 0x3d});               // cmpb $0, isRecorded(%rip)
  code.distance(code.size() + 5, isRecorded);
  code.bytes({0x00});
  code.bytes({0x0f, 0x85}); // jne traced
  code.distance(code.size() + 4, traced);
}

/// A constant cannot hold an instruction's relocation, so the distances follow the code. x16 and x17 are free at a
/// call.
void switchOnAArch64(Code &code, Function &traced, Constant &isRecorded) {
  if (traced.hasFnAttribute("branch-target-enforcement"))
    code.word(0xd503245f); //    bti c
  code.word(0x100000f0);   //    adr x16, 1f
  code.word(0xb9800211);   //    ldrsw x17, [x16]
  code.word(0x38716a11);   //    ldrb w17, [x16, x17]
  code.word(0x340000d1);   //    cbz w17, 2f
  code.word(0xb9800611);   //    ldrsw x17, [x16, #4]
  code.word(0x8b110210);   //    add x16, x16, x17
  code.word(0xd61f0200);   //    br x16
  const int64_t distances = code.size();
  code.distance(distances, isRecorded); // 1:
  code.distance(distances, traced);
  // 2: the plain body
}

} // namespace

Constant &defineRecordingFlag(Module &module, const RuntimeInterface &runtime) {
  IRBuilder<> builder(module.getContext());
  const auto flagAfter = [&](GlobalVariable *margin) {
    return cast<Constant>(builder.CreatePtrAdd(margin, builder.getInt64(abi::kSlotMarginBytes)));
  };
  constexpr StringLiteral kName = "memreel.margin_and_flag";
  if (GlobalVariable *existing = module.getNamedGlobal(kName))
    return *flagAfter(existing);
  GlobalVariable *margin = &addSlot(module, abi::kSlotMarginBytes + 1, kName);
  margin->setLinkage(GlobalValue::WeakAnyLinkage);
  margin->setCodeModel(CodeModel::Small);
  // A linker keeps the order of the module's variables, so this comes before every other slot.
  module.removeGlobalVariable(margin);
  module.insertGlobalVariable(module.global_begin(), margin);
  Constant *flag = flagAfter(margin);

  // The runtime's own constructor finds the objects that the program starts with by their notes, and this one is for
  // those that are opened later. It also keeps a linker from dropping the note, with which it shares a group.
  Function *start = Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false),
                                                    GlobalValue::WeakAnyLinkage, 0, "memreel.start", &module);
  start->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", start));
  runtime.callHook(builder, "__memreel_start_object", Saves::Usual, builder.getVoidTy(), {flag});
  builder.CreateRetVoid();
  GlobalVariable &note = addNote(module, abi::NoteType::RecordingFlag, {flag});

  Comdat *group = module.getOrInsertComdat(start->getName());
  for (GlobalObject *member : std::initializer_list<GlobalObject *>{margin, start}) {
    member->setVisibility(GlobalValue::HiddenVisibility);
    member->setComdat(group);
  }
  note.setComdat(group);
  appendToCompilerUsed(module, {&note});
  appendToGlobalCtors(module, start, 0, start);
  return *flag;
}

void addEntrySwitch(Function &plain, Function &traced, Constant &isRecorded) {
  // The distance to a function whose address is insignificant would get a relocation that GNU ld does not know.
  traced.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  Code code(plain);
  (Machine(plain).isX86 ? switchOnX86 : switchOnAArch64)(code, traced, isRecorded);
  code.install();
}

} // namespace memreel::instrument
