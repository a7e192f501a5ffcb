#pragma once

#include "guard/triage/session.h"

namespace memreel::guard {

// The hidden subcommand of memreel-guard that llvm-reduce calls to judge each candidate.
inline constexpr const char *kJudgeCommand = "judge-candidate";

size_t countInstructions(std::string_view ir);

// `best` starts as the captured IR. Keeps in it, at every moment, the smallest IR known to bring about the same crash.
// Returns why reduction is incomplete, or nothing.
std::string reduce(Session &session, const Capture &capture, const Path &best);

// Takes the arguments after kJudgeCommand and returns the exit status.
int judgeCandidate(const Words &arguments);

} // namespace memreel::guard
