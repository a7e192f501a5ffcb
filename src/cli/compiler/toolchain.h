// Finds a clang that one of the plugins fits, and its lld.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace memreel::cli::compiler {

struct Clang {
  std::filesystem::path path;
  unsigned version;
};

/// $MEMREEL_CLANG, or else the newest supported clang on the PATH. Throws std::runtime_error if there is none, since
/// a plugin for another version would crash it.
Clang findClang();

/// The lld of the same version, if it is installed.
std::optional<std::filesystem::path> findLld(const Clang &clang);

/// Replaces this process by `command`, or throws std::runtime_error.
[[noreturn]] void execute(std::vector<std::string> command);

} // namespace memreel::cli::compiler
