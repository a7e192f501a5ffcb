// A WHERE: a line or a function, as breakpoints, `print` and `calls` take it.
#pragma once

#include "debugger/execution/follower.h"

#include <unordered_map>
#include <unordered_set>

namespace memreel::debugger {

class CodePlace {
public:
  /// `FILE:LINE`, or a function as for `--function`. Throws Error, with near matches, if the program has no such code.
  CodePlace(DebugSymbols &symbols, const std::string &where);
  /// A line without code stands for the next that has some. `isFile` picks the locations of the file.
  CodePlace(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &isFile, uint32_t line,
            const std::string &fileName);

  /// Which of the stop's frames, from the innermost, has arrived here. Nothing if none has.
  std::optional<uint32_t> frameAt(const Stop &stop) const;
  /// False only if no stop of the call, which stands at this instruction, can arrive here any more.
  bool mayStillArrive(const Activation &call, uint32_t instruction) const;

  bool isFunction() const { return isFunction_; }
  /// Where it is, or one of the places.
  const SourceLocation &location() const { return *location_; }
  /// The line that was asked for, if it has no code.
  std::optional<uint32_t> movedFrom() const { return movedFrom_; }
  /// Those that ran and have some of its code, which may be inlined in them.
  const std::vector<const FunctionInfo *> &functions() const { return functions_; }
  const FunctionInfo *anyFunction() const { return functions_.empty() ? nullptr : functions_.front(); }

private:
  void findLine(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &isFile, uint32_t line,
                const std::string &fileName);
  void findFunction(DebugSymbols &symbols, const std::string &name);
  void collect(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &matches);

  bool isFunction_ = false;
  const SourceLocation *location_ = nullptr;
  std::optional<uint32_t> movedFrom_;
  std::unordered_set<const SourceLocation *> locations_;
  std::vector<const FunctionInfo *> functions_;
  std::unordered_map<const FunctionInfo *, uint32_t> ends_; // no way leads here from this instruction or a later one
};

/// Whether stepping passes over the code: it came with the system, a compiler or a standard library.
bool isLibraryCode(const SourceLocation &location);

} // namespace memreel::debugger
