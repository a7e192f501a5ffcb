// Sets cargo up to build for tracing, apart from its ordinary builds.
#pragma once

#include <string>
#include <vector>

namespace memreel::toolchain {

struct CargoBuild {
  std::string subcommand;
  std::vector<std::string> options; // cargo's own
  std::vector<std::string> rest;    // "--" and what follows it

  std::string mode = "record"; // or "log" or "check"
  std::vector<std::string> only;
  std::vector<std::string> skip;
  bool withoutDependencies = false;

  std::vector<std::string> command() const;
};

/// Puts into this process's environment what makes `build.command()` instrument, and moves any --target-dir there.
/// Throws Error if this Rust or this project cannot be traced.
void prepareCargo(CargoBuild &build);

} // namespace memreel::toolchain
