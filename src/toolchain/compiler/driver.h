// What the compiler wrappers do with a command line. Each function returns an exit status, becomes another program, or
// throws std::runtime_error.
#pragma once

#include "support/text.h"
#include "toolchain/compiler/invocation.h"

namespace memreel::toolchain {

int compile(Invocation invocation, bool isCxx);

/// CMake takes "memreel-" for the prefix of a cross toolchain, and so looks for memreel-llvm-ar, memreel-llvm-ranlib
/// and memreel-clang-scan-deps. They are links to the wrapper, which runs the real `tool` of the chosen clang.
int runCompanionTool(const std::string &tool, support::Words arguments);

} // namespace memreel::toolchain
