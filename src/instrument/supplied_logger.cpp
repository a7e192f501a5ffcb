#include "instrument/supplied_logger.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kFlushName = "__memreel_flush_log";

alignas(4) constexpr uint8_t kX86Bitcode[] = {
#include <log_writer_x86_64.inc>
};
alignas(4) constexpr uint8_t kAArch64Bitcode[] = {
#include <log_writer_aarch64.inc>
};

ArrayRef<uint8_t> bitcodeFor(const Module &module) {
  Triple target(module.getTargetTriple());
  if (target.str().empty())
    target = Triple(sys::getDefaultTargetTriple());
  if (!target.isOSLinux() || target.isX32())
    return {};
  if (target.getArch() == Triple::x86_64)
    return kX86Bitcode;
  if (target.getArch() == Triple::aarch64)
    return kAArch64Bitcode;
  return {};
}

} // namespace

Function *supplyLogger(Module &module) {
  const ArrayRef<uint8_t> bitcode = bitcodeFor(module);
  if (bitcode.empty())
    return nullptr;
  const StringRef bytes(reinterpret_cast<const char *>(bitcode.data()), bitcode.size());
  std::unique_ptr<Module> writer = cantFail(parseBitcodeFile({bytes, "log_writer"}, module.getContext()));

  // The program's target and module flags must stay as they are.
  writer->setTargetTriple(module.getTargetTriple());
  writer->setDataLayout(module.getDataLayout());
  for (NamedMDNode &metadata : make_early_inc_range(writer->named_metadata()))
    writer->eraseNamedMetadata(&metadata);

  Comdat *group = writer->getOrInsertComdat(kFlushName);
  for (GlobalObject &object : writer->global_objects()) {
    if (object.isDeclaration())
      continue;
    object.setComdat(group);
    if (auto *function = dyn_cast<Function>(&object))
      function->addFnAttr(Attribute::DisableSanitizerInstrumentation);
  }
  // Tied to the group, these entries are dropped along with every spare copy of it.
  Function *flush = writer->getFunction(kFlushName);
  Function *first = writer->getFunction("watchForks");
  Function *last = writer->getFunction("stopBuffering");
  first->setLinkage(GlobalValue::InternalLinkage);
  last->setLinkage(GlobalValue::InternalLinkage);
  appendToGlobalCtors(*writer, first, 0, flush);
  appendToGlobalDtors(*writer, last, 0, flush);

  if (Linker::linkModules(module, std::move(writer)))
    return nullptr; // the linker has reported why
  return module.getFunction(kFlushName);
}

} // namespace memreel::instrument
