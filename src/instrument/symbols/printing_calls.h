// The library functions that print. A debugger makes their text again from their arguments, so the log has none of it.
#pragma once

#include "format/debug_info.h"

#include <llvm/IR/Instruction.h>

namespace memreel::instrument {

struct Printing {
  format::PrintStyle style;
  unsigned argument; // the position of the format, or of what is printed
};

std::optional<Printing> printingOf(const llvm::Instruction &instruction);

/// For the symbol of std::cout, std::cerr or std::clog. Zero for any other.
uint8_t descriptorOfStream(llvm::StringRef symbol);

} // namespace memreel::instrument
