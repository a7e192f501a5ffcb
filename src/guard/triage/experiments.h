// Compiles the crashing IR in other ways, to learn what the crash depends on and what avoids it.
#pragma once

#include "guard/triage/session.h"

namespace memreel::guard {

struct Trial {
  enum class Result { SameCrash, OtherCrash, WrongCode, Compiles, Error, Hang, NotTried };
  std::string change;
  Result result = Result::NotTried;
  std::string detail = {};

  std::string_view resultName() const;
};

using Trials = std::vector<Trial>;

struct Findings {
  bool isSinkAndFold = false;
  std::string triple;
  std::string passOption; // Seen to take the crashing pass out of the pipeline. Empty if none was.
  Words passSwitches;     // That option, or else those whose description fits the pass best.
  Trials instructions;    // Each removed in turn from the reduced IR.
  Trials targets;
  Trials selectors;
  Trials levels;
  Trials versions;    // Tried on the captured IR, or on the reduced IR where that gave no verdict.
  Trials workarounds; // Tried on the captured IR.
};

// What a user needs most, and what needs no reduction: the likeliest workarounds, and the other versions of LLVM.
Findings experimentBeforeReduction(Session &session, const Capture &capture);
// All the rest, and whatever there was no time for before.
void experimentAfterReduction(Session &session, const Capture &capture, const Path &reduced, Findings &findings);

} // namespace memreel::guard
