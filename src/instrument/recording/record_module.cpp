#include "instrument/recording/record_module.h"

#include "format/recipe_codec.h"
#include "instrument/accesses.h"
#include "instrument/library/short_comparisons.h"
#include "instrument/recording/divisions.h"
#include "instrument/recording/emitter.h"
#include "instrument/recording/float_fences.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/pin_down.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/recipe_builder.h"
#include "instrument/recording/two_bodies.h"
#include "instrument/symbols/function_symbols.h"
#include "instrument/symbols/globals.h"
#include "instrument/symbols/module_debug_info.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Compression.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// Spill slots may lie between the variables, and all must stay within format::kMaxMirrorOffset of the frame.
constexpr uint64_t kSmallFrameBytes = 64 << 10;

/// The backend calls these where no code is prepared for a call.
bool isCalledByTheBackend(const Function &function) {
  const StringRef name = function.getName();
  return !function.hasLocalLinkage() && (name == "memcpy" || name == "memmove" || name == "memset");
}

void noteUntracedCode(const Function &function, SourceTable &sources, format::ModuleRecipes &recipes) {
  for (const Instruction &instruction : instructions(function))
    if (const auto reason = untracedReason(instruction))
      recipes.untraced.push_back(
          {sources.stringIndex(*reason), sources.locationIndex(instruction.getDebugLoc().get(), function)});
}

/// Leaves only the stack variables in the entry block, and adds the byte that their addresses are relative to.
void prepareEntry(Plan &plan) {
  BasicBlock &entry = plan.function.getEntryBlock();
  IRBuilder<> builder(&entry, entry.begin());
  plan.frame = builder.CreateAlloca(builder.getInt8Ty());
  Instruction *last = plan.frame;
  uint64_t bytes = 0;
  for (Instruction &instruction : make_early_inc_range(drop_begin(entry))) {
    if (!isStackVariable(&instruction))
      continue;
    const TypeSize size = *cast<AllocaInst>(instruction).getAllocationSize(plan.layout);
    bytes += size.getKnownMinValue() + cast<AllocaInst>(instruction).getAlign().value();
    if (size.isScalable())
      refuse(plan.function, "it has a scalable vector on its stack");
    instruction.moveAfter(last);
    last = &instruction;
  }
  plan.frameIsSmall = bytes <= kSmallFrameBytes;
  entry.splitBasicBlock(std::next(last->getIterator()));
}

void setAttributes(Function &function) {
  function.removeFnAttr(Attribute::Memory);
  function.removeFnAttr(Attribute::Speculatable);
  // A frame and its recipe belong together.
  function.removeFnAttr(Attribute::AlwaysInline);
  function.addFnAttr(Attribute::NoInline);
  // A miss pushes onto the stack.
  function.addFnAttr(Attribute::NoRedZone);
}

Constant *packedRecipes(LLVMContext &context, const format::ModuleRecipes &recipes) {
  const std::vector<uint8_t> plain = format::encodeModule(recipes);
  SmallVector<uint8_t, 0> packed;
  const bool compresses = compression::zstd::isAvailable();
  if (compresses)
    compression::zstd::compress(plain, packed, compression::zstd::BestSizeCompression);
  else
    packed.assign(plain.begin(), plain.end());
  packed.insert(packed.begin(),
                static_cast<uint8_t>(compresses ? format::ModulePacking::Zstd : format::ModulePacking::Plain));
  return ConstantDataArray::get(context, packed);
}

void describeModule(GlobalVariable &descriptor, const format::ModuleRecipes &recipes, const Globals &globals) {
  Constant *bytes = packedRecipes(descriptor.getContext(), recipes);
  auto *data = new GlobalVariable(*descriptor.getParent(), bytes->getType(), true, GlobalValue::PrivateLinkage, bytes,
                                  "memreel.recipes");
  data->setSection(".memreel.recipes");
  data->setAlignment(Align(1));
  IRBuilder<> builder(descriptor.getContext());
  const Globals::Fields variables = globals.fieldsFor(descriptor);
  descriptor.setInitializer(
      ConstantStruct::getAnon({variables.slot, data, builder.getInt32(bytes->getType()->getArrayNumElements()),
                               builder.getInt32(variables.globals), builder.getInt32(variables.threadLocals),
                               builder.getInt32(variables.homes), variables.addresses, variables.locator}));
}

