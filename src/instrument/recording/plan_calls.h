// Decides how each call and return keeps the reader in step.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

class CallPlanner {
public:
  using LibraryOf = llvm::function_ref<const llvm::TargetLibraryInfo &(llvm::Function &)>;

  CallPlanner(llvm::ArrayRef<llvm::Function *> chosen, LibraryOf libraryOf);

  Role roleOf(const llvm::Function &function) const { return roles_.lookup(&function); }
  /// Adds the steps for calls and returns, and for what library calls write.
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

/// The arguments of a library call that its recipe lists, so that a fault under it can be traced to one of them.
llvm::SmallVector<unsigned, 4> listedPointers(const llvm::CallBase &call, const llvm::DataLayout &layout);

} // namespace memreel::instrument
