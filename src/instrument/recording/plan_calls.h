// Decides how each call and return keeps the reader in step.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

class CallPlanner {
public:
  using LibraryOf = llvm::function_ref<const llvm::TargetLibraryInfo &(llvm::Function &)>;

  CallPlanner(llvm::ArrayRef<llvm::Function *> chosen, LibraryOf libraryOf);

  Role roleOf(const llvm::Function &function) const { return roles_.lookup(&function); }
  /// Adds the steps for calls and returns, and for what library calls do.
  void planCalls(Plan &plan) const;

private:
  std::optional<Step> stepFor(llvm::CallBase &call) const;
  void findQuietFunctions(llvm::ArrayRef<llvm::Function *> chosen);
  void settleRole(llvm::Function &function, bool recursive);

  LibraryOf libraryOf_;
  llvm::DenseMap<const llvm::Function *, Role> roles_;
};

/// Mixed into a call's token; odd.
int32_t signatureOf(llvm::FunctionType *type, llvm::CallingConv::ID convention, const llvm::AttributeList &attributes);

/// Whether an argument is a pointer that the trace tells of, should the callee be untraced.
bool isListedPointer(const llvm::CallBase &call, unsigned position);
/// The positions of the arguments that a call's recipe lists: the callee's parameters, unless it is a library's, and
/// the pointers.
llvm::SmallVector<unsigned, 8> listedArguments(const llvm::CallBase &call, CallKind kind);

} // namespace memreel::instrument
