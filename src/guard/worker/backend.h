#pragma once

#include "guard/doubled_registers.h"

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace llvm {
class Module;
}

namespace memreel::guard {

struct BackendSettings {
  std::string triple;
  std::string cpu;
  std::string features;
  char level = '2'; // As after -O.
  bool globalIsel = false;
  bool optimizeFirst = false;
};

struct FunctionHit {
  std::string function;
  DoubledFold fold;
};

// The data layout of an AArch64 triple; empty for any other.
std::string dataLayoutOf(const std::string &triple);

// Compiles `module` up to and including MachineSink. Call it once in a process.
llvm::Expected<std::vector<FunctionHit>> findHits(llvm::Module &module, const BackendSettings &settings);

} // namespace memreel::guard
