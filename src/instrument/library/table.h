// The table of library functions: what memreel knows of code that it does not see.
//
// A row gives some functions' names, their signature, how they order threads, and a model. The model is a function
// that says, in the terms of LibraryCall, what one call reads, writes, keeps and synchronises on:
//
//   {"strcpy stpcpy", "p:pp", kCalm, [](LibraryCall &c) { c.copy(c[0], c[1], c.stringBytes(c[0])); }}
//
// The pass turns the model into operations of the recipe, and copies the rest of the row into the module as a
// format::Callee, which is all that a reader needs.
#pragma once

#include "format/callees.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace memreel::instrument {

class LibraryCall;

enum LibraryTraits : uint16_t {
  kUnordered = 0, // orders no threads but as its model says, though it may take locks of its own
  kAcquires = format::kMayAcquire,
  kReleases = format::kMayRelease,
  kOpaque = format::kAnyOrdering,
  /// Unordered, and sure neither to wait for another thread nor to change the floating-point mode, so that it needs no
  /// stamp. Allocation is calm, since the runtime orders that itself.
  kCalm = 4,
  kForks = 8,
  kSwitchesStacks = 16,
  kWide = 32,          // its strings are of wchar_t
  kEachPrecision = 64, // also with `f` or `l` appended
};

struct Allocator {
  format::AllocatorFamily family = format::AllocatorFamily::None;
  uint8_t roles = 0; // format::AllocatorRole bits
};

struct LibraryFunctions {
  /// Separated by spaces. One that ends in `*` is a prefix, and the longest prefix wins.
  llvm::StringRef names;
  /// The result, a colon and the parameters: `p` a pointer, `z` 64 bits, `i` 32 bits, `c` a byte or bool, `v` nothing,
  /// `?` anything, and `.` any further arguments. Brackets hold what the fortified form adds; the model does not count
  /// those. A function with another signature is the program's own.
  ///
  /// With a signature, the model tells all that is done through the pointers. Without, anything may be.
  llvm::StringRef signature;
  uint16_t traits = kOpaque;
  void (*model)(LibraryCall &) = nullptr;
  Allocator allocator{};
};

struct LibraryMatch {
  const LibraryFunctions *row;
  /// For each argument as the model counts them, its position in the call.
  llvm::SmallVector<unsigned, 8> positions;
};

/// The function that a call names, if another module defines it.
const llvm::Function *externalCallee(const llvm::CallBase &call);
/// The row for such a function, if the call fits its signature.
std::optional<LibraryMatch> findLibraryFunction(const llvm::CallBase &call);
/// By name alone. Fortified, `_unlocked` and `__isoc99_` forms have the row of the plain function.
const LibraryFunctions *findLibraryFunction(llvm::StringRef name);
/// What answers call it: `fread` for `__fread_chk`, and a C++ function without its parameters.
std::string sourceNameOf(const llvm::Function &function);

// The parts of the table, each in a file of its own.
llvm::ArrayRef<LibraryFunctions> memoryFunctions();
llvm::ArrayRef<LibraryFunctions> stdioFunctions();
llvm::ArrayRef<LibraryFunctions> systemFunctions();
llvm::ArrayRef<LibraryFunctions> threadFunctions();
llvm::ArrayRef<LibraryFunctions> cxxFunctions();
llvm::ArrayRef<LibraryFunctions> rustFunctions(); // by path, since their symbols hold a hash

/// "std::sync::barrier::Barrier::wait", or empty if the symbol is not Rust's.
std::string rustPathOf(llvm::StringRef symbol);
/// For functions that can have no row, since another crate may hold a traced instance of them.
bool isUnorderedRustFunction(llvm::StringRef symbol);

} // namespace memreel::instrument
