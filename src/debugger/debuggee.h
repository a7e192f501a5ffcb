// A recorded program, opened for the debugger's questions.
#pragma once

#include "debugger/execution/execution.h"
#include "query/memory/memory.h"

namespace memreel::debugger {

/// Belongs to one thread at a time, and must not outlive what it is made from.
struct Debuggee {
  Debuggee(const names::Names &itsNames, query::Memory &itsMemory)
      : names(itsNames), trace(itsNames.trace()), memory(itsMemory), symbols(itsNames),
        execution(symbols, itsMemory.options().jobs) {}

  /// Keeps a reason why an answer may be wrong, unless it has been given before.
  void doubt(const std::string &sentence) {
    if (!sentence.empty() && knownDoubts.insert(sentence).second)
      newDoubts.push_back(sentence);
  }

  const names::Names &names;
  const Trace &trace;
  query::Memory &memory;
  DebugSymbols symbols;
  Execution execution;
  std::set<std::string> knownDoubts;
  std::vector<std::string> newDoubts; // for whoever shows answers to take
};

} // namespace memreel::debugger
