// Records the blocks of an allocator that is linked into a dynamic executable, as libjemalloc_pic.a is.
//
// The shared runtime cannot stand in front of a malloc that the executable defines. So such a program is linked a
// second time, with own-allocator.o. For each function NAME of the allocator:
//
// - --wrap sends the executable's own calls to a stub in that object, which jumps to the runtime if the program is
//   being recorded, and otherwise to the allocator.
// - The stub is exported as __memreel_own_NAME. After the link, that dynamic symbol and NAME exchange their addresses.
//   Shared libraries then call the stub too, and the runtime finds the allocator as __memreel_own_NAME.
#pragma once

#include "support/text.h"

#include <filesystem>

namespace memreel::toolchain {

struct AllocatorUse {
  /// The allocation functions that the executable defines and exports. None unless it has malloc and free.
  support::Words ownFunctions;
  /// What it imports of a shared allocator's private interface, such as mallocx. The runtime cannot stand in front of
  /// those, since programs test for their presence.
  support::Words unseenFunctions;
};

/// Empty if `executable` is no ELF file.
AllocatorUse findAllocatorUse(const std::string &executable);

/// For the second link.
support::Words ownAllocatorArguments(const support::Words &functions, const std::filesystem::path &runtimeFolder);

/// After the second link. Throws std::runtime_error if the executable cannot be changed.
void exportAllocatorStubs(const std::string &executable, const support::Words &functions);

} // namespace memreel::toolchain
