// What the processor that a function is compiled for can do.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

namespace memreel::instrument {

struct Machine {
  bool isX86 = false;
  bool hasSse2 = false;
  bool hasSse41 = false;
  bool hasAvx = false;
  bool hasFma = false;

  explicit Machine(const llvm::Function &function)
      : isX86(llvm::Triple(function.getParent()->getTargetTriple()).isX86()), hasSse2(isX86), hasFma(!isX86) {
    if (!isX86)
      return;
    for (const llvm::StringRef feature : split(function.getFnAttribute("target-features").getValueAsString(), ',')) {
      hasSse2 &= feature != "-sse" && feature != "-sse2" && feature != "+soft-float";
      hasSse41 |= feature == "+sse4.1" || feature == "+avx";
      hasAvx |= feature == "+avx";
      hasFma |= feature == "+fma" || feature == "+fma4";
    }
  }
};

} // namespace memreel::instrument
