// Does for memreel-guard what needs one particular libLLVM, in a process of its own, so that several versions can
// serve one command and a backend that crashes takes nothing with it. Takes a JSON request; prints a JSON reply.
#include "guard/ir_passes.h"
#include "guard/worker/backend.h"
#include "guard/worker/failure.h"
#include "guard/worker/module_file.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/JSON.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace memreel::guard {
namespace {

constexpr StringLiteral kDefaultTriple = "aarch64-unknown-linux-gnu";

struct Request {
  json::Object fields;
  std::string text(StringRef key) const { return fields.getString(key).value_or("").str(); }
  bool flag(StringRef key) const { return fields.getBoolean(key).value_or(false); }
};

std::string printable(StringRef text) { return json::isUTF8(text) ? text.str() : json::fixUTF8(text); }

Error check(Module &module, const Triple &target, const Request &request, json::Object &reply) {
  auto hits = findHits(module, {target.str(), request.text("cpu"), request.text("features"), request.text("level")[0],
                                request.flag("globalIsel"), request.flag("optimizeFirst")});
  if (!hits)
    return hits.takeError();
  json::Array list;
  for (const auto &[function, fold] : *hits)
    list.push_back(json::Object{{"function", printable(function)},
                                {"demangled", printable(demangle(function))},
                                {"file", printable(fold.file)},
                                {"line", fold.line},
                                {"instruction", printable(fold.instruction)},
                                {"register", fold.doubledRegister}});
  reply["hits"] = std::move(list);
  return Error::success();
}

// Gives `function` a last parameter, whose value the compiler knows nothing about.
Argument *addParameter(Function &function, Type *type) {
  SmallVector<Type *> parameters(function.getFunctionType()->params());
  parameters.push_back(type);
  Function *wider = Function::Create(FunctionType::get(function.getReturnType(), parameters, function.isVarArg()),
                                     function.getLinkage(), function.getAddressSpace(), "", function.getParent());
  wider->copyAttributesFrom(&function);
  wider->copyMetadata(&function, 0);
  wider->takeName(&function);
  wider->splice(wider->begin(), &function);
  for (auto [before, after] : zip(function.args(), wider->args()))
    before.replaceAllUsesWith(&after);
  function.replaceAllUsesWith(wider);
  function.eraseFromParent();
  return wider->getArg(parameters.size() - 1);
}

// Removes the instruction with this index, not counting terminators. Past the last one, the reply names none.
void removeInstruction(Module &module, int64_t index, json::Object &reply) {
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      if (instruction.isTerminator() || index-- > 0)
        continue;
      std::string text;
      raw_string_ostream(text) << instruction;
      reply["instruction"] = printable(StringRef(text).trim());
      if (!instruction.use_empty())
        instruction.replaceAllUsesWith(addParameter(function, instruction.getType()));
      instruction.eraseFromParent();
      return;
    }
  }
}

void keepOnlyBodyOf(Function &kept) {
  for (Function &function : *kept.getParent()) {
    if (&function != &kept && !function.isDeclaration() &&
        none_of(function.users(), [](const User *user) { return isa<GlobalAlias, GlobalIFunc>(user); })) {
      function.deleteBody();
      function.setComdat(nullptr);
    }
  }
}

void markOptNone(Function &function) {
  for (const auto conflicting :
       {Attribute::AlwaysInline, Attribute::OptimizeForSize, Attribute::MinSize, Attribute::OptimizeForDebugging})
    function.removeFnAttr(conflicting);
  function.addFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::OptimizeNone);
}

Error perform(Module &module, const Triple &target, const Request &request, json::Object &reply) {
  const std::string action = request.text("action");
  if (action == "check")
    return check(module, target, request, reply);
  if (action == "fix") {
    reply["guarded"] = guardAddresses(module, target);
  } else if (action == "remove") {
    removeInstruction(module, request.fields.getInteger("index").value_or(0), reply);
  } else if (action == "isolate" || action == "optnone") {
    Function *function = module.getFunction(request.text("function"));
    if (!function || function->isDeclaration())
      return failure("no such function");
    action == "isolate" ? keepOnlyBodyOf(*function) : markOptNone(*function);
  } else if (action != "read") {
    return failure("unknown action " + action);
  }
  return Error::success();
}

// `paths` is the input, the name to call it by, and perhaps an output. Paths need not be UTF-8, so not in JSON.
Error serve(const Request &request, ArrayRef<char *> paths, json::Object &reply) {
  const std::string wantedTriple = request.text("triple");
  LLVMContext context;
  auto file =
      readModule(paths[0], paths[1], dataLayoutOf(wantedTriple.empty() ? kDefaultTriple.str() : wantedTriple), context);
  if (!file)
    return file.takeError();
  Module &module = *file->module;
  const std::string ownTriple = Triple(module.getTargetTriple()).str();
  const Triple target(!wantedTriple.empty() ? wantedTriple : !ownTriple.empty() ? ownTriple : kDefaultTriple.str());
  reply["triple"] = printable(target.str());
  reply["aarch64"] = target.isAArch64();
  reply["knownTarget"] = target.getArch() != Triple::UnknownArch;
  // A compiler's output for a source without code still has a target.
  reply["blank"] = module.global_values().begin() == module.global_values().end() && ownTriple.empty();
  reply["bitcode"] = file->isBitcode;
  if (Error error = perform(module, target, request, reply))
    return error;
  if (paths.size() < 3)
    return Error::success();
  if (verifyModule(module, &errs()))
    return failure("the change would make the IR invalid");
  return writeModule(*file, paths[2], request.flag("bitcode"));
}

} // namespace
} // namespace memreel::guard

int main(int argc, char **argv) {
  using namespace memreel::guard;
  const InitLLVM stackDumps(argc, argv);
  auto parsed = expectedToOptional(json::parse(argc >= 4 ? argv[1] : ""));
  if (!parsed || !parsed->getAsObject()) {
    errs() << "This program is a part of memreel-guard. Run `memreel-guard --help`.\n";
    return 2;
  }
  json::Object reply;
  if (Error error = serve({std::move(*parsed->getAsObject())}, {argv + 2, argv + argc}, reply))
    reply["error"] = printable(toString(std::move(error)));
  outs() << json::Value(std::move(reply)) << "\n";
  return 0;
}
