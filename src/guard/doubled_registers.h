// The machine code that trips MachineSink: one 32-to-64-bit extension as both base and index of an address.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

namespace llvm {
class MachineFunction;
}

namespace memreel::guard {

// Runs MachineSink with the fold of each doubled extension blocked. A SinkHook.
bool sinkWithoutDoubledFolds(llvm::MachineFunction &function, llvm::function_ref<bool()> runSink);

struct DoubledFold {
  std::string instruction;
  std::string doubledRegister;
  std::string file; // Empty without debug info.
  unsigned line = 0;
};

// Runs MachineSink to learn which doubled extensions it would fold. Leaves `function` computing nonsense.
std::vector<DoubledFold> findDoubledFolds(llvm::MachineFunction &function, llvm::function_ref<bool()> runSink);

} // namespace memreel::guard
