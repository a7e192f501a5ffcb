#include "instrument/options.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <cstdlib>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr unsigned kFewestMirrorBits = 6;
constexpr unsigned kMostMirrorBits = RecordingOptions().mirrorBits;

constexpr StringLiteral kLogFlag = "memreel.log";
constexpr StringLiteral kRecordFlag = "memreel.record";
constexpr StringLiteral kMirrorBitsFlag = "memreel.mirror-bits";

/// Deferred bitcode refers to this symbol, which nothing defines. So a link that does not instrument it fails, and the
/// linker's message is the advice.
constexpr StringLiteral kUninstrumentedSymbol =
    "this_LTO_object_is_not_instrumented_yet__link_it_with_memreel_cc_and_flto";

cl::opt<std::string> modeOption("memreel-mode", cl::desc("record, log or check (default: $MEMREEL_MODE, or record)"));
cl::list<std::string> onlyOption("memreel-only", cl::value_desc("glob"),
                                 cl::desc("Trace only these functions or source files"));
cl::list<std::string> skipOption("memreel-skip", cl::value_desc("glob"),
                                 cl::desc("Do not trace these functions or source files"));
cl::opt<unsigned> mirrorBitsOption("memreel-mirror-bits", cl::init(kMostMirrorBits),
                                   cl::desc("How many low address bits index the mirror"));
cl::opt<bool> jitOption("memreel-jit", cl::desc("Record code that a JIT compiler will load"));
cl::opt<bool> atLinkOption("memreel-at-link", cl::desc("Leave LTO bitcode for the linker to instrument"));

Mode requestedMode(LLVMContext &context) {
  const StringRef name = modeOption.empty() ? StringRef(std::getenv("MEMREEL_MODE")) : StringRef(modeOption);
  if (name.empty() || name == "record")
    return kRecordMode;
  if (name == "log")
    return kLogMode;
  if (name == "check")
    return kCheckMode;
  context.emitError("memreel: unknown mode '" + name + "'; use record, log or check");
  return {};
}

/// A linker cannot pass options to a plugin, so the environment may hold them, one a line.
std::vector<std::string> requestedGlobs(const cl::list<std::string> &option, const char *variable) {
  if (!option.empty())
    return {option.begin(), option.end()};
  SmallVector<StringRef> lines;
  StringRef(std::getenv(variable)).split(lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return {lines.begin(), lines.end()};
}

unsigned flagValue(const Module &module, StringRef name) {
  const auto *value = mdconst::extract_or_null<ConstantInt>(module.getModuleFlag(name));
  return value ? value->getZExtValue() : 0;
}

} // namespace

Options optionsFor(Module &module) {
  Options options;
  options.only = requestedGlobs(onlyOption, "MEMREEL_ONLY");
  options.skip = requestedGlobs(skipOption, "MEMREEL_SKIP");
  options.recording.forJit = jitOption;
  unsigned &mirrorBits = options.recording.mirrorBits;
  if (module.getModuleFlag(kMirrorBitsFlag)) {
    options.mode = {.log = flagValue(module, kLogFlag) != 0, .record = flagValue(module, kRecordFlag) != 0};
    mirrorBits = flagValue(module, kMirrorBitsFlag);
  } else {
    options.mode = requestedMode(module.getContext());
    mirrorBits = mirrorBitsOption;
  }
  if (mirrorBits < kFewestMirrorBits || mirrorBits > kMostMirrorBits) {
    module.getContext().emitError("memreel: -memreel-mirror-bits is " + Twine(mirrorBits) + "; choose " +
                                  Twine(kFewestMirrorBits) + " to " + Twine(kMostMirrorBits));
    mirrorBits = kMostMirrorBits;
  }
  return options;
}

bool compilesForLinkTime(const Module &module) {
  // A fat object's native half is compiled after its bitcode has been embedded.
  return atLinkOption && !module.getNamedMetadata("llvm.embedded.objects");
}

void deferToLink(Module &module, const Options &options) {
  if (module.getModuleFlag(kMirrorBitsFlag))
    return;
  module.addModuleFlag(Module::Max, kLogFlag, options.mode.log);
  module.addModuleFlag(Module::Max, kRecordFlag, options.mode.record);
  module.addModuleFlag(Module::Max, kMirrorBitsFlag, options.recording.mirrorBits);

  auto *missing =
      cast<GlobalVariable>(module.getOrInsertGlobal(kUninstrumentedSymbol, Type::getInt8Ty(module.getContext())));
  missing->setVisibility(GlobalValue::HiddenVisibility); // or a shared library could leave it undefined
  appendToUsed(module, {new GlobalVariable(module, missing->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                           missing, "memreel.deferred")});
}

void endDeferral(Module &module) {
  GlobalVariable *missing = module.getNamedGlobal(kUninstrumentedSymbol);
  if (!missing)
    return;
  const SmallPtrSet<Value *, 8> holders(missing->user_begin(), missing->user_end());
  removeFromUsedLists(module, [&](Constant *used) { return holders.contains(used); });
  for (Value *holder : holders) {
    cast<GlobalVariable>(holder)->removeDeadConstantUsers();
    cast<GlobalVariable>(holder)->eraseFromParent();
  }
  missing->eraseFromParent();
}

} // namespace memreel::instrument
