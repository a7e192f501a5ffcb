#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace memreel::guard {

// Rewrites what LLVM 23 prints differently into spellings that both 22 and 23 read. Lines keep their numbers.
std::string respellForLlvm22(llvm::StringRef text);

} // namespace memreel::guard
