// What memreel knows about calls into the C and C++ libraries, whose code it does not see.
#pragma once

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>

namespace memreel::instrument {

struct CallTraits {
  /// The callee is a library's, so most likely untraced. It is not announced and its arguments are not replayed. If
  /// the program defines it after all, that is slower but as exact.
  bool library = false;
  /// It neither synchronises with another thread or process, nor changes the floating-point mode. Allocation counts
  /// as calm, since the runtime orders that itself.
  bool calm = false;
  bool mayFork = false;
  /// It may return on another stack or thread, as swapcontext does.
  bool switchesStacks = false;
};

/// For a call that is no intrinsic. Inline assembly is a call if any trait is set: it has `switchesStacks` if it may
/// move the stack pointer or call out, `library` if it may set the floating-point mode or make a system call.
CallTraits traitsOf(const llvm::CallBase &call, const llvm::TargetLibraryInfo &library);

/// Memory that a library call has written.
struct LibraryWrite {
  llvm::Value *to;
  llvm::Value *from;  // if it is a copy, and the bytes there are to count as read; else null
  llvm::Value *fill;  // an i8, if it is a fill; else null
  llvm::Value *bytes; // an i64; zero if the call failed
};

/// Builds what is needed to say what `call` wrote. `after` stands where it has returned normally; code may go just
/// before the call too. None of it branches, and whatever of it calls or touches memory is marked `!nosanitize`.
llvm::SmallVector<LibraryWrite, 2> libraryWrites(llvm::CallBase &call, llvm::IRBuilderBase &after);

} // namespace memreel::instrument
