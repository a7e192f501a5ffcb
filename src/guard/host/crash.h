// Tells a crash from an ordinary error, and one crash from another, by what the compiler printed.
#pragma once

#include "guard/host/basics.h"

#include <optional>

namespace memreel::guard {

// While it is set, LLVM leaves the names out of a stack dump, which saves about a second for each crash.
inline constexpr const char *kNoSymbolsVariable = "LLVM_DISABLE_SYMBOLIZATION";

struct Crash {
  std::string pass;        // Empty if the stack dump names none.
  std::string function;    // Likewise.
  std::string message;     // The fatal error or the failed assertion; empty for a plain signal.
  std::string key;         // `message` without the parts that change as the input shrinks.
  std::string signal = {}; // Such as "SIGSEGV"; empty if the compiler exited by itself, as after a fatal error.

  // After a fatal error `clang -cc1` prints no stack dump, so there the message alone decides.
  bool isSameAs(const Crash &other) const {
    return key == other.key && (pass == other.pass || (!key.empty() && (pass.empty() || other.pass.empty())));
  }
  bool isInMachineSink() const { return pass == "Machine code sinking"; }
};

std::optional<Crash> findCrash(const Outcome &outcome);

// The line that best says why a command failed.
std::string firstError(const Outcome &outcome);

} // namespace memreel::guard
