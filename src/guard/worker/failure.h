#pragma once

#include <llvm/Support/Error.h>

namespace memreel::guard {

inline llvm::Error failure(const llvm::Twine &message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), message);
}

} // namespace memreel::guard
