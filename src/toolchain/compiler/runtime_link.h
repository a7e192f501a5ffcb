// How a program is linked with the runtime. src/runtime/CMakeLists.txt describes the files.
#pragma once

#include "support/text.h"
#include "toolchain/compiler/clang.h"
#include "toolchain/compiler/invocation.h"

namespace memreel::toolchain {

/// Where the runtime for the program's architecture is. Throws std::runtime_error if no such target can be recorded.
std::filesystem::path runtimeFolder(const Invocation &invocation, const Clang &clang);

/// Linker arguments that must come before the user's libraries. Throws std::runtime_error if they cannot work.
support::Words runtimeArguments(const Invocation &invocation, const Clang &clang, bool isCxx);

} // namespace memreel::toolchain
