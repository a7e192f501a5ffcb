#include "guard/worker/module_file.h"

#include "guard/worker/failure.h"
#include "guard/worker/respell.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace memreel::guard {
namespace {

unsigned versionAfter(StringRef text, StringRef marker) {
  unsigned major = 0;
  StringRef rest = text.split(marker).second;
  return rest.consumeInteger(10, major) ? 0 : major;
}

Expected<std::unique_ptr<Module>> parseBitcode(MemoryBufferRef buffer, LLVMContext &context,
                                               const DataLayoutCallbackFuncTy &layout) {
  const StringRef name = buffer.getBufferIdentifier();
  const std::string producer = expectedToOptional(getBitcodeProducerString(buffer)).value_or("");
  if (const unsigned major = versionAfter(producer, "LLVM"); major > LLVM_VERSION_MAJOR)
    return failure(name + " is bitcode from LLVM " + Twine(major) + ", which is newer than LLVM " +
                   Twine(LLVM_VERSION_MAJOR) + ". Give it as text instead (clang -S -emit-llvm, or llvm-dis)");
  auto module = parseBitcodeFile(buffer, context, ParserCallbacks(layout));
  if (!module)
    return failure(name + " is damaged bitcode (" + toString(module.takeError()) + "). Generate it again");
  return module;
}

Expected<std::unique_ptr<Module>> parseText(MemoryBufferRef buffer, LLVMContext &context,
                                            const DataLayoutCallbackFuncTy &layout) {
  const StringRef name = buffer.getBufferIdentifier();
  // Only the newest supported version tries this: others would also drop or misread what came between.
  constexpr bool kReadsNextVersion = LLVM_VERSION_MAJOR == 22;
  SMDiagnostic problem;
  const std::string text = kReadsNextVersion ? respellForLlvm22(buffer.getBuffer()) : buffer.getBuffer().str();
  auto module = std::make_unique<Module>(name, context);
  if (!parseAssemblyInto(MemoryBufferRef(text, name), module.get(), nullptr, problem, nullptr, layout))
    return module;

  const std::string place = (name + ":" + Twine(problem.getLineNo()) + ": " + problem.getMessage()).str();
  if (const unsigned major = versionAfter(text, "clang version "); major > LLVM_VERSION_MAJOR)
    return failure(place + ". This IR comes from LLVM " + Twine(major) + " and has syntax that is newer than LLVM " +
                   Twine(LLVM_VERSION_MAJOR) + ". Compile it with -mllvm -aarch64-enable-sink-fold=false instead");
  return failure("invalid IR: " + place + ". Give LLVM IR or bitcode, as from clang -S -emit-llvm");
}

} // namespace

Expected<ModuleFile> readModule(StringRef path, StringRef name, StringRef defaultLayout, LLVMContext &context) {
  auto contents = MemoryBuffer::getFile(path);
  if (!contents)
    return failure("cannot read " + name + ": " + contents.getError().message());
  const MemoryBufferRef buffer((*contents)->getBuffer(), name);

  // LLVM's upgrade of debug info aborts on an invalid module, so its work is done below, after verifying.
  cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info")->addOccurrence(0, "", "true");

  ModuleFile file;
  file.isBitcode = identify_magic(buffer.getBuffer()) == file_magic::bitcode;
  if (!file.isBitcode && buffer.getBuffer().contains('\0'))
    return failure("invalid IR: " + name + " is a binary file but not LLVM bitcode. Compile with -emit-llvm");
  file.usesDebugIntrinsics = !file.isBitcode && buffer.getBuffer().contains("call void @llvm.dbg.");
  const DataLayoutCallbackFuncTy layout = [&](StringRef, StringRef stated) -> std::optional<std::string> {
    file.statedLayout = stated;
    return (stated.empty() ? defaultLayout : stated).str();
  };
  auto module = file.isBitcode ? parseBitcode(buffer, context, layout) : parseText(buffer, context, layout);
  if (!module)
    return module.takeError();
  file.module = std::move(*module);

  std::string complaint;
  raw_string_ostream complaints(complaint);
  bool debugInfoIsBroken = false;
  if (verifyModule(*file.module, &complaints, &debugInfoIsBroken))
    return failure("invalid IR: " + name + " fails LLVM's verifier; mend what generated it:\n" +
                   StringRef(complaint).take_front(2000).rtrim());
  if (debugInfoIsBroken || getDebugMetadataVersionFromModule(*file.module) != DEBUG_METADATA_VERSION)
    StripDebugInfo(*file.module);
  return file;
}

Error writeModule(ModuleFile &file, StringRef path, bool asBitcode) {
  std::error_code error;
  raw_fd_ostream out(path, error, sys::fs::OF_None);
  if (error)
    return createFileError(path, error);
  file.module->setDataLayout(file.statedLayout);
#if LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20
  // LLVM 18 and older cannot read debug records.
  if (file.usesDebugIntrinsics)
    file.module->setIsNewDbgInfoFormat(false);
#endif
  if (asBitcode)
    WriteBitcodeToFile(*file.module, out);
  else
    file.module->print(out, nullptr);
  out.close();
  error = out.error();
  out.clear_error();
  return error ? createFileError(path, error) : Error::success();
}

} // namespace memreel::guard
