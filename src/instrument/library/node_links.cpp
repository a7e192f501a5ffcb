#include "instrument/library/node_links.h"

#include "instrument/library/table.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr StringLiteral kMetadataName = "memreel.library";

/// It has only pointers and ints, so it suits both targets.
alignas(4) constexpr uint8_t kBitcode[] = {
#include <node_links_x86_64.inc>
};

struct Replacement {
  StringLiteral symbol;
  StringLiteral code; // in node_links.c
};
constexpr Replacement kReplacements[] = {
    {"_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base", "memreel_tree_next"},
    {"_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base", "memreel_tree_next"},
    {"_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base", "memreel_tree_previous"},
    {"_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base", "memreel_tree_previous"},
    {"_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_", "memreel_tree_insert"},
    {"_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_", "memreel_tree_erase"},
    {"_ZNSt8__detail15_List_node_base7_M_hookEPS0_", "memreel_list_insert"},
    {"_ZNSt8__detail15_List_node_base9_M_unhookEv", "memreel_list_erase"},
    {"_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_", "memreel_list_splice"},
    {"_ZNSt8__detail15_List_node_base10_M_reverseEv", "memreel_list_reverse"},
    {"_ZNSt8__detail15_List_node_base4swapERS0_S1_", "memreel_list_swap"},
};

/// Returns the functions that it added.
SmallVector<std::string> linkCode(Module &module) {
  const StringRef bytes(reinterpret_cast<const char *>(kBitcode), sizeof kBitcode);
  std::unique_ptr<Module> code = cantFail(parseBitcodeFile({bytes, "node_links"}, module.getContext()));
  code->setTargetTriple(module.getTargetTriple());
  code->setDataLayout(module.getDataLayout());
  for (NamedMDNode &metadata : make_early_inc_range(code->named_metadata()))
    code->eraseNamedMetadata(&metadata);
  SmallVector<std::string> names;
  for (const Function &function : *code)
    if (!function.isDeclaration())
      names.push_back(function.getName().str());
  Linker::linkModules(module, std::move(code));
  return names;
}

void replaceCall(CallBase &call, Function &code) {
  if (call.getFunctionType() != code.getFunctionType())
    return;
  const std::string name(sourceNameOf(*externalCallee(call)));
  for (Instruction &instruction : instructions(code))
    if (isa<LoadInst, StoreInst>(instruction))
      markAsInlinedFrom(instruction, name);
  call.setCalledFunction(&code);
  call.setAttributes({});
  InlineFunctionInfo unused;
  InlineFunction(call, unused);
}

} // namespace

void inlineNodeLinks(ArrayRef<Function *> functions) {
  SmallVector<std::pair<CallBase *, StringRef>> calls;
  for (Function *function : functions) {
    for (Instruction &instruction : instructions(*function)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const Function *callee = call && !call->isMustTailCall() ? externalCallee(*call) : nullptr;
      for (const Replacement &replacement : kReplacements)
        if (callee && callee->getName() == replacement.symbol)
          calls.emplace_back(call, replacement.code);
    }
  }
  if (calls.empty())
    return;
  Module &module = *functions.front()->getParent();
  const SmallVector<std::string> added = linkCode(module);
  for (const auto &[call, code] : reverse(calls))
    replaceCall(*call, *module.getFunction(code));
  for (const std::string &name : added)
    module.getFunction(name)->eraseFromParent();
}

void markAsInlinedFrom(Instruction &access, StringRef function) {
  access.setMetadata(kMetadataName, MDNode::get(access.getContext(), MDString::get(access.getContext(), function)));
}

StringRef inlinedLibraryFunction(const Instruction &access) {
  const MDNode *name = access.getMetadata(kMetadataName);
  return name ? cast<MDString>(name->getOperand(0))->getString() : StringRef();
}

} // namespace memreel::instrument
