// Finds a clang that one of the plugins fits, and its lld.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace memreel::toolchain {

struct Clang {
  std::filesystem::path path;
  unsigned version;
};

/// The major versions that have a tracer plugin, newest first. Throws std::runtime_error if there is none.
std::vector<unsigned> supportedVersions();
/// "clang-22 or clang-19".
std::string nameClangs(const std::vector<unsigned> &versions);

/// The program `name`, if it is a clang that has a plugin.
std::optional<Clang> asSupportedClang(const std::string &name);

/// $MEMREEL_CLANG, or else the newest supported clang on the PATH. Throws std::runtime_error if there is none, since
/// a plugin for another version would crash it.
Clang findClang();
/// A clang of just this version: $MEMREEL_CLANG, or one on the PATH.
std::optional<Clang> findClang(unsigned version);

/// The lld of the same version, if it is installed.
std::optional<std::filesystem::path> findLld(const Clang &clang);

} // namespace memreel::toolchain
