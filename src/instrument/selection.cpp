#include "instrument/selection.h"

#include "instrument/log_mode.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/GlobPattern.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cstdlib>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kSkipAttribute = "memreel-skip";
constexpr StringLiteral kInstrumentedMetadata = "memreel.instrumented";

/// Every way in which a glob may name a function.
struct Spellings {
  SmallVector<std::string> names; // of the function and of its file
  std::string absolutePath;

  explicit Spellings(const Function &function) {
    // Parts split off a function, such as `f.resume` or `f.omp_outlined`, go with it.
    const std::string symbol = GlobalValue::dropLLVMManglingEscape(function.getName()).split('.').first.str();
    names = {function.getName().str(), symbol, demangle(symbol)};
    ItaniumPartialDemangler demangler;
    if (!demangler.partialDemangle(symbol.c_str()))
      if (char *qualified = demangler.getFunctionName(nullptr, nullptr)) {
        names.emplace_back(qualified);
        std::free(qualified);
      }
    // A Rust method demangles as `<path::Type>::method`.
    if (const std::string demangled = names[2]; symbol.starts_with("_R") && demangled.starts_with('<')) {
      const auto [type, method] = StringRef(demangled).drop_front().split(">::");
      names.push_back((type + "::" + method).str());
    }
    if (!function.isDeclaration())
      addSourceOf(function);
  }

private:
  void addSourceOf(const Function &function) {
    const DISubprogram *debugInfo = function.getSubprogram();
    const StringRef file = debugInfo ? debugInfo->getFilename() : function.getParent()->getSourceFileName();
    names.push_back(sys::path::filename(file).str());
    SmallString<256> path;
    if (!sys::path::is_absolute(file)) {
      if (debugInfo)
        path = debugInfo->getDirectory();
      else if (sys::fs::current_path(path))
        path.clear();
    }
    sys::path::append(path, file);
    sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    absolutePath = path.str();
  }
};

class Globs {
public:
  Globs(ArrayRef<std::string> texts, LLVMContext &context) {
    for (StringRef text : texts) {
      const bool isPath = text.contains('/');
      text.consume_front("./");
      Expected<GlobPattern> pattern = GlobPattern::create(text);
      if (pattern) {
        globs_.push_back({std::move(*pattern), isPath});
        continue;
      }
      const std::string problem = toString(pattern.takeError());
      if (!context.getDiagHandlerPtr()->HasErrors) // the globs are read at several points of the pipeline
        context.emitError("memreel: '" + text + "' is not a glob (" + problem + "); put \\ before a literal [ or \\");
    }
  }

  bool match(const Function &function) const {
    if (globs_.empty())
      return false;
    const Spellings spellings(function);
    return any_of(globs_, [&](const Glob &glob) { return glob.matches(spellings); });
  }

private:
  struct Glob {
    GlobPattern pattern;
    bool isPath;

    bool matches(const Spellings &spellings) const {
      if (isPath)
        for (StringRef tail = spellings.absolutePath; !tail.empty(); tail = tail.split('/').second)
          if (pattern.match(tail))
            return true;
      return any_of(spellings.names, [&](StringRef name) { return pattern.match(name); });
    }
  };

  std::vector<Glob> globs_;
};

bool canInstrument(const Function &function) {
  return !function.isDeclarationForLinker() && !function.isPresplitCoroutine() &&
         !function.hasFnAttribute(Attribute::Naked) &&
         !function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation) &&
         !function.hasFnAttribute(kSkipAttribute);
}

/// Whether a private copy of `function` would behave the same.
bool canCopy(const Function &function) {
  return !function.isDeclaration() && !function.isInterposable() && !function.isPresplitCoroutine() &&
         none_of(function, [](const BasicBlock &block) { return block.hasAddressTaken(); });
}

void untraceWithCallees(SmallVector<Function *> pending) {
  DenseMap<Function *, Function *> untraced;
  for (Function *root : pending)
    untraced[root] = root;
  while (!pending.empty()) {
    Function *caller = pending.pop_back_val();
    caller->addFnAttr(kSkipAttribute);
    for (Instruction &instruction : instructions(*caller)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()->stripPointerCastsAndAliases()) : nullptr;
      if (!callee || !canCopy(*callee))
        continue;
      Function *&copy = untraced[callee];
      if (!copy) {
        ValueToValueMapTy mapping;
        copy = CloneFunction(callee, mapping);
        copy->setName(callee->getName() + ".untraced");
        copy->setLinkage(GlobalValue::InternalLinkage);
        copy->setComdat(nullptr);
        pending.push_back(copy);
      }
      call->setCalledOperand(copy);
    }
  }
}

} // namespace

void applyGlobs(Module &module, const Options &options) {
  const Globs only(options.only, module.getContext());
  const Globs skip(options.skip, module.getContext());
  for (Function &function : module)
    if (!function.isDeclaration() && (skip.match(function) || (!options.only.empty() && !only.match(function))))
      function.addFnAttr(kSkipAttribute);
}

void keepSelectionApart(Module &module, const Options &options) {
  const Globs only(options.only, module.getContext());
  const Globs skip(options.skip, module.getContext());
  for (Function &callee : module) {
    if (callee.isIntrinsic() || callee.hasFnAttribute(Attribute::AlwaysInline))
      continue;
    const bool skipped = skip.match(callee);
    if (!skipped && !only.match(callee))
      continue;
    for (User *user : callee.users())
      if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == &callee)
        if (call->getFunction()->hasFnAttribute(kSkipAttribute) != skipped && !call->hasFnAttr(Attribute::AlwaysInline))
          call->setIsNoInline();
  }
}

SmallVector<Function *> chooseFunctions(Module &module) {
  SetVector<Function *> roots;
  for (GlobalIFunc &ifunc : module.ifuncs())
    if (Function *resolver = ifunc.getResolverFunction())
      roots.insert(resolver);
  if (Function *hook = programsLogHook(module))
    roots.insert(hook);
  if (!wasInstrumented(module))
    untraceWithCallees({roots.begin(), roots.end()});

  SmallVector<Function *> chosen;
  for (Function &function : module)
    if (canInstrument(function) && !roots.contains(&function))
      chosen.push_back(&function);
  return chosen;
}

void markInstrumented(Module &module) {
  module.getOrInsertNamedMetadata(kInstrumentedMetadata);
  // Functions are marked too, as this module may yet be merged with one that is not instrumented.
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr(kSkipAttribute);
}

bool wasInstrumented(const Module &module) { return module.getNamedMetadata(kInstrumentedMetadata) != nullptr; }

} // namespace memreel::instrument
