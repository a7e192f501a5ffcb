// The user's Rust, and the clang and lld that can instrument what it compiles.
#pragma once

#include <optional>
#include <string>

namespace memreel::toolchain {

struct RustToolchain {
  std::string rustc;   // the command
  std::string release; // "1.95.0"
  std::string host;    // its target triple
  unsigned llvm = 0;   // the major version

  /// Why no tracer plugin fits, with both versions and the next step. Empty if one does.
  std::optional<std::string> mismatch() const;
  /// The path of the clang that links for it. Throws if that or its lld is missing.
  std::string findLinker() const;
};

/// Asks $RUSTC, or else the one that cargo is configured with, or else rustc. Throws Error if it cannot be run.
RustToolchain findRust(const std::string &configured = "");

} // namespace memreel::toolchain
