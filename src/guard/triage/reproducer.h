#pragma once

#include "guard/host/compilers.h"
#include "guard/host/crash.h"

namespace memreel::guard {

// A way to compile one file of IR, in parts that experiments can change one at a time.
struct Reproducer {
  Compiler compiler;
  std::string triple = {}; // Empty for the file's own.
  std::string level = "2";
  bool emitsObject = true;
  bool runsOptimizer = false; // Only clang can.
  Words selectorOptions = {}; // LLVM's options that choose the instruction selector.
  Words llvmOptions = {};     // Its other options.
  Words targetArguments = {}; // The compiler's own arguments that suit only this target.
  Words otherArguments = {};

  Words command(const Path &input) const;
  // Hands the job to another compiler, with the processor and features in that one's spelling.
  void changeCompiler(const Compiler &other);
  // Takes one of LLVM's options, such as -global-isel.
  void addLlvmOption(const std::string &option);
};

// The position of the input file in an llc command; 0 if it names none.
size_t llcInputPosition(const Words &command);
Reproducer reproducerFromLlc(const Compiler &llc, const Words &command);

// A `clang -cc1` job, taken apart.
struct ClangJob {
  Words frontend;        // Still reads the source; lacks the action, the output and all side files.
  Reproducer portable;   // Only the target, the level and LLVM's options.
  Reproducer everything; // All arguments, where those are not enough.
};
ClangJob parseClangJob(const Compiler &clang, const Words &job);

} // namespace memreel::guard
