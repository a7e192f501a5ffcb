// The subcommands of memreel-guard. Each returns its exit status or throws Failure.
#pragma once

#include "guard/host/basics.h"

#include <optional>

namespace memreel::guard {

// What `check` and `fix` share.
struct IrOptions {
  std::string input;
  std::string triple;
  std::string cpu;
  Words features;
  std::string level = "2";
  std::optional<bool> globalIsel; // Both selectors if unset.
  bool asIs = false;
  int llvm = 0; // Every installed version if 0.
};

int runCheck(const IrOptions &options, bool json);
int runFix(const IrOptions &options, const std::string &output, bool verify);
int runProbe(const Words &compilers, bool json);
int runTriage(const Words &command, const std::string &folder, double timeout, bool json);

} // namespace memreel::guard
