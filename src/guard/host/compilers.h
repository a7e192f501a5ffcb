#pragma once

#include "guard/host/basics.h"

#include <optional>

namespace memreel::guard {

inline constexpr const char *kFoldOff = "-aarch64-enable-sink-fold=false";

struct Compiler {
  enum class Kind { Clang, Llc, Rustc };
  Kind kind = Kind::Llc;
  std::string command;
  std::string version; // Of its LLVM; empty if it does not tell.

  int major() const { return leadingNumber(version); }
  std::string_view kindName() const;
  // The arguments that hand these options to this compiler's LLVM.
  Words llvmOptions(const Words &options) const;
  // The arguments that load the guard plugin; none if it was not built for this version.
  Words pluginOptions() const;
};

// Asks `command` what it is. Empty if it is not clang, llc or rustc.
std::optional<Compiler> identifyCompiler(const std::string &command, Deadline deadline = Deadline::max());

// Each clang, clang-N, llc, llc-N and rustc on the PATH, once however many names it has.
Words compilersOnPath();

// A tool such as llvm-reduce from the same LLVM as `compiler`.
std::optional<std::string> findMatchingTool(const Compiler &compiler, const std::string &tool);

} // namespace memreel::guard
