#pragma once

#include "guard/host/compilers.h"

namespace memreel::guard {

struct ProbeResult {
  // From best to worst.
  enum class Verdict { Ok, NotTested, WrongCode, Crash };

  Compiler compiler;
  Verdict direct = Verdict::NotTested;      // One register twice: mended in LLVM 23.
  Verdict throughCopy = Verdict::NotTested; // The second use is a copy.
  Verdict silent = Verdict::NotTested;      // A second access can make it miscompile without a crash.
  std::string whyNotTested = {};
  Words flag = {}; // Each is given only if it mended every case.
  Words plugin = {};

  Verdict worst() const { return std::max({direct, throughCopy, silent}); }
  bool isAffected() const { return worst() >= Verdict::WrongCode; }
};

// Compiles known cases for AArch64 with both instruction selectors, then again with each remedy.
ProbeResult probe(const Compiler &compiler);

} // namespace memreel::guard
