#pragma once

namespace llvm {
class Function;
class Module;
class Triple;
} // namespace llvm

namespace memreel::guard {

// Rewrites `add X, X` to `shl X, 1`. Returns how many additions it replaced.
unsigned doubleToShift(llvm::Function &function);

// Hides from the compiler every address that it could turn into one extended register used twice, whatever it
// optimises first. Does nothing for a known target other than AArch64. Returns how many operands it changed.
unsigned guardAddresses(llvm::Module &module, const llvm::Triple &target);

} // namespace memreel::guard
