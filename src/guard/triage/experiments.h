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
  std::string stackDump;
  Trials instructions; // Each removed in turn from the reduced IR.
  Trials targets;
  Trials selectors;
  Trials levels;
  Trials versions;
  Trials workarounds; // Tried on the captured IR, not the reduced one.
};

Findings experiment(Session &session, const Capture &capture, const Path &reduced);

} // namespace memreel::guard
