#include "instrument/recording/library_calls.h"

#include "instrument/library/library_call.h"
#include "instrument/library/node_links.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/value_layout.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kCallingInstructions = "call callq ret retq bl blr br";
constexpr StringLiteral kSystemCallInstructions = "syscall sysenter int svc";
/// These set the floating-point mode or acquire from another thread.
constexpr StringLiteral kUncalmInstructions =
    "ldmxcsr vldmxcsr fxrstor fxrstor64 xrstor xrstor64 fpcr lock xchgb xchgw xchgl "
    "xchgq xchg mfence dmb ldar ldarb ldarh ldaxr ldaxrb ldaxrh ldaxp casa casal "
    "swpa swpal ldadda ldaddal";
constexpr StringLiteral kStackPointers = "rsp sp";

CallTraits traitsOfAssembly(const InlineAsm &assembly) {
  const std::string text =
      StringRef(assembly.getAsmString()).lower() + " " + std::string(assembly.getConstraintString());
  SmallVector<StringRef> words;
  SplitString(text, words, " \t\n;:,%*~{}()[]");
  const auto mentions = [&words](StringRef names) {
    return any_of(split(names, ' '), [&words](StringRef name) { return is_contained(words, name); });
  };
  CallTraits traits;
  traits.mayFork = mentions(kSystemCallInstructions);
  traits.library = traits.mayFork || mentions(kUncalmInstructions);
  traits.switchesStacks = mentions(kCallingInstructions) || mentions(kStackPointers);
  return traits;
}

/// For a callee of which only the compiler's attributes and its name tell anything.
uint8_t possibleUses(const CallBase &call, unsigned position) {
  const Value *object = getUnderlyingObject(call.getArgOperand(position));
  if (isa<ConstantPointerNull, Function>(object) || call.isByValArgument(position))
    return 0;
  const auto *global = dyn_cast<GlobalVariable>(object);
  const bool isConstantThis = call.getCalledOperand()->getName().starts_with("_ZNKSt") &&
                              position == static_cast<unsigned>(call.hasStructRetAttr());
  const bool onlyReads =
      call.onlyReadsMemory() || call.onlyReadsMemory(position) || isConstantThis || (global && global->isConstant());
  return format::kMayRead | (onlyReads ? 0 : format::kMayWrite) |
         (call.doesNotCapture(position) ? 0 : format::kMayKeep);
}

std::string calleeNameOf(const CallBase &call) {
  if (call.isInlineAsm())
    return "inline assembly";
  const auto *callee = dyn_cast<Function>(call.getCalledOperand());
  return callee ? sourceNameOf(*callee) : "";
}

std::vector<format::PointerArgument> pointersOf(const Plan &plan, const CallBase &call, CallKind kind,
                                                bool isModelled) {
  std::vector<format::PointerArgument> pointers;
  uint32_t entry = 0;
  for (const unsigned position : listedArguments(call, kind)) {
    const Value *argument = call.getArgOperand(position);
    if (isListedPointer(call, position) && pointers.size() < format::kMaxPointerArguments)
      pointers.push_back({entry, position, isModelled ? uint8_t{0} : possibleUses(call, position)});
    entry += wordsOf(argument->getType(), plan.layout);
  }
  return pointers;
}

} // namespace

CallTraits traitsOf(const CallBase &call, const TargetLibraryInfo &library) {
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return traitsOfAssembly(*assembly);
  if (const std::optional<LibraryMatch> match = findLibraryFunction(call)) {
    const uint16_t traits = match->row->traits;
    return {.library = true,
            .calm = (traits & kCalm) != 0,
            .mayFork = (traits & kForks) != 0,
            .switchesStacks = (traits & kSwitchesStacks) != 0};
  }
  const Function *callee = externalCallee(call);
  LibFunc known{};
  return {.library = callee && library.getLibFunc(*callee, known)};
}

void prepareLibraryCalls(ArrayRef<Function *> functions) {
  for (Function *function : functions)
    LibraryCall::markAsProgramsOwn(*function);
  inlineNodeLinks(functions);
}

void planUntracedCall(Plan &plan, CallBase &call, Step &step) {
  format::Callee &callee = plan.callees.emplace_back(format::Callee{calleeNameOf(call), format::kAnyOrdering});
  step.untracedCallee = &callee;
  std::optional<LibraryMatch> match = findLibraryFunction(call);
  // No code can follow a tail call, or one that the compiler knows not to return.
  if (match && match->row->model &&
      ((step.flags & format::kTail) || isa_and_nonnull<UnreachableInst>(call.getNextNode())))
    match.reset();
  callee.pointers = pointersOf(plan, call, step.callKind, match && !match->row->signature.empty());
  if (isUnorderedRustFunction(call.getCalledOperand()->getName()))
    callee.ordering = 0;
  if (!match)
    return;
  const LibraryFunctions &row = *match->row;
  callee.ordering = row.traits & format::kAnyOrdering;
  callee.family = row.allocator.family;
  callee.allocatorRoles = row.allocator.roles;
  if (row.model) {
    LibraryCall terms(plan, call, *match, callee);
    row.model(terms);
  }
}

} // namespace memreel::instrument