bool canRecord(const Module &module) {
  const Triple &triple = Triple(module.getTargetTriple());
  return (triple.getArch() == Triple::x86_64 || triple.getArch() == Triple::aarch64) && triple.isOSBinFormatELF() &&
         module.getDataLayout().getPointerSize() == 8;
}

} // namespace

void refuse(const Function &function, const Twine &reason) {
  report_fatal_error("memreel cannot record '" + demangle(function.getName()) + "': " + reason +
                         "; leave it out with --memreel-skip='" + function.getName() + "'",
                     false);
}

void recordModule(Module &module, ArrayRef<Function *> chosen, const RecordingOptions &options,
                  FunctionAnalysisManager &analyses) {
  SymbolTable symbols(module);
  const Globals globals(module, options.forJit, symbols);
  if (chosen.empty() && !(globals.areExported() && canRecord(module)))
    return;
  if (!canRecord(module))
    report_fatal_error("memreel records x86-64 and AArch64 Linux programs, not " +
                           Twine(Triple(module.getTargetTriple()).str()) +
                           "; choose one of those targets, or use --memreel-log",
                       false);

  noteAllocations(module, true);
  const AllocationNotes allocations(module);
  format::ModuleRecipes recipes;
  recipes.mirrorBits = options.mirrorBits;
  SourceTable sources(recipes);
  DebugInfoBuilder debugInfo(module, globals.variables(), symbols);
  SmallVector<Function *> functions;
  for (Function *function : chosen) {
    if (isCalledByTheBackend(*function)) {
      recipes.untraced.push_back(
          {sources.stringIndex("a function that compiled code calls implicitly"), sources.locationIndex(*function)});
      continue;
    }
    EliminateUnreachableBlocks(*function);
    functions.push_back(function);
  }

  // A JIT runs no constructor that could set the flag.
  TwoBodies bodies(module, options.forJit ? ArrayRef<Function *>() : functions);
  for (Function *function : functions) {
    simplifyAccesses(*function);
    expandShortComparisons(*function);
    noteUntracedCode(*function, sources, recipes);
  }

  Type *number = Type::getInt32Ty(module.getContext());
  Type *pointer = PointerType::getUnqual(module.getContext());
  auto *descriptorType = StructType::get(pointer, pointer, number, number, number, number, pointer, pointer);
  auto *descriptor =
      new GlobalVariable(module, descriptorType, true, GlobalValue::PrivateLinkage, nullptr, "memreel.module");
  const auto libraryOf = [&](Function &function) -> const TargetLibraryInfo & {
    return analyses.getResult<TargetLibraryAnalysis>(function);
  };
  const CallPlanner calls(functions, libraryOf);
  const RuntimeInterface runtime(module, options);
  for (Function *function : functions) {
    Plan plan(*function, calls.roleOf(*function));
    const FunctionVariables variables(*function);
    pinDown(*function);
    prepareEntry(plan);
    calls.planCalls(plan);
    planAccesses(plan);
    planSlice(plan);
    planReloads(plan);
    planSegments(plan);
    planLiveValues(plan);
    BuiltRecipe built = buildRecipe(plan, sources);
    symbols.symbols().functions.push_back(describeFunction(plan, variables, allocations, built, sources, symbols));
    debugInfo.addFunction(plan, built, sources);
    recipes.functions.push_back(format::encodeRecipe(built.recipe));
    fenceFloats(plan);
    fenceDivisions(plan);
    emitRecording(plan, runtime, *descriptor, built.linked);
    setAttributes(*function);
  }
  bodies.connect(runtime);
  for (const auto &[file, working] : sources.files())
    symbols.sumFile(file, working);
  recipes.symbols = debugInfo.finish();
  describeModule(*descriptor, recipes, globals);
}

} // namespace memreel::instrument
