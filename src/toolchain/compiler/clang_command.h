// Turns a wrapper's command line into clang's.
#pragma once

#include "toolchain/compiler/clang.h"
#include "toolchain/compiler/invocation.h"

namespace memreel::toolchain {

/// The whole command, with plugins and runtime. Throws std::runtime_error if the result could not be traced.
/// `linkerArguments` follow those for the runtime.
std::vector<std::string> clangCommand(const Invocation &invocation, const Clang &clang, bool isCxx,
                                      const std::vector<std::string> &linkerArguments = {});

} // namespace memreel::toolchain
